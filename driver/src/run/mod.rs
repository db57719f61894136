//! Runs kernels, with the interpreter or on a Vulkan device. `aclspv::run` has the overview.

mod backend;
mod launch;
mod program;

pub use crate::session::Stage;
pub use aclspv_common::launch::{AddressMode, ChannelOrder, ChannelType, ImageFormat, Sampler};
pub use aclspv_interp::support;
pub use backend::{Backend, Interpreter, Vulkan};
pub use bytemuck::{Pod, Zeroable};
pub use launch::{Image, Launch};
pub use program::{Outcome, Program, Watch};
