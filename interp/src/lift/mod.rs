//! Lifts the `spirv` dialect to the operations that the decoder knows, so that a meaning is written only once.
//!
//! The result is for the decoder alone. Its blocks keep their arguments, and a value is visible wherever its
//! definition dominates.

mod budget;
mod composite;
mod cooperative;
mod described;
mod entry;
pub mod extra;
mod flow;
mod function;
mod globals;
mod glsl;
mod group;
mod helper;
mod image;
mod layout;
mod memory;
mod rearrange;
mod rounding;
mod small;
mod spread;
mod table;
mod tensor;
mod term;

use aclspv_common::diagnostic::Result;
use aclspv_device::Dispatch;
use aclspv_dialects::spirv::enums::{ExecutionModel, GlslStd450Op, Op as Opcode};
use aclspv_dialects::{func, gpu, keys, spirv};
use aclspv_ir::{Attrs, Context, Item, Module, Name, Type};
use budget::Budget;
use function::Function;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub struct Lifter<'m> {
    cx: &'m Context,
    module: &'m Module,
    spec: &'m dyn Fn(u32) -> Option<u64>,
    subgroup_size: u32,
    /// `None` unless a compute shader is among what is lifted.
    group_size: Option<u32>,
    scratch: Context,
    lifted: Module,
    layouts: FxHashMap<Type, Rc<layout::Layout>>,
    constants: FxHashMap<Name, Result<globals::Constant>>,
    /// The functions that are called, by their old names.
    called: IndexSet<Name>,
    budget: Budget,
    /// A fragment shader is among what is lifted.
    has_helpers: bool,
    /// What is lifted has memory that is volatile or coherent, through which it may watch other work-groups.
    may_poll: bool,
}

/// The pre-flight assumes work-groups of this size where the launch is to choose it.
const USUAL_GROUP_SIZE: u32 = 256;

/// Lifts the entry point of a dispatch, or else all of them, with what they reach. Each becomes a kernel.
pub fn lift(
    cx: &Context,
    module: &Module,
    only: Option<&Dispatch>,
    spec: &dyn Fn(u32) -> Option<u64>,
    subgroup_size: u32,
) -> Result<(Context, Module)> {
    let mut scratch = crate::scratch_context(cx);
    scratch.register(extra::DIALECT);
    let lifted = Module { attrs: Attrs::of(Module::POINTER_BITS, 64), ..Module::default() };
    let (layouts, constants, called, budget) = Default::default();
    let entries =
        spirv::entry_points(module).filter(|entry| only.is_none_or(|dispatch| *dispatch.kernel == *entry.name));
    // Entry points of different stages may share a name.
    let entries = Vec::from_iter(entries.take(if only.is_some() { 1 } else { usize::MAX }));
    let has_helpers = entries.iter().any(|entry| entry.model == ExecutionModel::Fragment);
    let compute = entries.iter().filter(|entry| entry.model == ExecutionModel::GLCompute);
    let size_of =
        |name| only.map_or_else(|| expected_group_size(module, name), |dispatch| dispatch.grid.group_size() as u32);
    let group_size = compute.map(|entry| size_of(&entry.name).max(1)).min();
    let mut lifter = Lifter {
        cx,
        module,
        spec,
        subgroup_size,
        group_size,
        scratch,
        lifted,
        layouts,
        constants,
        called,
        budget,
        has_helpers,
        may_poll: false,
    };
    lifter.evaluate_constants();

    let define = lifter.scratch.def(func::FUNC);
    for entry in &entries {
        let loc = module.items.get(&entry.function).map(|item| item.loc).unwrap_or_default();
        let body = Function::new(&mut lifter, loc).wrap(entry)?;
        lifter.lifted.insert(Item::new(define, entry.name.clone(), loc, Vec::new()).with_body(body));
    }
    let mut done = 0;
    while let Some(item) = lifter.called.get_index(done).and_then(|name| module.items.get(name)) {
        let mut function = Function::new(&mut lifter, item.loc);
        let results = function.scalar_types(item.results.first().copied())?;
        let mut body = if item.body.is_empty() { Default::default() } else { function.lift(&item.body)? };
        // Only the pre-flight lifts several entry points, and no mode changes its answer.
        if let [entry] = &entries[..] {
            rounding::apply_modes(&mut lifter.scratch, &mut body, &entry.modes);
        }
        let name = lifter.function_name(&item.name);
        lifter.lifted.insert(Item::new(define, name, item.loc, results).with_body(body));
        done += 1;
    }
    // The lifted loads are plain ones, so the module as a whole says this.
    if lifter.may_poll {
        lifter.lifted.attrs.set(keys::VOLATILE, ());
    }
    Ok((lifter.scratch, lifter.lifted))
}

fn expected_group_size(module: &Module, entry: &str) -> u32 {
    let kernel = gpu::record(module).and_then(|record| record.kernel(entry));
    let fixed =
        kernel.filter(|kernel| kernel.workgroup_axis_spec_ids.is_none()).and_then(|kernel| kernel.workgroup_size);
    fixed.map_or(USUAL_GROUP_SIZE, |axes| axes.into_iter().fold(1, u32::saturating_mul))
}

impl Lifter<'_> {
    /// For the decorations of a variable or of a member.
    fn note_coherence(&mut self, decorations: &Attrs) {
        self.may_poll |= decorations.has(keys::decoration::VOLATILE) || decorations.has(keys::decoration::COHERENT);
    }

    /// The new name of a function, which is lifted in its turn.
    fn function_name(&mut self, name: &Name) -> Name {
        self.called.insert(name.clone());
        format!("function {name}").into()
    }
}

pub fn knows(opcode: Opcode) -> bool {
    use Opcode::*;
    // The reader turns these into the shape of the module, and leaves nothing of them to run.
    let is_structure = matches!(
        opcode,
        Capability
            | Extension
            | ExtInstImport
            | MemoryModel
            | EntryPoint
            | ExecutionMode
            | ExecutionModeId
            | Source
            | SourceContinued
            | SourceExtension
            | String
            | Name
            | MemberName
            | Line
            | NoLine
            | ModuleProcessed
            | Decorate
            | MemberDecorate
            | DecorateId
            | DecorationGroup
            | GroupDecorate
            | GroupMemberDecorate
            | DecorateString
            | MemberDecorateString
            | TypeVoid
            | TypeBool
            | TypeInt
            | TypeFloat
            | TypeVector
            | TypeMatrix
            | TypeCooperativeMatrixKHR
            | TypeTensorLayoutNV
            | TypeTensorViewNV
            | TypeImage
            | TypeSampler
            | TypeSampledImage
            | TypeArray
            | TypeRuntimeArray
            | TypeStruct
            | TypePointer
            | TypeForwardPointer
            | TypeFunction
            | Function
            | FunctionParameter
            | FunctionEnd
            | Label
            | Phi
            | Undef
    );
    is_structure || globals::initial(opcode).is_some() || table::rule(opcode).is_some()
}

pub fn knows_glsl(instruction: GlslStd450Op) -> bool {
    glsl::rule(instruction).is_some()
}
