//! The `aclspv-opt` command.

mod catalog;
pub mod command;
mod file_test;
mod reduce;
