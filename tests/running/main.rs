//! Running kernels: the library, the `run`, `test` and `devices` commands, and the Vulkan host.

#[path = "../support/mod.rs"]
mod support;

mod devices;
mod drivers;
mod files;
mod graphics;
mod kernels;
mod library;
mod manual;
mod opengl;
mod queues;
mod run_command;
mod scene;
mod specialising;
mod sub_groups;
mod test_command;
mod textures;
mod vulkan;
