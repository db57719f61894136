//! A launch as people describe it: sizes and arguments as text, and data in raw files, NumPy arrays and pictures.

pub mod argument;
pub mod array;
pub mod image;
pub mod npy;
pub mod options;
pub mod picture;
pub mod random;
pub mod structs;

pub use aclspv_driver::element;
pub use options::LaunchArgs;

use crate::Error;
use aclspv_common::launch::refusal;
use std::path::Path;

/// A file's extension in lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn refused(message: impl Into<String>) -> Error {
    Error::placeless(refusal(message))
}
