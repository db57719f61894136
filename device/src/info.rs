//! What a device says about itself.

use aclspv_common::Instant;
use aclspv_common::Profile;
use std::time::Duration;

#[derive(Clone, Debug)]
pub struct Info {
    pub name: String,
    pub kind: Kind,
    /// The PCI id of its maker, or 0.
    pub vendor_id: u32,
    /// The profile under which the compiler uses all that the device has, and nothing else.
    pub profile: Profile,
    /// The host reads and writes the device's memory in place.
    pub is_unified: bool,
    pub limits: Limits,
}

/// In the order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Kind {
    /// A GPU with memory of its own.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// A GPU that a virtual machine sees.
    VirtualGpu,
    /// A Vulkan driver that runs on the CPU.
    Cpu,
    /// A Vulkan device that is none of those.
    Other,
    /// aclspv's interpreter.
    Interpreter,
}

/// Sizes of memory are in bytes.
#[derive(Clone, Debug)]
pub struct Limits {
    /// The cores or multiprocessors that run work-groups side by side.
    pub compute_units: u32,
    pub subgroup_size: u32,
    /// A kernel may require any power of two among these.
    pub subgroup_sizes: std::ops::RangeInclusive<u32>,
    pub max_group_invocations: u32,
    pub max_group_size: [u32; 3],
    pub local_memory_size: u64,
    pub memory_size: u64,
    pub max_buffer_size: u64,
    /// This and the next two are the most that one kernel may take.
    pub max_constant_buffers: u32,
    pub max_read_images: u32,
    pub max_written_images: u32,
    /// The texels along one axis of a 1D or 2D image.
    pub max_image_size: u32,
    pub max_image_size_3d: u32,
    pub max_image_layers: u32,
    pub max_buffer_texels: u32,
}

impl std::fmt::Display for Kind {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(match self {
            Kind::DiscreteGpu => "discrete GPU",
            Kind::IntegratedGpu => "integrated GPU",
            Kind::VirtualGpu => "virtual GPU",
            Kind::Cpu => "CPU",
            Kind::Other => "other",
            Kind::Interpreter => "interpreter",
        })
    }
}

/// A spin that has lasted this long lets other threads have the core.
const SELFISH_TIME: Duration = Duration::from_micros(25);

impl Kind {
    /// Asks `is_ready` over and over for a moment, since waking a thread takes longer than a small launch.
    #[doc(hidden)]
    pub fn spin_until(self, is_ready: impl FnMut() -> bool) -> bool {
        self.spin_for(Duration::MAX, is_ready)
    }

    /// The same, for at most this long.
    pub(crate) fn spin_for(self, patience: Duration, mut is_ready: impl FnMut() -> bool) -> bool {
        let useful = match self {
            // They need the host's cores themselves.
            Kind::Cpu | Kind::Interpreter => return false,
            // After this long, the time to wake a thread is about a hundredth of the wait.
            Kind::DiscreteGpu => Duration::from_millis(8),
            // A busy core takes power from a GPU on the same chip.
            _ => Duration::from_micros(500),
        };
        let start = Instant::now();
        while start.elapsed() < patience.min(useful) {
            if is_ready() {
                return true;
            }
            if start.elapsed() < SELFISH_TIME { std::hint::spin_loop() } else { std::thread::yield_now() }
        }
        false
    }
}
