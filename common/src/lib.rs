//! What every part of aclspv shares: sources, diagnostics, options, reflection records and launches.

#![forbid(unsafe_code)]

pub mod diagnostic;
pub mod launch;
pub mod options;
pub mod profile;
pub mod reflection;
pub mod source;

pub use diagnostic::{Diagnostic, Severity};
pub use options::Options;
pub use profile::{Feature, Profile};
pub use source::{Loc, Sources};
