//! Running kernels: the library, the `run`, `test` and `devices` commands, and the Vulkan host.

#[path = "../support/mod.rs"]
mod support;

mod files;
mod graphics;
mod kernels;
mod library;
mod manual;
mod opengl;
mod run_command;
mod test_command;
mod vulkan;
