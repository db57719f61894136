//! What a Vulkan device says about itself, in the device layer's terms.

use crate::Adapter;
use crate::features::Offer;
use aclspv_common::diagnostic::Result;
use aclspv_device::{Info, Kind, Limits, View};
use ash::vk::{self, PhysicalDeviceType as Type};

/// For a GPU that does not say how many it has. Programs only size their launches by it.
const ASSUMED_COMPUTE_UNITS: u32 = 16;

impl Adapter {
    pub fn kind(&self) -> Kind {
        match self.properties.device_type {
            Type::DISCRETE_GPU => Kind::DiscreteGpu,
            Type::INTEGRATED_GPU => Kind::IntegratedGpu,
            Type::VIRTUAL_GPU => Kind::VirtualGpu,
            Type::CPU => Kind::Cpu,
            _ => Kind::Other,
        }
    }

    pub fn info(&self) -> Result<Info> {
        let (offer, limits, kind) = (Offer::of(self)?, self.limits(), self.kind());
        // SAFETY: a query about a device of this instance.
        let memory = unsafe { self.instance.raw.get_physical_device_memory_properties(self.raw) };
        let heaps = memory.memory_heaps_as_slice().iter();
        let own_heaps = heaps.filter(|heap| heap.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        let memory_size = own_heaps.map(|heap| heap.size).max().unwrap_or(0);
        let max_buffer_size = memory_size.min(offer.max_allocation_size).min(limits.max_storage_buffer_range.into());
        let compute_units = match offer.compute_units {
            0 if kind == Kind::Cpu => std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32),
            0 => ASSUMED_COMPUTE_UNITS,
            units => units,
        };
        let limits = Limits {
            compute_units,
            subgroup_size: offer.subgroup_sizes.usual,
            subgroup_sizes: offer
                .subgroup_sizes
                .choices
                .clone()
                .unwrap_or(offer.subgroup_sizes.usual..=offer.subgroup_sizes.usual),
            max_group_invocations: limits.max_compute_work_group_invocations,
            max_group_size: limits.max_compute_work_group_size,
            local_memory_size: limits.max_compute_shared_memory_size.into(),
            memory_size,
            max_buffer_size: max_buffer_size / View::ALIGNMENT * View::ALIGNMENT,
            max_constant_buffers: limits.max_per_stage_descriptor_uniform_buffers,
            max_read_images: limits.max_per_stage_descriptor_sampled_images,
            max_written_images: limits.max_per_stage_descriptor_storage_images,
            max_image_size: limits.max_image_dimension1_d.min(limits.max_image_dimension2_d),
            max_image_size_3d: limits.max_image_dimension3_d,
            max_image_layers: limits.max_image_array_layers,
            max_buffer_texels: limits.max_texel_buffer_elements,
        };
        let (vendor_id, is_unified) = (self.properties.vendor_id, matches!(kind, Kind::Cpu | Kind::IntegratedGpu));
        Ok(Info { name: self.name(), kind, vendor_id, profile: self.profile()?, is_unified, limits })
    }
}
