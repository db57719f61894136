//! The Vulkan host: runs a module's entry points as its reflection record says.
//! Invariant: whatever the device cannot do is refused here, with the reason, before the driver sees it.

#![allow(unsafe_code, reason = "this crate is the boundary with Vulkan")]

mod adapter;
mod bindings;
mod buffer;
mod compute;
mod descriptors;
mod device;
mod draw;
mod features;
mod image;
mod objects;
mod shader;

pub use adapter::Adapter;
pub use device::Device;
pub use draw::Draw;

use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use ash::prelude::VkResult;

/// The code of the diagnostic that says that this machine has no Vulkan device.
pub const NO_DEVICE: &str = "no-vulkan-device";

/// Something that is right in itself, but that this device cannot do.
fn unsupported(message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("device-limit", Loc::UNKNOWN, message)
}

/// Refuses an `amount` of `what` that passes the device's `limit`.
fn within(what: &str, amount: impl Into<u64>, limit: impl Into<u64>) -> Result<()> {
    let (amount, limit) = (amount.into(), limit.into());
    if amount <= limit {
        Ok(())
    } else {
        Err(unsupported(format!("{what}: {amount} is past the device's limit of {limit}")))
    }
}

/// Names the step at which the driver failed.
fn attempt<T>(step: &str, result: VkResult<T>) -> Result<T> {
    result.map_err(|why| Diagnostic::error("vulkan", Loc::UNKNOWN, format!("Vulkan could not {step}: {why} ({why:?})")))
}
