//! What the `webgpu` target needs beyond valid SPIR-V. Its consumers read the module with naga, as if it were WGSL:
//! an operation takes its sign from its type, and an expression of constants is evaluated, and refused, ahead of time.

mod images;
mod limits;
mod names;
mod opaque;

pub use limits::check_function;
pub use names::spec_constant_name;
