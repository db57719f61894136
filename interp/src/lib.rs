//! The interpreter. It decodes a module of any stage into one register bytecode, and runs that on rows of lanes.

mod settings;

pub use settings::{LineCost, Outcome, Progress, Settings, Visit};

use aclspv_common::Diagnostic;
use aclspv_common::launch::{Launch, refusal};
use aclspv_ir::{Context, Module};

/// Refuses a module that holds anything which the interpreter cannot run, and names the first such thing.
pub fn preflight(_cx: &Context, _module: &Module) -> Result<(), Diagnostic> {
    Err(refusal("the interpreter has no decoder yet"))
}

/// Runs the function that `launch` names, once for each invocation of its grid.
pub fn run(_cx: &Context, _module: &Module, _launch: &mut Launch, _settings: &Settings) -> Outcome {
    refusal("the interpreter has no decoder yet").into()
}

/// Calls a function once. Arguments and results are the bits of scalars, with one entry for each lane of a vector.
pub fn call(_cx: &Context, _module: &Module, _function: &str, _arguments: &[u64], _settings: &Settings) -> Outcome {
    refusal("the interpreter has no decoder yet").into()
}
