//! Takes an input through the compiler, and a launch to a device. The commands and the bindings are built on it.
//! Invariant: nothing here reads a command line, exits, or prints unasked, so it is safe in anybody's process.

mod compiler;
pub mod element;
pub mod emit;
pub mod error;
pub mod exec;
pub mod flags;
mod foreign;
mod launchers;
pub mod libraries;
pub mod output;
pub mod parallel;
pub mod pipeline;
pub mod plugins;
pub mod profile;
pub mod run;
pub mod session;
pub mod source;
pub mod toml_file;
pub mod tooling;

pub use aclspv_common::Feature;
pub use aclspv_common::diagnostic::{Location, Note, Report as Diagnostic, Severity, Side};
pub use aclspv_common::reflection;
pub use compiler::{Compiler, Module};
pub use error::{Error, ErrorKind, Result};
