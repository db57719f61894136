//! Lowerings to the forms that SPIR-V can say.

mod exits;
mod pointers;
mod structurize;

use aclspv_ir::PassDef;

pub const PASSES: &[PassDef] = &[structurize::PASS, pointers::PASS, exits::PASS];
