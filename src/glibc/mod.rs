//! What shortens the start of the `aclspv` command on Linux with glibc. It is no part of the library.

#![allow(unsafe_code)]

pub mod heap;
mod linked_in;
mod main_stack;
