//! The interpreter. It decodes a module of any stage into one register bytecode, and runs that on rows of lanes.
//! Invariant: a module has been verified. One in the `spirv` dialect has been read from a binary that is valid.

mod bind;
mod code;
mod decode;
mod lift;
mod machine;
mod schedule;
mod settings;
pub mod support;
mod watch;

pub use settings::{LineCost, Outcome, Progress, Settings, Visit};

use aclspv_common::diagnostic::Result;
use aclspv_common::launch::{Arg, Grid, Launch, printf, refusal};
use aclspv_common::reflection::{Kernel, Reflection};
use aclspv_dialects::{func, gpu, spirv};
use aclspv_ir::{Context, Item, Module};
use machine::batch::Batches;

/// Refuses a module that holds anything which the interpreter cannot run, and names the first such thing.
pub fn preflight(cx: &Context, module: &Module) -> Result<()> {
    let spec = &|_| None;
    let lifted = spirv::is_stage_of(module).then(|| lift::lift(cx, module, None, spec)).transpose()?;
    let (cx, module) = lifted.as_ref().map_or((cx, module), |(cx, module)| (cx, module));
    let request = decode::Request { cx, module, spec, is_traced: false };
    decode::decode(request, module.items.values().filter(|item| !item.body.is_empty())).map(drop)
}

/// Runs the function that `launch` names, once for each invocation of its grid.
pub fn run(cx: &Context, module: &Module, launch: &mut Launch, settings: &Settings) -> Outcome {
    try_run(cx, module, launch, settings).unwrap_or_else(Outcome::from)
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
    let mut bytes_of = |ty: &aclspv_ir::Type| -> Vec<u8> {
        let size = ty.scalar().size().max(1) as usize;
        rest.by_ref().take(ty.lanes() as usize).flat_map(|bits| bits.to_le_bytes().into_iter().take(size)).collect()
    };
    let values: Vec<Vec<u8>> = params.iter().map(&mut bytes_of).collect();
    let args =
        params.iter().zip(&values).map(|(ty, bytes)| if ty.is_pointer() { Arg::Null } else { Arg::Bytes(bytes) });
    let grid = Grid { dimensions: 1, global: [1; 3], local: [1; 3], offset: [0; 3] };
    run(cx, module, &mut Launch::new(function, grid, args.collect()), settings)
}

fn entry_point<'m>(module: &'m Module, name: &str) -> Result<&'m Item> {
    let functions = || module.items.values().filter(|item| !item.body.is_empty());
    let missing =
        || refusal(format!("there is no function '{name}'")).suggest(name, functions().map(|item| &*item.name));
    module.items.get(name).filter(|item| !item.body.is_empty()).ok_or_else(missing)
}

/// The record of the kernel, once the launch is known to fit it. A plain function has none.
fn checked<'r>(launch: &Launch, record: Option<&'r Reflection>, module: &Module) -> Result<Option<&'r Kernel>> {
    let is_plain =
        module.items.get(launch.kernel).is_some_and(|item| item.def.kind == func::FUNC && !func::is_kernel(item));
    let Some(record) = record.filter(|_| !is_plain) else {
        return launch.grid.check(&Kernel::default()).map(|()| None);
    };
    launch.check(record).map(Some)
}

fn try_run(cx: &Context, module: &Module, launch: &mut Launch, settings: &Settings) -> Result<Outcome> {
    let _span = tracing::info_span!("interpret", kernel = launch.kernel).entered();
    let record = module.attrs.str(gpu::RECORD).and_then(Reflection::from_json);
    let record = checked(launch, record.as_ref(), module)?;
    let specs = launch.spec_values(record.unwrap_or(&Kernel::default()));
    let spec = &|id| specs.get(&id).copied();

    let sources = &cx.sources;
    let lifted = spirv::is_stage_of(module).then(|| lift::lift(cx, module, Some(launch.kernel), spec)).transpose()?;
    let (cx, module) = lifted.as_ref().map_or((cx, module), |(cx, module)| (cx, module));
    let (entry, grid) = (entry_point(module, launch.kernel)?, launch.grid);
    let mut program =
        decode::decode(decode::Request { cx, module, spec, is_traced: settings.trace.is_some() }, [entry])?;
    let binder = bind::Binder { module, entry, record, program: &mut program, spec, plan: Default::default() };
    let (plan, write_backs) = binder.bind(launch)?;
    let batches = Batches::new(grid, schedule::groups_at_once(&program, &plan, grid, settings))?;
    let outcome = schedule::run(machine::Job { program: &program, plan: &plan, batches, settings, sources })?;

    write_backs.into_iter().for_each(|(copy, buffer)| copy.copy_to(0, buffer));
    let mut printed = vec![0; plan.printf.as_ref().map_or(0, |buffer| buffer.len())];
    plan.printf.inspect(|buffer| buffer.copy_to(0, &mut printed));
    drop(plan.objects);
    printf::render_buffer(&printed, &mut launch.printed);
    Ok(outcome)
}

/// A context in which to build operations of the same dialects.
fn scratch_context(cx: &Context) -> Context {
    let mut scratch = Context::default();
    cx.dialects().iter().for_each(|&dialect| scratch.register(dialect));
    scratch.defer("spirv", spirv::dialect);
    scratch
}
