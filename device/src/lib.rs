//! The device layer. A [`Device`] owns memory and images, and executes [`Command`]s on them. A [`Queue`] feeds it
//! in order, and gives an [`Event`] for each command. Vulkan and the interpreter both implement it.
//!
//! Invariant: a command is checked when it is made, and keeps alive all that it names. So a device never meets
//! arguments that do not fit their kernel, a copy that leaves its memory, or memory that is gone.

mod background;
pub mod cache;
mod check;
mod command;
mod dispatch;
pub mod draw;
mod event;
mod habit;
mod image;
mod info;
pub mod launch;
mod memory;
mod pages;
mod partial;
pub mod printf;
mod process;
mod queue;
mod sampling;
mod specializer;
mod texel;
mod transfer;
mod values;
mod variants;

pub use aclspv_common::launch::{ImageShape, Sort, refusal};
pub use command::{Action, Command, Report};
pub use dispatch::{Arg, Dispatch, Grid};
pub use event::{Event, Status, Times, now};
pub use image::{Access, Image, ImageLayout, ImageStorage};
pub use info::{Info, Kind, Limits};
pub use memory::View;
pub use pages::prefer_huge_pages;
pub use partial::Within;
pub use process::Process;
pub use queue::{Queue, QueueOptions, Task};
pub use sampling::{Compare, Sampling};
pub use specializer::{Facts, Specializer};
pub use texel::{AddressMode, ChannelOrder, ChannelType, ImageFormat, Sampler};
pub use transfer::{Place, Strided, Transfer};
pub use values::ValueBlocks;
pub use variants::Variants;

use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::Reflection;
use aclspv_common::{Diagnostic, Loc};
use std::any::Any;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The codes of the diagnostics that callers tell apart.
pub mod code {
    /// This machine has no Vulkan device.
    pub const NO_DEVICE: &str = "no-vulkan-device";
    pub const UNKNOWN_DEVICE: &str = "unknown-device";
    /// Something that is right in itself, but that this device cannot do.
    pub const UNSUPPORTED: &str = "device-limit";
    pub const OUT_OF_MEMORY: &str = "out-of-memory";
    /// The device takes no more commands.
    pub const LOST: &str = "device-lost";
    /// The driver failed in another way.
    pub const DRIVER: &str = "vulkan";
    pub const CANCELLED: &str = "cancelled";
    /// A command did not run, because one that it waits for has failed.
    pub const DEPENDENCY_FAILED: &str = "dependency-failed";
}

/// A place where kernels run. Any number of threads and queues may use one at once.
pub trait Device: Send + Sync {
    fn info(&self) -> &Info;

    /// Memory that stays on the device for as long as a view of it lives. Its contents are unspecified.
    fn allocate(&self, size: u64) -> Result<View>;

    /// The same for an image.
    fn create_image(&self, layout: ImageLayout) -> Result<Image>;

    fn supports_image(&self, format: ImageFormat, shape: ImageShape, access: Access) -> bool;

    /// Runs commands in order. It hands `finish` each one's report, in order and as soon as it has it.
    /// With `is_timed` the reports say when the commands ran.
    fn execute(&self, tasks: &[Task], is_timed: bool, finish: &mut dyn FnMut(&Task, Report));
}

/// The kernels of one module, on one device. Each is prepared when it is first run, and then kept.
pub trait Executable: Any + Send + Sync {
    fn reflection(&self) -> &Reflection;

    /// Refuses a dispatch that does not fit its kernel, or the device.
    fn check(&self, dispatch: &Dispatch) -> Result<()>;
}

pub fn failure(code: &'static str, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error(code, Loc::UNKNOWN, message)
}

/// Locks a mutex even if a panic has left it. Nothing here is guarded in a state that a panic could leave half done.
pub fn lock<T: ?Sized>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
