//! Runs kernels with the interpreter or on a Vulkan device.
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
//! A [`Device`] keeps its buffers between launches, and does not make the caller wait for one.
//!
//! ```
//! use aclspv::run::{Device, Dispatch};
//!
//! let source = "kernel void scale(global float *x, float by) { x[get_global_id(0)] *= by; }";
//! let device = Device::open("interp")?; // or `Device::best()?`
//! let program = device.compile(&aclspv::Compiler::new(), "scale.cl", source)?;
//!
//! let x = device.buffer(&[1.0f32, 2.0, 3.0])?;
//! for _ in 0..3 {
//!     device.submit(&program, Dispatch::new("scale", [3]).buffer(&x).value(&2.0f32))?;
//! }
//! assert_eq!(x.read()?, [8.0, 16.0, 24.0]);
//! # Ok::<(), aclspv::Error>(())
//! ```
//!
//! A launch that does not fit its kernel, or the device, is an error before anything runs.
//! Backends, devices, buffers and programs may be shared among threads.
//!
//! A stray access in a kernel cannot leave its buffers on the interpreter. A Vulkan driver that runs on the CPU checks
//! bounds too, but not under `--addressing physical`: there a stray pointer can overwrite this process's memory.

pub use aclspv_driver::run::{
    AddressMode, Backend, Blend, Buffer, ChannelOrder, ChannelType, Compare, Cull, Device, DeviceInfo, DeviceKind,
    Dispatch, Event, Image, ImageFormat, Interpreter, Launch, Outcome, Pod, Program, Sampler, Stage, Target, Vulkan,
    Zeroable, support,
};
