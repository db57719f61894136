//! Gives a program its objects: the launch's arguments, the module's globals and what the compiler has added.
//! A module with a record takes its arguments through bound globals, and one without through parameters.

mod arguments;
mod sources;

use crate::code::{Interface, Program};
use crate::machine::bytes::Bytes;
use crate::machine::objects::{Objects, Storage};
use crate::machine::rows::Lanes;
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::Kernel;
use aclspv_common::{Diagnostic, Loc};
use aclspv_device::{Dispatch, View};
use aclspv_dialects::keys;
use aclspv_ir::eval::CHUNK;
use aclspv_ir::{Attr, Attrs, Item, Module, Space};

/// An offset has 32 bits, and the top of their range is for pointers that have stepped before their object.
pub const MAX_OBJECT_SIZE: u64 = (1 << 32) - (1 << 16);
/// What the kernel's own variables may take, on each thread.
const MAX_MEMORY: u64 = 1 << 30;

#[derive(Default)]
pub struct Plan<'a> {
    pub objects: Objects<'a>,
    /// The object of each of the program's sources.
    pub sources: Vec<u64>,
    /// The object of each argument.
    pub holders: Vec<u64>,
    /// The bits of the entry point's parameters.
    pub arguments: Vec<u64>,
    /// What the private objects outside functions start with.
    pub private_words: Vec<u32>,
    /// The globals that have an initialiser. For local memory, that is zeros.
    pub initialised: Vec<u64>,
    pub printf: Option<Bytes<'a>>,
    /// The bytes of local memory, of the blocks of values and of the globals that the module defines.
    pub owned_bytes: u64,
    /// The invocations of a work-group share local memory, or meet at barriers.
    pub cooperates: bool,
}

impl Plan<'_> {
    /// Refuses this many private words in each lane, if a thread might need too much memory for them.
    pub fn check_memory(&self, words: u64, lanes: usize, loc: Loc) -> Result<()> {
        let row = if lanes == 1 { 0 } else { 4 * lanes.next_multiple_of(CHUNK) };
        let needed = self.owned_bytes + words * (size_of::<Lanes>() + row) as u64;
        if needed <= MAX_MEMORY {
            return Ok(());
        }
        let [needed, limit] = [needed, MAX_MEMORY].map(|bytes| bytes.div_ceil(1 << 20));
        let message =
            format!("the variables of one work-group need {needed} MiB, but the interpreter may take {limit} MiB");
        Err(Diagnostic::error("limit-exceeded", loc, message).help("use smaller arrays or a smaller work-group"))
    }

    /// The most lanes, in whole chunks, that [`Self::check_memory`] admits.
    pub fn lanes_that_fit(&self, words: u64) -> u64 {
        let row =
            (MAX_MEMORY.saturating_sub(self.owned_bytes) / words.max(1)).saturating_sub(size_of::<Lanes>() as u64);
        row / (4 * CHUNK as u64) * CHUNK as u64
    }
}

/// The bytes of a global, an alloca or a copy.
pub fn size_of_object(attrs: &Attrs, spec: &dyn Fn(u32) -> Option<u64>, loc: Loc) -> Result<u32> {
    let number = |key| attrs.int(key).map(|number| number as u64);
    let specialised =
        number(keys::SPEC_ID).and_then(|id| Some(spec(id as u32)?.saturating_mul(number(keys::ELEMENT_SIZE)?)));
    checked_size(specialised.or(number(keys::SIZE)).unwrap_or(0), loc)
}

pub fn checked_size(size: u64, loc: Loc) -> Result<u32> {
    let message = || format!("an object has {size} bytes, but the interpreter holds at most {MAX_OBJECT_SIZE}");
    (size <= MAX_OBJECT_SIZE).then_some(size as u32).ok_or_else(|| Diagnostic::error("limit-exceeded", loc, message()))
}

/// What a run is made of, apart from its arguments.
pub struct Binder<'a, 'b, 'm> {
    pub module: &'m Module,
    pub entry: &'m Item,
    pub record: Option<&'b Kernel>,
    pub program: &'b Program,
    pub spec: &'b dyn Fn(u32) -> Option<u64>,
    pub connect: Option<Connect<'b>>,
    pub plan: Plan<'a>,
}

/// Gives the memory of a stage's output, or else input, that has so many bytes for each invocation.
/// A draw has one, in place of arguments.
pub type Connect<'c> = &'c dyn Fn(bool, Interface, u32) -> Bytes<'static>;

impl<'a> Binder<'a, '_, '_> {
    /// `variables` has one for each argument. `elsewhere` is the other memory that the kernel may reach.
    pub fn bind(mut self, dispatch: &'a Dispatch, variables: &[u32], elsewhere: &'a [(u64, View)]) -> Result<Plan<'a>> {
        self.plan.cooperates = self.program.has_barriers;
        self.plan.objects.add(Storage::Nothing, Space::Generic, 0, 1, self.program.sources[0]);
        self.plan.holders = Self::holders(&dispatch.args);
        if self.record.is_none() {
            self.pass_parameters(dispatch)?;
        }
        for (index, (arg, &variable)) in dispatch.args.iter().zip(variables).enumerate() {
            self.place_argument(index, arg, variable)?;
        }
        let address_of = |index: usize, _: &View| self.plan.objects.get(self.plan.holders[index]).address;
        let blocks = self.record.map(|kernel| dispatch.value_blocks(kernel, address_of)).unwrap_or_default();
        for index in 0..self.program.sources.len() {
            let object = self.source(index, &blocks, dispatch.grid)?;
            self.plan.sources.push(object);
        }
        self.relocate()?;
        elsewhere.iter().try_for_each(|(address, view)| self.place_elsewhere(*address, view))?;
        Ok(self.plan)
    }

    fn parameter(&self, index: usize) -> &Attrs {
        static NONE: Attrs = Attrs::NONE;
        self.entry.attrs.list(keys::PARAMS).get(index).and_then(Attr::as_dict).unwrap_or(&NONE)
    }

    /// Storage that begins with `first`. Each thread makes its own local memory.
    fn own(&mut self, space: Space, size: u32, first: &[u8]) -> Result<Storage<'a>> {
        let words = self.plan.private_words.len();
        let is_private = matches!(space, Space::Private | Space::Input | Space::Output);
        self.plan.owned_bytes += if is_private { 0 } else { size.into() };
        let end = words + if is_private { size.div_ceil(4) as usize } else { 0 };
        self.plan.check_memory(end as u64, 1, self.entry.loc)?;
        self.plan.cooperates |= space == Space::Local;
        Ok(match space {
            _ if is_private => {
                self.plan.private_words.extend(first.chunks(4).map(|word| little_endian(word) as u32));
                self.plan.private_words.resize(end, 0);
                Storage::Private { first: words, waiting: 0 }
            }
            Space::Local => Storage::Nothing,
            _ => Storage::Shared(Bytes::owned(first, size.next_multiple_of(4) as usize)),
        })
    }
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
