//! SPIR-V out and in: conversion to the `spirv` dialect, the writer and the reader, validation and reflection.

mod binary;
mod convert;
pub mod limits;
mod read;
mod reflect;
mod signs;
mod validate;
mod write;

pub use binary::{Instruction, instructions};
pub use convert::convert;
pub use read::{read, read_validated};
pub use reflect::{check_record, reflection};
pub use signs::check_signs;
pub use validate::{disassemble, validate, validate_foreign};
pub use write::write;
