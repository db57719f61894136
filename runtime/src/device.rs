//! An open device, with its one queue. It may be shared among threads: each run has objects of its own.

use crate::features::Offer;
use crate::{Adapter, attempt};
use aclspv_common::diagnostic::Result;
use ash::vk;
use std::sync::{Mutex, PoisonError};

pub struct Device {
    pub(crate) raw: ash::Device,
    pub(crate) offer: Offer,
    pub(crate) memory: vk::PhysicalDeviceMemoryProperties,
    pub(crate) family_index: u32,
    pub(crate) family: vk::QueueFamilyProperties,
    /// Lets the driver skip its compiler when a kernel is run again.
    pub(crate) pipeline_cache: vk::PipelineCache,
    queue: Mutex<vk::Queue>,
    pub adapter: Adapter,
}

impl Device {
    /// Opens the device that [`Adapter::choose`] gives.
    pub fn open(wanted: Option<&str>) -> Result<Device> {
        let adapter = Adapter::choose(wanted)?;
        let offer = Offer::of(&adapter)?;
        let (family_index, family) = adapter.queue_family()?;
        let raw = offer.open(&adapter, family_index)?;
        // SAFETY: the device was just opened, with one queue of this family. A null cache is allowed, and means none.
        let (memory, queue, pipeline_cache) = unsafe {
            (
                adapter.instance.raw.get_physical_device_memory_properties(adapter.raw),
                Mutex::new(raw.get_device_queue(family_index, 0)),
                raw.create_pipeline_cache(&Default::default(), None).unwrap_or_default(),
            )
        };
        Ok(Device { raw, offer, memory, family_index, family, pipeline_cache, queue, adapter })
    }

    pub(crate) fn limits(&self) -> &vk::PhysicalDeviceLimits {
        self.adapter.limits()
    }

    /// Runs recorded commands, and waits for their end.
    pub(crate) fn submit(&self, commands: vk::CommandBuffer) -> Result<()> {
        let queue = self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        let commands = [commands];
        let work = [vk::SubmitInfo::default().command_buffers(&commands)];
        // SAFETY: the lock gives this thread the queue, and the wait ends all use of the commands' objects.
        attempt("run the commands", unsafe {
            self.raw.queue_submit(*queue, &work, vk::Fence::null()).and_then(|()| self.raw.queue_wait_idle(*queue))
        })
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every other object borrowed the device, so none is left, and the queue is idle.
        unsafe {
            self.raw.destroy_pipeline_cache(self.pipeline_cache, None);
            self.raw.destroy_device(None);
        }
    }
}
