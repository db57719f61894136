//! What every part of aclspv shares: sources, diagnostics, options and reflection records.

#![forbid(unsafe_code)]

#[warn(missing_docs)]
pub mod diagnostic;
mod image_shape;
pub mod inputs;
pub mod launch;
mod matrix;
pub mod options;
pub mod profile;
mod quirk;
#[warn(missing_docs)]
pub mod reflection;
pub mod source;
mod stack;
pub mod storage_format;
pub mod words;

pub use diagnostic::{Diagnostic, Severity};
pub use options::Options;
pub use profile::{Feature, Profile};
pub use quirk::Quirk;
pub use source::{Loc, Sources};
pub use stack::{deep_thread, with_deep_stack};
/// The standard library's, except in a browser, where that one panics.
pub use web_time::Instant;
