//! The plug-in API's two ways to define a pass. A built-in pass differs only in that its panic is our own fault, and is
//! not caught, and in that it leaves a module of the `spirv` dialect alone.

use aclspv_common::diagnostic::Result;
use aclspv_ir::{Body, Module, PassContext, PassDef, Run, Surroundings};

pub const fn function_pass(
    name: &'static str,
    doc: &'static str,
    run: fn(&mut PassContext, &mut Body, Surroundings) -> Result<()>,
) -> PassDef {
    PassDef::new(name, doc, Run::Function(run))
}

pub const fn module_pass(
    name: &'static str,
    doc: &'static str,
    run: fn(&mut PassContext, &mut Module) -> Result<()>,
) -> PassDef {
    PassDef::new(name, doc, Run::Module(run))
}
