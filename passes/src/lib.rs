//! Optimisations and lowerings.

#![forbid(unsafe_code)]

mod cl;
mod interface;
mod legalize;
mod lower;
mod optimize;
mod quirks;
mod web;

pub use interface::describe;
pub use optimize::peephole;

use aclspv_common::diagnostic::Result;
use aclspv_ir::{Module, PassContext, PassDef};

/// Every pass of this crate.
pub fn all() -> impl Iterator<Item = &'static PassDef> {
    [cl::PASSES, optimize::PASSES, interface::PASSES, lower::PASSES, web::PASSES, &[legalize::PASS], quirks::PASSES]
        .into_iter()
        .flatten()
}

/// The last steps before the back end. The work-arounds apply to what legalisation builds too.
pub fn prepare_for_spirv(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    legalize::operations(pass, module)?;
    quirks::signed_compare::run(pass, module)?;
    quirks::byte_swap::run(pass, module)?;
    quirks::idle_lanes::run(pass, module)?;
    legalize::constants(pass, module);
    Ok(())
}
