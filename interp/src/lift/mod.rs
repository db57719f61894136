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
mod rounding;
mod small;
mod table;
mod term;

use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::enums::{ExecutionModel, GlslStd450Op, Op as Opcode};
use aclspv_dialects::{func, spirv};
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
    scratch: Context,
    lifted: Module,
    layouts: FxHashMap<Type, Rc<layout::Layout>>,
    constants: FxHashMap<Name, Result<globals::Constant>>,
    /// The functions that are called, by their old names.
    called: IndexSet<Name>,
    budget: Budget,
    /// A fragment shader is among what is lifted.
    has_helpers: bool,
}

/// Lifts the entry point with this name, or else all of them, with what they reach. Each becomes a kernel.
pub fn lift(
    cx: &Context,
    module: &Module,
    only: Option<&str>,
    spec: &dyn Fn(u32) -> Option<u64>,
    subgroup_size: u32,
) -> Result<(Context, Module)> {
    let mut scratch = crate::scratch_context(cx);
    scratch.register(extra::DIALECT);
    let lifted = Module { attrs: Attrs::of(Module::POINTER_BITS, 64), ..Module::default() };
    let (layouts, constants, called, budget) = Default::default();
    let entries = spirv::entry_points(module).filter(|entry| only.is_none_or(|name| *name == *entry.name));
    // Entry points of different stages may share a name.
    let entries = Vec::from_iter(entries.take(if only.is_some() { 1 } else { usize::MAX }));
    let has_helpers = entries.iter().any(|entry| entry.model == ExecutionModel::Fragment);
    let mut lifter =
        Lifter { cx, module, spec, subgroup_size, scratch, lifted, layouts, constants, called, budget, has_helpers };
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
        // With several entry points it is only the pre-flight, which no mode can fail.
        if let [entry] = &entries[..] {
            rounding::apply_modes(&mut lifter.scratch, &mut body, &entry.modes);
        }
        let name = lifter.function_name(&item.name);
        lifter.lifted.insert(Item::new(define, name, item.loc, results).with_body(body));
        done += 1;
    }
    Ok((lifter.scratch, lifter.lifted))
}

impl Lifter<'_> {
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
