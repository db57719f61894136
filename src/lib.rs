//! Compiles OpenCL C to SPIR-V for Vulkan, OpenGL and WebGPU, and runs it on an interpreter or a GPU.
//!
//! ```
//! let module = aclspv::Compiler::new()
//!     .flags("--target vulkan1.2 -DGAIN=2.0f")?
//!     .header("scale.h", "float scale(float x) { return GAIN * x; }")
//!     .compile("k.cl", "#include \"scale.h\"\nkernel void k(global float *x) { *x = scale(*x); }")?;
//!
//! assert_eq!(module.reflection().kernels[0].args[0].name, "x");
//! assert_eq!(module.words()[0], 0x0723_0203);
//! # Ok::<(), aclspv::Error>(())
//! ```
//!
//! Compiles share no state, so any number of threads may run them at once.

#![warn(missing_docs)]

#[allow(missing_docs, reason = "public only through `internal`")]
mod cli;
mod command;
#[allow(missing_docs, reason = "public only through `internal`")]
mod launch;
mod libraries;
mod lsp;
mod opt;
pub mod plugin;
#[allow(missing_docs, reason = "public only through `internal`")]
mod project;
pub mod run;
mod terminal;
mod tools;

pub use aclspv_common::Feature;
pub use aclspv_common::diagnostic::{Location, Note, Report as Diagnostic, Severity, Side};
pub use aclspv_common::reflection;
pub use aclspv_driver::{Compiler, Error, ErrorKind, Module, Result};

use aclspv_driver::{emit, error, flags, output, parallel, session, source};

/// The parts that this package's own tests use. They may change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::cli::test::file::TestFile;
    pub use crate::launch::argument::Given;
    pub use crate::launch::npy;
    pub use crate::project::Recipe;
    pub use aclspv_driver::flags::Flags;
    pub use aclspv_driver::session::{Session, Stage};
    pub use aclspv_driver::source::{Format, Source};
    pub use aclspv_frontend::preprocess::{Disk, Files, Memory};
}
