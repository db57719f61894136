//! The Vulkan objects of one run, and its command buffer.
//! Invariant: an object lives until the run is dropped, on every path, so a handle needs no owner of its own.

use crate::{Device, attempt, unsupported, within};
use aclspv_common::diagnostic::Result;
use ash::prelude::VkResult;
use ash::vk;

type Create<Info, T> = unsafe fn(&ash::Device, &Info, Option<&vk::AllocationCallbacks>) -> VkResult<T>;
type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);

pub struct Objects<'d> {
    pub device: &'d Device,
    /// Open for recording until [`Self::finish`].
    pub commands: vk::CommandBuffer,
    destructors: Vec<Box<dyn FnOnce() + 'd>>,
}

/// Makes a Vulkan object that the run owns: `make!(objects, create_image, destroy_image, info)`.
/// The description must be valid for the device, which is what this crate's checks are for.
macro_rules! make {
    ($objects:expr, $create:ident, $destroy:ident, $info:expr) => {
        $objects.create(stringify!($create), ash::Device::$create, ash::Device::$destroy, &$info)
    };
}
pub(crate) use make;

impl<'d> Objects<'d> {
    pub fn new(device: &'d Device) -> Result<Self> {
        let mut objects = Objects { device, commands: vk::CommandBuffer::null(), destructors: Vec::new() };
        let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.family_index);
        let pool = make!(objects, create_command_pool, destroy_command_pool, info)?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        // SAFETY: the pool is this run's alone, and frees the buffer with itself.
        unsafe {
            objects.commands = attempt("allocate commands", device.raw.allocate_command_buffers(&info))?[0];
            attempt("begin commands", device.raw.begin_command_buffer(objects.commands, &Default::default()))?;
        }
        Ok(objects)
    }

    pub fn create<Info, T: Copy + 'd>(
        &mut self,
        name: &str,
        create: Create<Info, T>,
        destroy: Destroy<T>,
        info: &Info,
    ) -> Result<T> {
        // SAFETY: see `make!`.
        let handle = attempt(&name.replace('_', " "), unsafe { create(&self.device.raw, info, None) })?;
        Ok(self.own(handle, destroy))
    }

    pub fn own<T: Copy + 'd>(&mut self, handle: T, destroy: Destroy<T>) -> T {
        let device = self.device;
        // SAFETY: it runs once, after the commands have ended, and after all that was made from the handle is gone.
        self.destructors.push(Box::new(move || unsafe { destroy(&device.raw, handle, None) }));
        handle
    }

    /// Takes the one pipeline that a driver was asked to compile.
    pub fn own_pipeline(
        &mut self,
        made: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
    ) -> Result<vk::Pipeline> {
        let pipelines = attempt("compile the module", made.map_err(|(_, why)| why))?;
        Ok(self.own(pipelines[0], ash::Device::destroy_pipeline))
    }

    /// Memory of the first of the `wanted` sorts that can hold the resource.
    pub fn allocate(
        &mut self,
        needs: vk::MemoryRequirements,
        wanted: [vk::MemoryPropertyFlags; 2],
        flags: vk::MemoryAllocateFlags,
    ) -> Result<vk::DeviceMemory> {
        within("the bytes of one allocation", needs.size, self.device.offer.max_allocation_size)?;
        let types = self.device.memory.memory_types_as_slice();
        let fits =
            |index: usize, sort| needs.memory_type_bits >> index & 1 != 0 && types[index].property_flags.contains(sort);
        let index = wanted.into_iter().find_map(|sort| (0..types.len()).find(|&index| fits(index, sort)));
        let index = index.ok_or_else(|| unsupported("the device has no memory for a resource of this kind"))?;
        let mut flags = vk::MemoryAllocateFlagsInfo::default().flags(flags);
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index as u32);
        make!(self, allocate_memory, free_memory, info.push_next(&mut flags))
    }

    /// Makes all later commands, and the host, see the work of all earlier ones.
    pub fn barrier(&self, transitions: &[vk::ImageMemoryBarrier]) {
        use vk::{AccessFlags as Access, PipelineStageFlags as Stages};
        let memory = vk::MemoryBarrier::default()
            .src_access_mask(Access::MEMORY_WRITE)
            .dst_access_mask(Access::MEMORY_READ | Access::MEMORY_WRITE);
        let (before, after) = (Stages::ALL_COMMANDS, Stages::ALL_COMMANDS | Stages::HOST);
        // SAFETY: the buffer is recording, and the images are this run's.
        unsafe {
            self.device.raw.cmd_pipeline_barrier(
                self.commands,
                before,
                after,
                Default::default(),
                &[memory],
                &[],
                transitions,
            );
        }
    }

    /// Runs what was recorded, and waits for it.
    pub fn finish(&self) -> Result<()> {
        self.barrier(&[]);
        // SAFETY: the buffer is recording.
        attempt("end commands", unsafe { self.device.raw.end_command_buffer(self.commands) })?;
        self.device.submit(self.commands)
    }
}

impl Drop for Objects<'_> {
    fn drop(&mut self) {
        self.destructors.drain(..).rev().for_each(|destroy| destroy());
    }
}
