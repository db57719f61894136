//! Optimisations. None is needed for a correct module.

use aclspv_ir::PassDef;

pub const PASSES: &[PassDef] = &[];
