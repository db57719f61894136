//! Runs kernels, with the interpreter or on a Vulkan device. `aclspv::run` has the overview.

mod backend;
mod buffer;
mod candidate;
mod device;
mod dispatch;
mod draw;
mod launch;
mod outcome;
mod program;
mod sizes;
mod watch;

pub use crate::session::Stage;
pub use aclspv_device::draw::{Blend, Cull};
pub use aclspv_device::{AddressMode, ChannelOrder, ChannelType, Compare, ImageFormat, Kind as DeviceKind, Sampler};
pub use aclspv_interp::{shared_memory, support};
pub use backend::{Backend, Interpreter, Vulkan};
pub use buffer::Buffer;
pub use bytemuck::{Pod, Zeroable};
pub use candidate::Candidate;
pub use device::{Device, DeviceInfo};
pub use dispatch::Dispatch;
pub use draw::Target;
pub use launch::{Image, Launch};
pub use outcome::{Event, Outcome};
pub use program::Program;
pub use watch::Watch;
