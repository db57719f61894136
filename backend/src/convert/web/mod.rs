//! What the `webgpu` target needs beyond valid SPIR-V. Its consumers read the module with naga, as if it were WGSL:
//! an operation takes its sign from its type, and an expression of constants is evaluated, and refused, ahead of time.

mod atomics;
mod constants;
mod limits;
mod rewrite;

pub use atomics::sign_atomics;
pub use constants::{has_no_literal, hide_constants};
pub use limits::check_function;
pub use rewrite::rewrite;
