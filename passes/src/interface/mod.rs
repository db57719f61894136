//! How a kernel meets its host.

use aclspv_ir::PassDef;

pub const PASSES: &[PassDef] = &[];
