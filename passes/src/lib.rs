//! Optimisations and lowerings.

#![forbid(unsafe_code)]

mod cl;
mod interface;
mod lower;
mod optimize;
mod quirks;
mod web;

pub use interface::describe;
pub use optimize::peephole;

use aclspv_ir::PassDef;

/// Every pass of this crate.
pub fn all() -> impl Iterator<Item = &'static PassDef> {
    [cl::PASSES, optimize::PASSES, interface::PASSES, lower::PASSES, web::PASSES, quirks::PASSES].into_iter().flatten()
}
