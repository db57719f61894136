//! Lowerings to the forms that SPIR-V can say.

mod bytes;
mod dialects;
mod exits;
mod group;
mod matrices;
mod narrow;
mod pointers;
mod structurize;
mod wide;

pub use narrow::half::round_to_odd;

use aclspv_ir::PassDef;

pub const PASSES: &[PassDef] = &[
    structurize::PASS,
    dialects::PASS,
    matrices::PASS,
    pointers::PASS,
    wide::PASS,
    narrow::PASS,
    exits::PASS,
    group::PASS,
];
