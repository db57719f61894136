//! The tools that watch a pipeline, and `aclspv-opt`.
//! Invariant: a tool that was not asked for costs nothing.

mod catalog;
pub mod command;
mod dumps;
mod file_test;
mod graph;
pub mod logging;
mod page;
pub mod plugins;
mod printing;
mod reduce;
mod reproducer;
mod running;
mod timing;
mod verifying;

pub use dumps::Dumps;

use aclspv_driver::tooling::{Tool, as_fault};
use std::io::Write;

/// Writes to standard error, which may be gone.
fn report(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}
