//! The OpenCL C front end.

#![forbid(unsafe_code)]

pub mod builtins;
pub mod preprocess;
pub mod types;
