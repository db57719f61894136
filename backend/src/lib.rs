//! SPIR-V out and in: conversion to the `spirv` dialect, the writer and the reader, validation and reflection.

mod binary;
mod convert;
pub mod limits;
mod newer;
mod raise;
mod read;
mod reflect;
mod signs;
mod validate;
mod write;

pub use binary::{Instruction, instructions};
pub use convert::{convert, restore};
pub use newer::in_core_instructions;
pub use raise::{UNRAISED, raise};
pub use read::{has_record, read, read_validated};
pub use reflect::{check_record, reflection};
pub use signs::check_signs;
pub use validate::{disassemble, validate, validate_foreign};
pub use write::write;
