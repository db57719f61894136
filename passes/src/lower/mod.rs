//! Lowerings to the forms that SPIR-V can say.

mod bytes;
mod dialects;
mod exits;
mod group;
mod matrices;
mod narrow;
mod pointers;
mod structurize;

use aclspv_ir::PassDef;

pub const PASSES: &[PassDef] =
    &[structurize::PASS, dialects::PASS, matrices::PASS, pointers::PASS, narrow::PASS, exits::PASS, group::PASS];
