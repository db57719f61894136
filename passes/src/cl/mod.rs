//! The passes that know C.

use aclspv_ir::PassDef;

pub const PASSES: &[PassDef] = &[];
