//! The driver's device, its one queue, and the objects made on it.
//!
//! The device is opened when its first object is made. A driver may raise the GPU's clock for only a few seconds after
//! that, and a program often spends those between choosing a device and using it, on loading its data.
//!
//! Invariant: every object holds the device, so each is destroyed before it, whichever thread lets go last.

use crate::features::Offer;
use crate::{Adapter, attempt, unsupported, within};
use aclspv_common::diagnostic::Result;
use aclspv_device::{Process, code, failure, lock};
use ash::prelude::VkResult;
use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};
use rspirv::spirv::Capability;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

/// Vulkan promises only 4,096 allocations, so resources share blocks. They grow from the first size to the second.
const BLOCK_SIZES: [u64; 2] = [16 << 20, 256 << 20];

type Create<Info, T> = unsafe fn(&ash::Device, &Info, Option<&vk::AllocationCallbacks>) -> VkResult<T>;
type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks>);

pub struct Gpu {
    opened: OnceLock<Result<Opened>>,
    pub offer: Offer,
    pub family_index: u32,
    pub family: vk::QueueFamilyProperties,
    is_lost: AtomicBool,
    /// The process that chose it. A driver's threads do not follow a `fork`.
    process: Process,
    pub adapter: Adapter,
}

struct Opened {
    raw: ash::Device,
    queue: Mutex<vk::Queue>,
    allocator: Mutex<Allocator>,
}

/// A Vulkan object that is destroyed with this value. Commands that use it keep it alive until they have finished.
pub struct Owned<T: Copy> {
    pub raw: T,
    pub gpu: Arc<Gpu>,
    destroy: Destroy<T>,
}

/// A part of a block of the device's memory.
pub struct Memory {
    pub allocation: Allocation,
    gpu: Arc<Gpu>,
}

/// Makes an [`Owned`] object: `make!(gpu, create_image, destroy_image, info)`.
/// The description must be valid for the device, which is what this crate's checks are for.
macro_rules! make {
    ($gpu:expr, $create:ident, $destroy:ident, $info:expr) => {
        $gpu.create(stringify!($create), ash::Device::$create, ash::Device::$destroy, &$info)
    };
}
pub(crate) use make;

impl Opened {
    fn new(Gpu { adapter, offer, family_index, .. }: &Gpu) -> Result<Opened> {
        let raw = offer.open(adapter, *family_index)?;
        let [first, greatest] = BLOCK_SIZES;
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: adapter.instance.raw.clone(),
            device: raw.clone(),
            physical_device: adapter.raw,
            debug_settings: Default::default(),
            buffer_device_address: offer.has(Capability::PhysicalStorageBufferAddresses),
            allocation_sizes: AllocationSizes::new(first, first).with_max_device_memblock_size(greatest),
        });
        let allocator = Mutex::new(allocator.expect("the device is a real one"));
        // SAFETY: the device was just opened, with one queue of this family.
        let queue = Mutex::new(unsafe { raw.get_device_queue(*family_index, 0) });
        Ok(Opened { raw, queue, allocator })
    }
}

impl Gpu {
    pub fn new(adapter: Adapter, draws: bool) -> Result<Arc<Gpu>> {
        let offer = Offer::of(&adapter)?;
        let (family_index, family) =
            compute_only_family(&adapter).filter(|_| !draws).map_or_else(|| adapter.queue_family(), Ok)?;
        let (opened, is_lost, process) = (OnceLock::new(), AtomicBool::new(false), Process::current());
        Ok(Arc::new(Gpu { opened, offer, family_index, family, is_lost, process, adapter }))
    }

    /// Opens the device, if that has not been tried yet.
    pub fn open(&self) -> Result<&ash::Device> {
        self.opened.get_or_init(|| Opened::new(self)).as_ref().map(|opened| &opened.raw).map_err(Clone::clone)
    }

    fn opened(&self) -> &Opened {
        self.opened.get().and_then(|tried| tried.as_ref().ok()).expect("making an object has opened the device")
    }

    /// For a call about an object that was made on the device.
    pub fn raw(&self) -> &ash::Device {
        &self.opened().raw
    }

    pub fn limits(&self) -> &vk::PhysicalDeviceLimits {
        self.adapter.limits()
    }

    /// Refuses a device on which a command would never finish.
    pub fn check_alive(&self) -> Result<()> {
        if self.is_forked() {
            return Err(failure(code::LOST, "the Vulkan device was opened before this process was forked")
                .help("open it after the fork, or start the process without one"));
        } else if self.is_lost.load(Relaxed) {
            return Err(failure(code::LOST, "the Vulkan device was lost in an earlier command").help("open it again"));
        }
        Ok(())
    }

    fn is_forked(&self) -> bool {
        self.process != Process::current()
    }

    pub fn create<Info, T: Copy>(
        self: &Arc<Self>,
        name: &str,
        create: Create<Info, T>,
        destroy: Destroy<T>,
        info: &Info,
    ) -> Result<Owned<T>> {
        // SAFETY: see `make!`.
        let made = unsafe { create(self.open()?, info, None) };
        let raw = made.or_else(|why| attempt(&name.replace('_', " "), Err(why)))?;
        Ok(Owned { raw, gpu: self.clone(), destroy })
    }

    /// Takes the one pipeline that a driver was asked to compile.
    pub fn own_pipeline(
        self: &Arc<Self>,
        made: Result<Vec<vk::Pipeline>, (Vec<vk::Pipeline>, vk::Result)>,
    ) -> Result<Owned<vk::Pipeline>> {
        let pipelines = attempt("compile the module", made.map_err(|(_, why)| why))?;
        Ok(Owned { raw: pipelines[0], gpu: self.clone(), destroy: ash::Device::destroy_pipeline })
    }

    /// `linear` tells a buffer from an image, which some devices keep apart.
    pub fn allocate(
        self: &Arc<Self>,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Memory> {
        within("the bytes of one allocation", requirements.size, self.offer.max_allocation_size)?;
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let wanted = AllocationCreateDesc { name: "", requirements, location, linear, allocation_scheme };
        match lock(&self.opened().allocator).allocate(&wanted) {
            Ok(allocation) => Ok(Memory { allocation, gpu: self.clone() }),
            Err(AllocationError::OutOfMemory) => Err(failure(
                code::OUT_OF_MEMORY,
                format!("the device has no room for {} more bytes", requirements.size),
            )),
            Err(why) => Err(unsupported(format!("the device has no memory for a resource of this kind: {why}"))),
        }
    }

    /// Whether the host can reset queries, which is quicker than a command that does.
    pub fn resets_queries(&self) -> bool {
        self.adapter.version() >= (1, 2)
    }

    /// Ends a buffer that is recording, and starts its commands. The fence also covers all that was submitted before.
    pub fn submit(&self, commands: vk::CommandBuffer, fence: vk::Fence) -> Result<()> {
        let buffers = [commands];
        let work = [vk::SubmitInfo::default().command_buffers(&buffers)];
        // SAFETY: the lock gives this thread the queue, and the buffer and the fence are this thread's.
        self.note_loss(unsafe {
            self.raw()
                .end_command_buffer(commands)
                .and_then(|()| self.raw().queue_submit(*lock(&self.opened().queue), &work, fence))
        })
    }

    /// Other threads may submit meanwhile. On a lost device Vulkan ends every wait in finite time.
    pub fn wait(&self, fence: vk::Fence) -> Result<()> {
        // SAFETY: the fence has been submitted, and is this thread's.
        self.note_loss(unsafe {
            match self.adapter.kind().spin_until(|| self.raw().get_fence_status(fence) == Ok(true)) {
                true => Ok(()),
                false => self.raw().wait_for_fences(&[fence], true, u64::MAX),
            }
        })
    }

    /// For commands that no fence covers, after a failure.
    pub fn wait_until_idle(&self) {
        // SAFETY: the lock gives this thread the queue.
        _ = self.note_loss(unsafe { self.raw().queue_wait_idle(*lock(&self.opened().queue)) });
    }

    fn note_loss(&self, outcome: VkResult<()>) -> Result<()> {
        self.is_lost.fetch_or(outcome == Err(vk::Result::ERROR_DEVICE_LOST), Relaxed);
        attempt("run the commands", outcome)
    }
}

/// A queue that cannot draw starts a launch sooner, and some drivers let a kernel run longer there.
fn compute_only_family(adapter: &Adapter) -> Option<(u32, vk::QueueFamilyProperties)> {
    // SAFETY: a query about a device of this instance.
    let families = unsafe { adapter.instance.raw.get_physical_device_queue_family_properties(adapter.raw) };
    let (compute, graphics) = (vk::QueueFlags::COMPUTE, vk::QueueFlags::GRAPHICS);
    (0..)
        .zip(families)
        .find(|(_, family)| family.queue_flags & (compute | graphics) == compute && family.timestamp_valid_bits > 0)
}

impl Drop for Gpu {
    fn drop(&mut self) {
        match self.opened.take() {
            Some(Ok(Opened { raw, allocator, .. })) if !self.is_forked() => {
                drop(allocator);
                // SAFETY: every other object held the device, so none is left, and the queue is idle.
                unsafe { raw.destroy_device(None) }
            }
            Some(Ok(inherited)) => std::mem::forget(inherited),
            _ => {}
        }
    }
}

impl<T: Copy> Drop for Owned<T> {
    fn drop(&mut self) {
        if !self.gpu.is_forked() {
            // SAFETY: it runs once, and no command that uses the object is still running.
            unsafe { (self.destroy)(self.gpu.raw(), self.raw, None) }
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if !self.gpu.is_forked() {
            _ = lock(&self.gpu.opened().allocator).free(std::mem::take(&mut self.allocation));
        }
    }
}
