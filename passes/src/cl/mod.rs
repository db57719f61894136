//! The passes that know C.

mod conversions;
mod declared;
mod device_rules;
mod division;
mod lower;
mod objects;
mod operators;
mod recursion;
mod work_item;

use aclspv_ir::PassDef;

pub const PASSES: &[PassDef] = &[device_rules::PASS, lower::PASS, recursion::PASS];
