//! The plug-in API's two ways to define a pass, for the built-in ones. Unlike a plug-in's pass, a built-in one does not
//! have its panics caught, and skips a module of the `spirv` dialect.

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
