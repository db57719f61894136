//! Holds a record against what its module declares and does.
//! The record must provide all that the module uses. It may say more, since a module leaves out unused arguments.

use super::derive::{Foreign, decoration, derive};
use aclspv_common::reflection::{Argument, ArgumentKind, Binding, Kernel, Reflection, Varying};
use aclspv_dialects::keys;
use aclspv_dialects::keys::decoration;
use aclspv_dialects::spirv::enums::{Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, Operand, Shape};
use aclspv_ir::{Attrs, Body, Context, Item, Module, Name, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem::discriminant;

type Checked = Result<(), String>;

/// How many `__local` elements the check asks for. It is a multiple of every vector's size, so nothing is rounded.
const TRIAL_LENGTH: u64 = 128;
/// The compiler computes the length of a `__local` argument from its constant in at most this many steps.
const MAX_LENGTH_STEPS: usize = 3;

fn ensure(holds: bool, otherwise: impl FnOnce() -> String) -> Checked {
    if holds { Ok(()) } else { Err(otherwise()) }
}

pub fn against_module(cx: &Context, module: &Module, record: &Reflection) -> Checked {
    let found = derive(cx, module);
    if let Some(feature) = found.features.iter().find(|feature| !record.features.contains(feature)) {
        return Err(format!("it lacks the feature '{}', which the module uses", feature.name()));
    }
    let mut sizes: FxHashMap<u32, u32> = record.spec_ids().into_iter().map(|id| (id, 4)).collect();
    sizes.extend(record.spec_constants.iter().map(|constant| (constant.id, constant.size)));
    if let Some(constant) = found.spec_constants.iter().find(|found| sizes.get(&found.id) != Some(&found.size)) {
        return Err(format!(
            "it lacks the module's specialisation constant {} of {} bytes",
            constant.id, constant.size
        ));
    }

    let foreign = Foreign::new(cx, module);
    let written = module.items.values().flat_map(|item| written_variables(&item.body)).collect();
    let mut unmatched: FxHashMap<&str, &Kernel> = record.kernels.iter().map(|kernel| (&*kernel.name, kernel)).collect();
    for entry in spirv::entry_points(module) {
        let Some(found) = foreign.kernel(&entry) else { continue };
        let Some(kernel) = unmatched.remove(&*entry.name) else {
            // A source with no kernel gives a module with an empty one.
            let is_filler = record.kernels.is_empty() && found.args.is_empty();
            ensure(is_filler, || format!("it lacks the entry point '{}'", entry.name))?;
            continue;
        };
        let check = KernelCheck { foreign: &foreign, record, kernel, found: &found, written: &written };
        check.all(&foreign.reached(&entry)).map_err(|why| format!("in '{}', {why}", kernel.name))?;
    }
    let missing = record.kernels.iter().find(|kernel| unmatched.contains_key(&*kernel.name));
    missing.map_or(Ok(()), |kernel| Err(format!("the module has no entry point '{}'", kernel.name)))
}

/// The globals that a function's stores and atomics go to.
fn written_variables(body: &Body) -> Vec<&Name> {
    let root = |mut pointer: Value| loop {
        match body.defined_by(pointer, spirv::kind(Opcode::AccessChain)) {
            Some(chain) => [pointer] = body.first_operands(chain),
            None => return body.attrs(body.defined_by(pointer, spirv::REFERENCE)?).symbol(keys::SYMBOL),
        }
    };
    let writes = |opcode: Opcode| {
        matches!(opcode, Opcode::Store | Opcode::CopyMemory)
            || (Opcode::AtomicStore as u32..=Opcode::AtomicXor as u32).contains(&(opcode as u32))
    };
    let stores = body.walk().into_iter().filter(|&op| spirv::opcode(body.def(op)).is_some_and(writes));
    stores.filter_map(|op| root(*body.operands(op).first()?)).collect()
}

struct KernelCheck<'a> {
    foreign: &'a Foreign<'a>,
    record: &'a Reflection,
    /// What the record says.
    kernel: &'a Kernel,
    /// What the module's declarations say.
    found: &'a Kernel,
    written: &'a FxHashSet<&'a Name>,
}

impl KernelCheck<'_> {
    fn all(&self, reached: &[&Item]) -> Checked {
        let (kernel, found) = (self.kernel, self.found);
        ensure(kernel.stage == found.stage, || "the stage is not the module's".into())?;
        let is_same_size = kernel.workgroup_size_spec_ids == found.workgroup_size_spec_ids
            && kernel.workgroup_axis_spec_ids == found.workgroup_axis_spec_ids
            && found.workgroup_size.is_none_or(|size| kernel.workgroup_size == Some(size));
        ensure(is_same_size, || "the work-group size or its ids are not the module's".into())?;
        self.value_offsets()?;
        found.args.iter().try_for_each(|used| self.provides(used))?;

        let mut local_bytes = 0;
        for variable in reached.iter().filter(|item| item.def.kind == spirv::GLOBAL_VARIABLE) {
            match Shape::pointer(self.foreign.cx, variable.results[0]) {
                Some((StorageClass::Workgroup, ty)) => local_bytes += self.local_memory(ty)?,
                _ if self.written.contains(&variable.name) => self.may_write(variable)?,
                _ => {}
            }
        }
        let of_arguments =
            kernel.args.iter().filter(|argument| matches!(argument.kind, ArgumentKind::Workgroup { .. }));
        let sizes = of_arguments.filter_map(|argument| argument.size_limit).chain([kernel.workgroup_memory_size]);
        let stated: u64 = sizes.map(u64::from).sum();
        ensure(local_bytes <= stated, || format!("the module has more than {stated} bytes of __local memory"))
    }

    /// The module sees its values as one array of words, which tells only where the last one ends.
    /// But each value starts at the word after the one before it.
    fn value_offsets(&self) -> Checked {
        let mut ends = [self.kernel.pushed_offset_size().into(), 0];
        for argument in &self.kernel.args {
            let Some((offset, size)) = argument.value_extent() else { continue };
            let end = &mut ends[usize::from(argument.binding().is_some())];
            // Another compiler's module has a member for each value, and may leave gaps.
            let is_in_place =
                *end == u64::from(offset) || self.found.args.iter().any(|used| used.kind == argument.kind);
            ensure(is_in_place, || format!("'{}' cannot be at offset {offset}", argument.name))?;
            *end = (u64::from(offset) + u64::from(size)).next_multiple_of(4);
        }
        let (needed, stated) = (self.found.push_constant_size, self.kernel.push_constant_size);
        ensure(needed == 0 || needed == stated, || format!("the push constants take {needed} bytes, not {stated}"))
    }

    fn bound_at(&self, place: Binding) -> impl Iterator<Item = &Argument> {
        self.kernel.args.iter().filter(move |argument| argument.binding() == Some(place))
    }

    /// Whether the host will bind or connect something that the module uses.
    fn provides(&self, used: &Argument) -> Checked {
        use ArgumentKind::*;
        let Some(place @ Binding { set, binding }) = used.binding() else {
            let (Input { location: Some(location) } | Output { location: Some(location) }) = used.kind else {
                return Ok(());
            };
            let is_alike = |argument: &&Argument| discriminant(&argument.kind) == discriminant(&used.kind);
            let given = Vec::from_iter(self.kernel.args.iter().filter(is_alike).flat_map(Argument::located_parts));
            let is_given =
                |part: &Varying| given.iter().any(|own| (own.location, own.number) == (part.location, part.number));
            return ensure(used.varyings.iter().all(is_given), || format!("location {location} is not the module's"));
        };
        if matches!(used.kind, Sampler { .. }) && self.kernel.args.iter().any(|image| image.sampler == Some(place)) {
            return Ok(());
        }
        let block_size = |argument: &Argument| match (&argument.kind, argument.value_extent()) {
            (&UniformBuffer { max_size, .. }, _) => Some(u64::from(max_size)),
            (_, extent) => extent.map(|(offset, size)| u64::from(offset) + u64::from(size)),
        };
        let fits = match used.kind {
            StorageBuffer { .. } if self.kernel.printf == Some(place) => true,
            UniformBuffer { max_size, .. } => {
                self.bound_at(place).filter_map(block_size).max().map(|size| size.next_multiple_of(16))
                    == Some(max_size.into())
            }
            // It is there to be written, unless the module says that it is not.
            StorageImage { .. } => self
                .bound_at(place)
                .any(|argument| argument.kind == used.kind && (used.read_only || !argument.read_only)),
            _ => self.bound_at(place).any(|argument| argument.kind == used.kind),
        };
        let is_it =
            |argument: &Argument| argument.array_index == used.array_index && (argument.compares || !used.compares);
        let fits = fits && (self.kernel.printf == Some(place) || self.bound_at(place).any(is_it));
        ensure(fits, || format!("binding {binding} of set {set} is not what the module has there"))
    }

    /// A host does not read back what is `read_only`.
    fn may_write(&self, variable: &Item) -> Checked {
        let Some(binding) = decoration(variable, decoration::BINDING) else { return Ok(()) };
        let place = Binding { set: decoration(variable, decoration::DESCRIPTOR_SET).unwrap_or(0), binding };
        let wrong = self.bound_at(place).find(|argument| argument.read_only);
        wrong.map_or(Ok(()), |argument| Err(format!("'{}' is written, so it is not read-only", argument.name)))
    }

    /// Checks a `__local` array that the host sizes. Of any other, gives the fewest bytes that its source can have had.
    fn local_memory(&self, ty: Type) -> Result<u64, String> {
        let size = |ty| u64::from(self.foreign.size(ty, &Attrs::NONE));
        let Some(Shape::Array { element, length: Some(length), .. }) = Shape::of(self.foreign.cx, ty) else {
            return Ok(size(ty).min(1));
        };
        let Some((id, length)) = self.trial_length(&length, MAX_LENGTH_STEPS) else {
            return Ok((size(ty) + 1).saturating_sub(size(element)));
        };
        let sizes_it = |argument: &Argument| match argument.kind {
            ArgumentKind::Workgroup { spec_id, element_size } => {
                spec_id == Some(id) && TRIAL_LENGTH * u64::from(element_size) == length.saturating_mul(size(element))
            }
            _ => false,
        };
        let is_the_sources = self.record.spec_constants.iter().any(|constant| constant.id == id);
        let fits = is_the_sources || self.kernel.args.iter().any(sizes_it);
        ensure(fits, || format!("no argument fits the __local memory that the id {id} sizes")).map(|()| 0)
    }

    /// The specialisation id that a length depends on, and the length when that is set to [`TRIAL_LENGTH`].
    fn trial_length(&self, length: &Operand, steps: usize) -> Option<(u32, u64)> {
        let Operand::Symbol(name) = length else { return None };
        let constant = self.foreign.module.items.get(name)?;
        if let Some(id) = decoration(constant, decoration::SPEC_ID) {
            return Some((id, TRIAL_LENGTH));
        }
        let operands = Vec::from_iter(spirv::global_operands(constant));
        let [Operand::Literal(opcode), ref left, Operand::Constant(_, right)] = operands[..] else { return None };
        let (id, left) = self.trial_length(left, steps.checked_sub(1)?)?;
        let length = match Opcode::from_u32(opcode as u32)? {
            Opcode::IMul => left.checked_mul(right),
            Opcode::IAdd => left.checked_add(right),
            Opcode::UDiv => left.checked_div(right),
            _ => None,
        };
        Some((id, length?))
    }
}
