//! Running kernels: the library, the `run`, `test` and `devices` commands, and the Vulkan host.

#[path = "../support/mod.rs"]
mod support;

mod kernels;
