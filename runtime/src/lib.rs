//! The Vulkan device: runs a module's entry points as its reflection record says.
//! Invariant: whatever the device cannot do is refused here, with the reason, before the driver sees it.

#![allow(unsafe_code, reason = "this crate is the boundary with Vulkan")]

mod adaptation;
mod adapter;
mod batch;
mod bindings;
mod buffer;
mod compute;
mod device;
mod draw;
mod features;
mod gpu;
mod image;
mod info;
mod kit;
mod layout;
mod module;
mod overlap;
mod quirks;
mod special;
mod stream;
mod subgroups;
mod transfer;

pub use adapter::{Adapter, DEVICE_VARIABLE};
pub use device::Vulkan;
pub use module::Module;

use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_device::{code, failure};
use ash::prelude::VkResult;
use ash::vk;

/// Something that is right in itself, but that this device cannot do.
fn unsupported(message: impl Into<String>) -> Diagnostic {
    failure(code::UNSUPPORTED, message)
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
    result.map_err(|why| {
        let code = match why {
            vk::Result::ERROR_DEVICE_LOST => code::LOST,
            vk::Result::ERROR_OUT_OF_DEVICE_MEMORY | vk::Result::ERROR_OUT_OF_HOST_MEMORY => code::OUT_OF_MEMORY,
            _ => code::DRIVER,
        };
        failure(code, format!("Vulkan could not {step}: {why} ({why:?})"))
    })
}

fn not_ours(what: &str) -> Diagnostic {
    aclspv_device::refusal(format!("{what} belongs to another device"))
}
