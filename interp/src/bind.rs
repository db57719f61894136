//! Gives a program its objects: the launch's arguments, the module's globals and what the compiler has added.
//! A module with a record takes its arguments through bound globals, and one without through parameters.

use crate::Settings;
use crate::code::{Interface, Program, Source, Variable};
use crate::machine::bytes::Bytes;
use crate::machine::image::Texture;
use crate::machine::objects::{Objects, Storage};
use crate::machine::rows::Lanes;
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::{Arg, Grid, ImageShape, Launch, Sort, Texels, ValueBlocks, printf, refusal};
use aclspv_common::reflection::{ArgumentKind, Binding, Kernel};
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::mem;
use aclspv_dialects::spirv::enums::BuiltIn;
use aclspv_ir::{Attr, Attrs, Item, Module, Space, Type};

/// An offset has 32 bits, and the top of their range is for pointers that have stepped before their object.
pub const MAX_OBJECT_SIZE: u64 = (1 << 32) - (1 << 16);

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
    /// The local objects that start as zeros, and not undefined.
    pub initialised: Vec<u64>,
    pub printf: Option<Bytes<'a>>,
    /// The bytes of local memory and of the globals that the module defines.
    owned_bytes: u64,
}

impl Plan<'_> {
    /// What a thread needs at worst, with this many private words in each lane.
    pub fn memory_needed(&self, words: u64, lanes: usize) -> u64 {
        let row = if lanes == 1 { 0 } else { 4 * lanes.next_multiple_of(aclspv_ir::eval::CHUNK) };
        self.owned_bytes + words * (size_of::<Lanes>() + row) as u64
    }
}

pub fn too_much_memory(needed: u64, settings: &Settings, loc: Loc) -> Diagnostic {
    let [needed, limit] = [needed, settings.max_memory].map(|bytes| bytes.div_ceil(1 << 20));
    let message =
        format!("the variables of one work-group need {needed} MiB, but the interpreter may take {limit} MiB");
    Diagnostic::error("limit-exceeded", loc, message).help("use smaller arrays or a smaller work-group")
}

/// The bytes of a global, an alloca or a copy.
pub fn size_of_object(attrs: &Attrs, spec: &dyn Fn(u32) -> Option<u64>, loc: Loc) -> Result<u32> {
    let number = |key| attrs.int(key).map(|number| number as u64);
    let specialised = number("spec_id").and_then(|id| Some(spec(id as u32)?.saturating_mul(number("element_size")?)));
    checked_size(specialised.or(number("size")).unwrap_or(0), loc)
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
    pub program: &'b mut Program<'m>,
    pub spec: &'b dyn Fn(u32) -> Option<u64>,
    pub settings: &'b Settings<'b>,
    pub plan: Plan<'a>,
}

/// A buffer that had to be copied, and where it goes afterwards.
pub type WriteBack<'a> = (Bytes<'a>, &'a mut [u8]);

impl<'a> Binder<'a, '_, '_> {
    pub fn bind(mut self, launch: &'a mut Launch) -> Result<(Plan<'a>, Vec<WriteBack<'a>>)> {
        self.plan.objects.add(Storage::Nothing, Space::Generic, 0, 1, self.program.sources[0]);
        if self.record.is_none() {
            self.pass_parameters(launch)?;
        }
        let holders: Vec<u64> = (0..launch.args.len()).map(|index| object_of(launch, index)).collect();
        for (index, arg) in launch.args.iter().enumerate() {
            self.place_argument(index, arg)?;
        }
        let address_of = |index: usize| self.plan.objects.get(holders[index]).address;
        let blocks = self.record.map(|kernel| launch.value_blocks(kernel, address_of)).unwrap_or_default();
        let grid = launch.grid;
        let mut write_backs = Vec::new();
        for (index, arg) in launch.args.iter_mut().enumerate() {
            write_backs.extend(self.fill_argument(index, arg));
        }
        for index in 0..self.program.sources.len() {
            let object = self.source(index, &holders, &blocks, grid)?;
            self.plan.sources.push(object);
        }
        self.relocate()?;
        Ok((Plan { holders, ..self.plan }, write_backs))
    }

    fn parameter(&self, index: usize) -> &Attrs {
        static NONE: Attrs = Attrs::NONE;
        self.entry.attrs.list("params").get(index).and_then(Attr::as_dict).unwrap_or(&NONE)
    }

    fn pass_parameters(&mut self, launch: &Launch) -> Result<()> {
        let (name, params) = (launch.kernel, &self.program.functions[0].signature.params);
        if params.len() != launch.args.len() {
            return Err(refusal(format!(
                "'{name}' takes {} arguments, but the launch has {}",
                params.len(),
                launch.args.len()
            )));
        }
        for (index, (&ty, arg)) in params.iter().zip(&launch.args).enumerate() {
            let lane_size = ty.scalar().size().max(1) as usize;
            let number = |bytes: &[u8]| bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            match (ty.space(), arg) {
                _ if crate::decode::stage_parameter(self.parameter(index)).is_some() => {}
                (None, Arg::Sampler(sampler)) => self.plan.arguments.push(sampler.bits().into()),
                (None, _) if arg.bytes().len() >= lane_size * ty.lanes() as usize => {
                    let lanes = arg.bytes().chunks(lane_size).take(ty.lanes() as usize);
                    self.plan.arguments.extend(lanes.map(|lane| number(lane) & ty.mask()));
                }
                (Some(_), &Arg::SameAs(other)) if other >= params.len() => {
                    return Err(refusal(format!("there is no argument {other}")));
                }
                (Some(_), _) => self.plan.arguments.extend([object_of(launch, index), 0]),
                _ => return Err(refusal(format!("argument {index} of '{name}' takes the bytes of one {ty}"))),
            }
        }
        Ok(())
    }

    /// Gives argument `index` object `index + 1`, which has no storage yet.
    fn place_argument(&mut self, index: usize, arg: &Arg) -> Result<()> {
        let function = &self.program.functions[0];
        let (declared, variable) = match self.record {
            Some(kernel) => {
                let name = Some(kernel.args[index].name.as_str().into());
                (None, self.program.variable(Variable { name, loc: Loc::UNKNOWN, ty: None, is_unsigned: false }))
            }
            None => (function.signature.params[index].space(), function.params[index]),
        };
        // Once bound, a kernel may see any buffer as words.
        let size = if self.record.is_some() { arg.bytes().len().next_multiple_of(4) } else { arg.bytes().len() };
        let (space, size) = match (arg, declared) {
            (&Arg::Local(size), Some(_)) => (Space::Local, size as usize),
            (Arg::Bytes(_), Some(Space::Private)) => (Space::Private, size),
            (_, Some(Space::Constant)) => (Space::Constant, size),
            _ => (Space::Global, size),
        };
        let size = checked_size(size as u64, Loc::UNKNOWN)?;
        let storage = if matches!(space, Space::Local | Space::Private) {
            self.own(space, size, arg.bytes())?
        } else {
            Storage::Nothing
        };
        self.plan.objects.add(storage, space, size, 1, variable);
        Ok(())
    }

    fn fill_argument(&mut self, index: usize, arg: &'a mut Arg) -> Option<WriteBack<'a>> {
        let is_layered = match self.record.map(|kernel| kernel.args[index].sort()) {
            Some(sort) => matches!(sort, Sort::Image(ImageShape::D1Array | ImageShape::D2Array)),
            None => self.parameter(index).str("image").is_some_and(|shape| shape.ends_with("array")),
        };
        let (object, mut write_back) = (&mut self.plan.objects.0[index + 1], None);
        let size = object.size as usize;
        object.storage = match arg {
            _ if object.space == Space::Private => return None,
            Arg::Buffer(bytes) => Storage::Shared({
                // Atomics need their alignment.
                let is_fit = bytes.len() == size && bytes.as_ptr().addr() % 8 == 0;
                if is_fit {
                    Bytes::lend(bytes)
                } else {
                    write_back.insert((Bytes::owned(bytes, size), &mut **bytes)).0.clone()
                }
            }),
            Arg::Bytes(bytes) => Storage::Shared(Bytes::owned(bytes, size)),
            Arg::Sampler(sampler) => Storage::Sampler(*sampler),
            Arg::Image(image) => {
                let texels = match &mut image.texels {
                    Texels::Shared(bytes) => Bytes::owned(bytes, bytes.len()),
                    Texels::Mutable(bytes) => Bytes::lend(bytes),
                };
                let (format, size, sampler) = (image.format, image.size, image.sampler);
                Storage::Image(Box::new(Texture { texels, format, size, is_layered, sampler }))
            }
            _ => return None,
        };
        write_back
    }

    /// Storage that begins with `first`. Each thread makes its own local memory.
    fn own(&mut self, space: Space, size: u32, first: &[u8]) -> Result<Storage<'a>> {
        let words = self.plan.private_words.len();
        let is_private = matches!(space, Space::Private | Space::Input | Space::Output);
        self.plan.owned_bytes += if is_private { 0 } else { size.into() };
        let end = words + if is_private { size.div_ceil(4) as usize } else { 0 };
        let needed = self.plan.memory_needed(end as u64, 1);
        if needed > self.settings.max_memory {
            return Err(too_much_memory(needed, self.settings, self.entry.loc));
        }
        self.program.cooperates |= space == Space::Local;
        Ok(match space {
            _ if is_private => {
                let word = |bytes: &[u8]| bytes.iter().rfold(0, |word, &byte| word << 8 | u32::from(byte));
                self.plan.private_words.extend(first.chunks(4).map(word));
                self.plan.private_words.resize(end, 0);
                Storage::Private { first: words, waiting: 0 }
            }
            Space::Local => Storage::Nothing,
            _ => Storage::Shared(Bytes::owned(first, size.next_multiple_of(4) as usize)),
        })
    }

    fn source(&mut self, index: usize, holders: &[u64], blocks: &ValueBlocks, grid: Grid) -> Result<u64> {
        let (source, &variable) = self.program.sources.get_index(index).expect("the index is in range");
        let (storage, space, size, align) = match source.clone() {
            Source::Null => return Ok(0),
            Source::Function(function) => (Storage::Function(function), Space::Generic, 0, 1),
            Source::Printf => (self.printf(), Space::Global, printf::BUFFER_SIZE as u32, 1),
            Source::Stage { is_output, place, size } => {
                return self.stage(is_output, place, size, holders, grid);
            }
            Source::Global(name) => {
                let item = &self.module.items[&name];
                let (attrs, space) =
                    (&item.attrs, item.results.first().and_then(|ty| ty.space()).unwrap_or(Space::Global));
                let number = |key| attrs.int(key).map(|number| number as u32);
                let binding = number("binding").map(|binding| Binding { set: number("set").unwrap_or(0), binding });
                let block = binding.and_then(|binding| blocks.uniform_buffers.get(&binding));
                if let Some(block) = block.or((space == Space::PushConstant).then_some(&blocks.push_constants)) {
                    let size = block.len().next_multiple_of(16);
                    (Storage::Shared(Bytes::owned(block, size)), Space::Constant, size as u32, 1)
                } else if let Some((binding, kernel)) = binding.zip(self.record) {
                    match kernel.args.iter().position(|argument| is_bound_at(&argument.kind, binding)) {
                        Some(index) => return Ok(holders[index]),
                        None if kernel.printf == Some(binding) => (self.printf(), space, printf::BUFFER_SIZE as u32, 1),
                        None => {
                            return Err(refusal(format!(
                                "no argument is bound at set {}, binding {}",
                                binding.set, binding.binding
                            )));
                        }
                    }
                } else {
                    let size = size_of_object(attrs, self.spec, item.loc)?;
                    let first = attrs.get("init").and_then(Attr::as_bytes).unwrap_or_default();
                    if space == Space::Local && attrs.has("init") {
                        self.plan.initialised.push(self.plan.objects.0.len() as u64);
                    }
                    (self.own(space, size, first)?, space, size, number("align").unwrap_or(1))
                }
            }
        };
        Ok(self.plan.objects.add(storage, space, size, align, variable))
    }

    fn printf(&mut self) -> Storage<'a> {
        let fresh = || Bytes::owned(&printf::empty_buffer(), printf::BUFFER_SIZE);
        Storage::Shared(self.plan.printf.get_or_insert_with(fresh).clone())
    }

    /// The object of a stage's input or output, which has `stride` bytes for each invocation.
    fn stage(&mut self, is_output: bool, place: Interface, stride: u32, holders: &[u64], grid: Grid) -> Result<u64> {
        let stage_of =
            |index: usize| match self.record.map(|kernel| (&kernel.args[index].kind, kernel.args[index].builtin)) {
                Some((&ArgumentKind::Input { location }, builtin)) => Some((false, Interface::new(location, builtin))),
                Some((&ArgumentKind::Output { location }, builtin)) => Some((true, Interface::new(location, builtin))),
                Some(_) => None,
                None => crate::decode::stage_parameter(self.parameter(index)),
            };
        let given = (0..holders.len()).find(|&index| stage_of(index) == Some((is_output, place)));
        let size = grid.global.iter().fold(u64::from(stride), |product, &size| product.saturating_mul(size.into()));
        match given.map(|index| holders[index]) {
            None | Some(0) if is_output || matches!(place, Interface::BuiltIn(_)) => {
                let size = checked_size(size, Loc::UNKNOWN)?;
                let storage = self.own(Space::Global, size, &[])?;
                if let (Storage::Shared(bytes), Interface::BuiltIn(number)) = (&storage, place) {
                    fill_built_in(bytes, number, grid);
                }
                Ok(self.plan.objects.add(storage, Space::Global, size, 1, self.program.sources[0]))
            }
            Some(object) if u64::from(self.plan.objects.get(object).size) >= size => Ok(object),
            _ => Err(refusal(format!("the argument for {place} needs {size} bytes: one value for each invocation"))),
        }
    }

    /// Writes the pointers that globals start with, now that all have addresses.
    fn relocate(&mut self) -> Result<()> {
        let size = mem::size_of(self.module, Type::pointer(Space::Generic)) as usize;
        if size == 4 && self.plan.objects.end() > MAX_OBJECT_SIZE && self.program.takes_addresses() {
            return Err(refusal("the buffers do not fit in the 4 GiB that this kernel's pointers can address"));
        }
        for (source, &object) in self.program.sources.keys().zip(&self.plan.sources) {
            let Source::Global(name) = source else { continue };
            for relocation in self.module.items[name].attrs.list("relocations").iter().filter_map(Attr::as_list) {
                let [Attr::Int(offset), Attr::Symbol(target), Attr::Int(addend)] = relocation else { continue };
                let target = self.program.source_of(target).map_or(0, |index| self.plan.sources[index]);
                let address = self.plan.objects.get(target).address.wrapping_add(*addend as u64);
                for (at, &byte) in (*offset as u32 as usize..).zip(&address.to_le_bytes()[..size]) {
                    let object = self.plan.objects.get(object);
                    match &object.storage {
                        Storage::Shared(bytes) => _ = bytes.write::<u8>(at, byte.into()),
                        Storage::Private { first, .. } if at < object.size as usize => {
                            self.plan.private_words[first + at / 4] |= u32::from(byte) << (at % 4 * 8);
                        }
                        _ => {}
                    }
                }
            }
        }
        Ok(())
    }
}

/// What a built-in input is where the launch does not say: vertices count up, and fragments cover the grid.
fn fill_built_in(bytes: &Bytes, number: u32, Grid { global: [width, height, _], offset, .. }: Grid) {
    let word = |index: u32| match BuiltIn::from_u32(number) {
        Some(BuiltIn::VertexIndex) => index.wrapping_add(offset[0]),
        Some(BuiltIn::FrontFacing) => 1,
        Some(BuiltIn::FragCoord) => {
            let centre = |id: u32, axis: usize| id.wrapping_add(offset[axis]) as f32 + 0.5;
            [centre(index / 4 % width, 0), centre(index / 4 / width % height, 1), 0.0, 1.0][index as usize % 4]
                .to_bits()
        }
        _ => 0,
    };
    (0..bytes.len() / 4).for_each(|index| _ = bytes.write::<u32>(4 * index, word(index as u32).into()));
}

fn object_of(launch: &Launch, index: usize) -> u64 {
    if matches!(launch.args[index], Arg::Null) { 0 } else { launch.holder(index) as u64 + 1 }
}

fn is_bound_at(kind: &ArgumentKind, place: Binding) -> bool {
    use ArgumentKind::*;
    match *kind {
        StorageBuffer { set, binding }
        | UniformBuffer { set, binding, .. }
        | SampledImage { set, binding, .. }
        | StorageImage { set, binding, .. }
        | CombinedImageSampler { set, binding, .. }
        | Sampler { set, binding } => place == Binding { set, binding },
        _ => false,
    }
}
