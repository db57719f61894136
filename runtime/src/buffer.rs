//! Buffers in the device's own memory, each filled and read through a twin that the host can map.
//! Every kind of device takes this one path, so tests on a CPU driver cover what a discrete GPU runs.

use crate::attempt;
use crate::objects::{Objects, make};
use aclspv_common::diagnostic::Result;
use ash::vk::{self, BufferUsageFlags as Usage, MemoryPropertyFlags as Memory};

/// Shaders may read a buffer as 16-byte vectors, so its size is rounded up to them.
const WIDEST_VIEW: usize = 16;

pub const ON_DEVICE: [Memory; 2] = [Memory::DEVICE_LOCAL, Memory::empty()];

/// A buffer that the host can read and write.
#[derive(Clone, Copy)]
pub struct Staging {
    pub raw: vk::Buffer,
    pub size: u64,
    mapped: *mut u8,
}

#[derive(Clone, Copy)]
pub struct Buffer {
    pub raw: vk::Buffer,
    pub staging: Staging,
}

impl Staging {
    pub fn new(objects: &mut Objects, bytes: &[u8]) -> Result<Staging> {
        let size = bytes.len().max(1).next_multiple_of(WIDEST_VIEW);
        let mappable = Memory::HOST_VISIBLE | Memory::HOST_COHERENT;
        let (raw, memory) = allocate(objects, size as u64, Usage::empty(), [mappable | Memory::HOST_CACHED, mappable])?;
        // SAFETY: the memory is mappable, new, and at least `size` bytes long.
        let mapped = unsafe {
            let mapped = objects.device.raw.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default());
            let mapped = attempt("map memory", mapped)?.cast::<u8>();
            mapped.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            mapped.add(bytes.len()).write_bytes(0, size - bytes.len());
            mapped
        };
        Ok(Staging { raw, size: size as u64, mapped })
    }

    /// The contents, once the commands of the run that made the buffer have finished.
    pub fn bytes<'o>(&self, _run: &'o Objects) -> &'o [u8] {
        // SAFETY: all of it was initialised, and it stays mapped while the run is borrowed.
        unsafe { std::slice::from_raw_parts(self.mapped, self.size as usize) }
    }
}

impl Buffer {
    /// Makes a buffer, and records the upload of `bytes` to it.
    pub fn new(objects: &mut Objects, bytes: &[u8], usage: Usage) -> Result<Buffer> {
        let staging = Staging::new(objects, bytes)?;
        let (raw, _) = allocate(objects, staging.size, usage, ON_DEVICE)?;
        copy(objects, staging.raw, raw, staging.size);
        Ok(Buffer { raw, staging })
    }

    /// Records the copy back to the staging buffer.
    pub fn download(&self, objects: &Objects) {
        copy(objects, self.raw, self.staging.raw, self.staging.size);
    }

    /// The address of a buffer that was made with `SHADER_DEVICE_ADDRESS`.
    pub fn address(&self, objects: &Objects) -> u64 {
        // SAFETY: that usage is only asked for when the module's capability for it was admitted.
        unsafe {
            objects.device.raw.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(self.raw))
        }
    }
}

fn allocate(
    objects: &mut Objects,
    size: u64,
    usage: Usage,
    sorts: [Memory; 2],
) -> Result<(vk::Buffer, vk::DeviceMemory)> {
    let device = &objects.device.raw;
    let info = vk::BufferCreateInfo::default().size(size).usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
    let buffer = make!(objects, create_buffer, destroy_buffer, info)?;
    let is_addressed = usage.contains(Usage::SHADER_DEVICE_ADDRESS);
    let flags = if is_addressed { vk::MemoryAllocateFlags::DEVICE_ADDRESS } else { Default::default() };
    // SAFETY: the buffer is new, and its memory is allocated to its own requirements.
    unsafe {
        let memory = objects.allocate(device.get_buffer_memory_requirements(buffer), sorts, flags)?;
        attempt("bind a buffer", device.bind_buffer_memory(buffer, memory, 0))?;
        Ok((buffer, memory))
    }
}

fn copy(objects: &Objects, from: vk::Buffer, to: vk::Buffer, size: u64) {
    // SAFETY: both buffers are this run's, and `size` bytes long.
    unsafe { objects.device.raw.cmd_copy_buffer(objects.commands, from, to, &[vk::BufferCopy::default().size(size)]) }
}
