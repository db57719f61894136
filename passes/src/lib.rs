//! Optimisations and lowerings.

#![forbid(unsafe_code)]

mod cl;
mod define;
mod foreign;
mod interface;
mod legalize;
mod lower;
mod optimize;
mod quirks;
mod web;

pub use interface::describe;
pub use optimize::peephole;

use aclspv_common::Options;
use aclspv_common::diagnostic::Result;
use aclspv_ir::{Module, PassContext, PassDef};

/// Every pass of this crate.
pub fn all() -> impl Iterator<Item = &'static PassDef> {
    [
        cl::PASSES,
        optimize::PASSES,
        interface::PASSES,
        lower::PASSES,
        web::PASSES,
        &[legalize::PASS],
        quirks::PASSES,
        &[foreign::PROMOTE],
    ]
    .into_iter()
    .flatten()
}

/// The last steps before the back end. The work-arounds apply to what legalisation builds too.
pub fn prepare_for_spirv(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    legalize::operations(pass, module)?;
    quirks::signed_compare::run(pass, module)?;
    quirks::narrow_arithmetic::run(pass, module)?;
    quirks::byte_swap::run(pass, module)?;
    quirks::one_or_zero::run(pass, module)?;
    quirks::idle_lanes::run(pass, module)?;
    legalize::constants(pass, module);
    Ok(())
}

/// The same for a module that was raised from SPIR-V. Its own compiler knew its drivers, so it gets no work-around.
pub fn prepare_to_restore(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    module.items_mut().for_each(|item| foreign::branch_to_select_composites(pass.cx, &mut item.body));
    let options = Options::default();
    legalize::operations(&mut PassContext::new(pass.cx, &options), module)
}
