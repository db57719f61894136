//! Buffers. They are in the device's own memory, and the host sees them only where that costs the device nothing.

use crate::gpu::{Gpu, Memory, Owned, make};
use crate::{attempt, not_ours, within};
use aclspv_common::diagnostic::Result;
use aclspv_device::View;
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Properties};
use gpu_allocator::MemoryLocation;
use rspirv::spirv::Capability;
use std::sync::Arc;

/// What a [`View`] of this device's memory is known by.
pub struct Buffer {
    handle: Owned<vk::Buffer>,
    _memory: Memory,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Placement {
    /// On the device, filled and read through staging.
    Device,
    /// On the device, and mapped if the host reads that memory as fast as its own.
    Unified,
    /// On the host, for copies to and from the device.
    Staging,
}

pub fn allocate(gpu: &Arc<Gpu>, size: u64, placement: Placement) -> Result<View> {
    within("the bytes of one allocation", size, gpu.offer.max_allocation_size.min(u64::MAX / 2))?;
    let mut usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::VERTEX_BUFFER;
    usage |= Usage::STORAGE_BUFFER | Usage::UNIFORM_BUFFER | Usage::STORAGE_TEXEL_BUFFER | Usage::UNIFORM_TEXEL_BUFFER;
    if gpu.offer.has(Capability::PhysicalStorageBufferAddresses) {
        usage |= Usage::SHADER_DEVICE_ADDRESS;
    }
    let padded = size.max(1).next_multiple_of(View::GRANULE);
    let handle = make!(gpu, create_buffer, destroy_buffer, vk::BufferCreateInfo::default().size(padded).usage(usage))?;
    let location = if placement == Placement::Staging { MemoryLocation::GpuToCpu } else { MemoryLocation::GpuOnly };
    // SAFETY: the buffer is new, and its memory is allocated to its own requirements. The mapping covers all of it,
    // and lasts as long as the memory.
    unsafe {
        let needs = gpu.raw().get_buffer_memory_requirements(handle.raw);
        let memory = gpu.allocate(needs.alignment(needs.alignment.max(View::ALIGNMENT)), location, true)?;
        let allocation = &memory.allocation;
        attempt("bind a buffer", gpu.raw().bind_buffer_memory(handle.raw, allocation.memory(), allocation.offset()))?;
        let is_fast = allocation.memory_properties().contains(Properties::HOST_COHERENT | Properties::HOST_CACHED);
        let is_mapped = placement == Placement::Staging || placement == Placement::Unified && is_fast;
        let mapped = allocation.mapped_ptr().filter(|_| is_mapped).map(std::ptr::NonNull::cast);
        View::new(padded, mapped, Buffer { handle, _memory: memory }).slice(0, size)
    }
}

/// The buffer that `view` is a part of.
pub fn raw(gpu: &Arc<Gpu>, view: &View) -> Result<vk::Buffer> {
    let own = view.owner::<Buffer>().filter(|buffer| Arc::ptr_eq(&buffer.handle.gpu, gpu));
    own.map(|buffer| buffer.handle.raw).ok_or_else(|| not_ours("a buffer"))
}

/// The address of a view's first byte, for a module whose capability for addresses was admitted.
pub fn address(gpu: &Arc<Gpu>, view: &View) -> Result<u64> {
    let info = vk::BufferDeviceAddressInfo::default().buffer(raw(gpu, view)?);
    // SAFETY: on such a device every buffer is made with an address.
    Ok(unsafe { gpu.raw().get_buffer_device_address(&info) } + view.offset())
}
