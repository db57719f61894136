//! The interpreter. It decodes a module of any stage into one register bytecode, and runs that on rows of lanes.
//! Invariant: a module has been verified. One in the `spirv` dialect has been read from a binary that is valid.

mod bind;
mod c_types;
mod code;
pub mod debug;
mod decode;
mod device;
mod draw;
mod lift;
mod machine;
mod memory;
mod outcome;
mod partial;
mod pool;
mod prepare;
mod schedule;
pub mod scrutiny;
mod settings;
pub mod shared_memory;
pub mod support;
mod variation;
mod watch;

pub use device::Interpreter;
pub use outcome::{Effort, LineCost, Outcome, Visit};
pub use prepare::Interpreted;
pub use settings::{Progress, Settings};

use aclspv_common::diagnostic::Result;
use aclspv_device::{Arg, Dispatch, Grid, refusal};
use aclspv_dialects::spirv;
use aclspv_ir::{Context, Item, Module};

/// Whether a code is that of something which can go wrong in a running kernel.
pub fn is_fault(code: &str) -> bool {
    ["infinite-loop", "invalid-call", "unreachable"].contains(&code) || scrutiny::FINDING_CODES.contains(&code)
}

/// Refuses a module that holds anything which the interpreter cannot run, and names the first such thing.
pub fn preflight(cx: &Context, module: &Module) -> Result<()> {
    let spec = &|_| None;
    let lifted = spirv::is_stage_of(module)
        .then(|| lift::lift(cx, module, None, spec, settings::USUAL_SUBGROUP_SIZE))
        .transpose()?;
    let (cx, module) = lifted.as_ref().map_or((cx, module), |(cx, module)| (cx, module));
    let request = decode::Request { cx, module, record: None, spec, detail: Default::default() };
    decode::decode(request, module.items.values().filter(|item| !item.body.is_empty())).map(drop)
}

/// Runs the function that `dispatch` names, once for each invocation of its grid. Nothing is kept for another run.
pub fn run(cx: &Context, module: &Module, dispatch: &Dispatch, settings: &Settings) -> Outcome {
    let record = prepare::own_record(module);
    partial::run_in_parts(dispatch, record.as_ref(), settings, |dispatch, settings| {
        let entry = prepare::Entry::new(cx, module, record.as_ref(), dispatch);
        entry.and_then(|entry| entry.run_once(dispatch, settings)).unwrap_or_else(Outcome::from)
    })
}

/// Calls a function once. Arguments and results are the bits of scalars, with one entry for each lane of a vector.
pub fn call(cx: &Context, module: &Module, function: &str, arguments: &[u64], settings: &Settings) -> Outcome {
    if spirv::is_stage_of(module) {
        return refusal("a SPIR-V module has only entry points to launch, and no functions to call").into();
    }
    let params = match entry_point(module, function) {
        Ok(item) => item.body.types(item.body.params()),
        Err(refusal) => return refusal.into(),
    };
    if params.iter().map(|ty| ty.lanes() as usize).sum::<usize>() != arguments.len() {
        return refusal(format!("'{function}' takes {params:?}, but was given {} numbers", arguments.len())).into();
    }
    let mut rest = arguments.iter();
    let arg = |ty: &aclspv_ir::Type| {
        let (size, lanes) = (ty.scalar().size().max(1) as usize, rest.by_ref().take(ty.lanes() as usize));
        let bytes = lanes.flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect();
        if ty.is_pointer() { Arg::Null } else { Arg::Value(bytes) }
    };
    run(cx, module, &Dispatch::new(function, Grid::SINGLE, params.iter().map(arg).collect()), settings)
}

fn entry_point<'m>(module: &'m Module, name: &str) -> Result<&'m Item> {
    let functions = || module.items.values().filter(|item| !item.body.is_empty());
    let missing =
        || refusal(format!("there is no function '{name}'")).suggest(name, functions().map(|item| &*item.name));
    module.items.get(name).filter(|item| !item.body.is_empty()).ok_or_else(missing)
}

/// A context in which to build operations of the same dialects.
fn scratch_context(cx: &Context) -> Context {
    let mut scratch = Context::default();
    cx.dialects().iter().for_each(|&dialect| scratch.register(dialect));
    scratch.defer("spirv", spirv::dialect);
    scratch
}
