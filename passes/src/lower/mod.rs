//! Lowerings to the forms that SPIR-V can say.

mod bytes;
mod exits;
mod group;
mod narrow;
mod pointers;
mod structurize;

use aclspv_ir::PassDef;

pub const PASSES: &[PassDef] = &[structurize::PASS, pointers::PASS, narrow::PASS, exits::PASS, group::PASS];
