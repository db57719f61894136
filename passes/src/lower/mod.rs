//! Lowerings to the forms that SPIR-V can say.

use aclspv_ir::PassDef;

pub const PASSES: &[PassDef] = &[];
