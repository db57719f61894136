//! What a pipeline binds, held against the device's limits. It follows from the records of its entry points alone.

use crate::gpu::{Gpu, Owned, make};
use crate::{unsupported, within};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{Argument, ArgumentKind, Binding, Kernel};
use aclspv_device::ImageShape;
use ash::vk::{self, DescriptorType as Type};
use std::collections::BTreeMap;
use std::sync::Arc;

/// All the stages of a pipeline share one.
pub struct Layout {
    pub handle: Owned<vk::PipelineLayout>,
    pub sets: Vec<Owned<vk::DescriptorSetLayout>>,
    pub stages: vk::ShaderStageFlags,
    pub types: BTreeMap<Descriptor, Type>,
}

/// A binding, and an index into its array of descriptors.
pub type Descriptor = (Binding, u32);

/// The descriptor of an argument. By-value arguments in one uniform buffer share theirs.
pub fn descriptor(argument: &Argument) -> Option<(Descriptor, Type)> {
    use ArgumentKind::*;
    let (set, binding, ty) = match argument.kind {
        StorageBuffer { set, binding } => (set, binding, Type::STORAGE_BUFFER),
        UniformBuffer { set, binding, .. }
        | UniformValue { set, binding, .. }
        | PointerUniform { set, binding, .. } => (set, binding, Type::UNIFORM_BUFFER),
        StorageImage { set, binding, shape: ImageShape::D1Buffer } => (set, binding, Type::STORAGE_TEXEL_BUFFER),
        SampledImage { set, binding, shape: ImageShape::D1Buffer }
        | CombinedImageSampler { set, binding, shape: ImageShape::D1Buffer } => {
            (set, binding, Type::UNIFORM_TEXEL_BUFFER)
        }
        StorageImage { set, binding, .. } => (set, binding, Type::STORAGE_IMAGE),
        SampledImage { set, binding, .. } => (set, binding, Type::SAMPLED_IMAGE),
        CombinedImageSampler { set, binding, .. } => (set, binding, Type::COMBINED_IMAGE_SAMPLER),
        Sampler { set, binding } => (set, binding, Type::SAMPLER),
        _ => return None,
    };
    Some(((Binding { set, binding }, argument.array_index.unwrap_or(0)), ty))
}

impl Layout {
    pub fn new(gpu: &Arc<Gpu>, entries: &[&Kernel], stages: vk::ShaderStageFlags) -> Result<Layout> {
        entries.iter().try_for_each(|entry| check_stores(gpu, entry))?;
        let types = gather(entries);
        let set_count = types.last_key_value().map_or(0, |((place, _), _)| u64::from(place.set) + 1);
        let size = entries.iter().map(|entry| entry.push_constant_size.next_multiple_of(4)).max().unwrap_or(0);
        check_counts(&types, gpu.limits())?;
        within("descriptor sets", set_count, gpu.limits().max_bound_descriptor_sets)?;
        within("bytes of push constants", size, gpu.limits().max_push_constants_size)?;

        let set_layout = |set: u32| {
            // The last element of an array gives its length.
            let mut members = BTreeMap::new();
            for (&(place, index), &ty) in types.iter().filter(|((place, _), _)| place.set == set) {
                let member = vk::DescriptorSetLayoutBinding::default().binding(place.binding).stage_flags(stages);
                members.insert(place, member.descriptor_type(ty).descriptor_count(index + 1));
            }
            let members = Vec::from_iter(members.into_values());
            let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&members);
            make!(gpu, create_descriptor_set_layout, destroy_descriptor_set_layout, info)
        };
        let sets = (0..set_count as u32).map(set_layout).collect::<Result<Vec<_>>>()?;
        let raw_sets: Vec<_> = sets.iter().map(|set| set.raw).collect();
        let range = (size > 0).then_some(vk::PushConstantRange { stage_flags: stages, offset: 0, size });
        let info =
            vk::PipelineLayoutCreateInfo::default().set_layouts(&raw_sets).push_constant_ranges(range.as_slice());
        Ok(Layout { handle: make!(gpu, create_pipeline_layout, destroy_pipeline_layout, info)?, sets, stages, types })
    }
}

/// Where two stages have one binding, their draw has checked that they give it the same thing.
fn gather(entries: &[&Kernel]) -> BTreeMap<Descriptor, Type> {
    let of_arguments = entries.iter().flat_map(|entry| entry.args.iter().filter_map(descriptor));
    let of_printf = entries.iter().filter_map(|entry| Some(((entry.printf?, 0), Type::STORAGE_BUFFER)));
    of_arguments.chain(of_printf).collect()
}

fn check_stores(gpu: &Gpu, entry: &Kernel) -> Result<()> {
    let is_written = |argument: &Argument| {
        matches!(argument.kind, ArgumentKind::StorageBuffer { .. } | ArgumentKind::StorageImage { .. })
            && !argument.read_only
    };
    if !gpu.offer.has_stores_in(entry.stage) && (entry.printf.is_some() || entry.args.iter().any(is_written)) {
        let (name, stage) = (&entry.name, entry.stage);
        return Err(unsupported(format!("'{name}' writes to memory, which the device's {stage:?} stage cannot")));
    }
    Ok(())
}

fn check_counts(types: &BTreeMap<Descriptor, Type>, limits: &vk::PhysicalDeviceLimits) -> Result<()> {
    let count = |counted: &[Type]| types.values().filter(|ty| counted.contains(ty)).count() as u64;
    within("storage buffers", count(&[Type::STORAGE_BUFFER]), limits.max_per_stage_descriptor_storage_buffers)?;
    within("uniform buffers", count(&[Type::UNIFORM_BUFFER]), limits.max_per_stage_descriptor_uniform_buffers)?;
    let samplers = count(&[Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER]);
    within("samplers", samplers, limits.max_per_stage_descriptor_samplers)?;
    let read = count(&[Type::SAMPLED_IMAGE, Type::COMBINED_IMAGE_SAMPLER, Type::UNIFORM_TEXEL_BUFFER]);
    within("read-only images", read, limits.max_per_stage_descriptor_sampled_images)?;
    let written = count(&[Type::STORAGE_IMAGE, Type::STORAGE_TEXEL_BUFFER]);
    within("writable images", written, limits.max_per_stage_descriptor_storage_images)?;
    within("bound arguments", types.len() as u64, limits.max_per_stage_resources)
}
