//! The OpenCL C front end.

#![forbid(unsafe_code)]

pub mod preprocess;
pub mod types;
