//! Runs kernels on slices, with the interpreter or on a Vulkan device.
//!
//! ```
//! use aclspv::run::{Backend, Interpreter, Launch};
//!
//! let source = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }";
//! let backend = Backend::from(Interpreter::new().check(true)); // or `Backend::vulkan()?`
//! let program = backend.compile(&aclspv::Compiler::new(), "scale.cl", source)?;
//!
//! let mut x = [1.0f32, 2.0, 3.0];
//! program.run(Launch::new("scale", [3]).buffer(&mut x).value(&2.0f32))?;
//! assert_eq!(x, [2.0, 4.0, 6.0]);
//! # Ok::<(), aclspv::Error>(())
//! ```
//!
//! A launch that does not fit its kernel, or the device, is an error before anything runs.
//! Backends and programs may be shared among threads.

pub use aclspv_driver::run::{
    AddressMode, Backend, ChannelOrder, ChannelType, Image, ImageFormat, Interpreter, Launch, Outcome, Pod, Program,
    Sampler, Stage, Vulkan, Zeroable, support,
};
