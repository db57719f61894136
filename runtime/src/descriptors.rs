//! Gathers what a pipeline binds, holds it against the device's limits, and makes its layout and descriptor sets.

use crate::buffer::Buffer;
use crate::objects::{Objects, make};
use crate::{attempt, within};
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::refusal;
use aclspv_common::reflection::Binding;
use ash::vk::{self, DescriptorType as Type};
use std::collections::BTreeMap;

#[derive(Clone, Copy)]
pub enum Resource {
    Buffer(Buffer),
    /// An image, a sampler or both, as the descriptor's type has it.
    Image(vk::ImageView, vk::Sampler),
    Texels(vk::BufferView),
}

/// The bindings and push constants of a pipeline, which all of its stages share.
#[derive(Default)]
pub struct Descriptors {
    bound: BTreeMap<Binding, (Type, Resource)>,
    push_constants: Vec<u8>,
}

impl Descriptors {
    pub fn add(&mut self, place: Binding, ty: Type, resource: Resource) -> Result<()> {
        match self.bound.insert(place, (ty, resource)) {
            None => Ok(()),
            Some(_) => Err(refusal(format!("two arguments have binding {} of set {}", place.binding, place.set))
                .help("give each stage's arguments a descriptor set of their own, with aclspv_set")),
        }
    }

    /// Adds one stage's push constants. Every stage's begin at offset 0, so they must agree where they overlap.
    pub fn push(&mut self, bytes: Vec<u8>) -> Result<()> {
        if self.push_constants.iter().zip(&bytes).any(|(earlier, later)| earlier != later) {
            return Err(refusal("the stages share their push constants, but their by-value arguments differ")
                .help("begin both with the same by-value arguments, or pass one stage's in a __constant buffer"));
        }
        if bytes.len() > self.push_constants.len() {
            self.push_constants = bytes;
        }
        Ok(())
    }

    fn check(&self, limits: &vk::PhysicalDeviceLimits) -> Result<()> {
        let count = |types: &[Type]| self.bound.values().filter(|(ty, _)| types.contains(ty)).count() as u64;
        within("storage buffers", count(&[Type::STORAGE_BUFFER]), limits.max_per_stage_descriptor_storage_buffers)?;
        within("uniform buffers", count(&[Type::UNIFORM_BUFFER]), limits.max_per_stage_descriptor_uniform_buffers)?;
        within(
            "samplers",
            count(&[Type::SAMPLER, Type::COMBINED_IMAGE_SAMPLER]),
            limits.max_per_stage_descriptor_samplers,
        )?;
        let read = count(&[Type::SAMPLED_IMAGE, Type::COMBINED_IMAGE_SAMPLER, Type::UNIFORM_TEXEL_BUFFER]);
        within("read-only images", read, limits.max_per_stage_descriptor_sampled_images)?;
        let written = count(&[Type::STORAGE_IMAGE, Type::STORAGE_TEXEL_BUFFER]);
        within("writable images", written, limits.max_per_stage_descriptor_storage_images)?;
        within("bound arguments", self.bound.len() as u64, limits.max_per_stage_resources)?;
        within("descriptor sets", self.set_count(), limits.max_bound_descriptor_sets)?;
        within("bytes of push constants", self.push_constants.len() as u64, limits.max_push_constants_size)?;
        self.bound.values().try_for_each(|bound| match bound {
            (Type::UNIFORM_BUFFER, Resource::Buffer(buffer)) => {
                within("the bytes of a uniform buffer", buffer.staging.size, limits.max_uniform_buffer_range)
                    .map_err(|refusal| refusal.help("compile with --constant-args storage"))
            }
            (_, Resource::Buffer(buffer)) => {
                within("the bytes of a storage buffer", buffer.staging.size, limits.max_storage_buffer_range)
                    .map_err(|refusal| refusal.help("compile with --addressing physical"))
            }
            _ => Ok(()),
        })
    }

    fn set_count(&self) -> u64 {
        self.bound.last_key_value().map_or(0, |(place, _)| u64::from(place.set) + 1)
    }

    /// Makes the layout for pipelines of these `stages`, and records the binding of everything.
    pub fn bind(
        &self,
        objects: &mut Objects,
        point: vk::PipelineBindPoint,
        stages: vk::ShaderStageFlags,
    ) -> Result<vk::PipelineLayout> {
        self.check(objects.device.limits())?;
        let set_layouts = (0..self.set_count() as u32).map(|set| self.set_layout(objects, set, stages));
        let set_layouts = set_layouts.collect::<Result<Vec<_>>>()?;
        let size = self.push_constants.len() as u32;
        let range = (size > 0).then_some(vk::PushConstantRange { stage_flags: stages, offset: 0, size });
        let info =
            vk::PipelineLayoutCreateInfo::default().set_layouts(&set_layouts).push_constant_ranges(range.as_slice());
        let layout = make!(objects, create_pipeline_layout, destroy_pipeline_layout, info)?;
        let (device, commands) = (&objects.device.raw, objects.commands);
        if !set_layouts.is_empty() {
            let sets = self.write_sets(objects, &set_layouts)?;
            // SAFETY: the sets were allocated with the layout's own set layouts.
            unsafe { device.cmd_bind_descriptor_sets(commands, point, layout, 0, &sets, &[]) }
        }
        if size > 0 {
            // SAFETY: these bytes are the layout's whole range.
            unsafe { device.cmd_push_constants(commands, layout, stages, 0, &self.push_constants) }
        }
        Ok(layout)
    }

    fn set_layout(
        &self,
        objects: &mut Objects,
        set: u32,
        stages: vk::ShaderStageFlags,
    ) -> Result<vk::DescriptorSetLayout> {
        let common = vk::DescriptorSetLayoutBinding::default().descriptor_count(1).stage_flags(stages);
        let members = self.bound.iter().filter(|(place, _)| place.set == set);
        let members: Vec<_> =
            members.map(|(place, &(ty, _))| common.binding(place.binding).descriptor_type(ty)).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&members);
        make!(objects, create_descriptor_set_layout, destroy_descriptor_set_layout, info)
    }

    fn write_sets(&self, objects: &mut Objects, layouts: &[vk::DescriptorSetLayout]) -> Result<Vec<vk::DescriptorSet>> {
        let device = &objects.device.raw;
        let sizes: Vec<_> =
            self.bound.values().map(|&(ty, _)| vk::DescriptorPoolSize { ty, descriptor_count: 1 }).collect();
        let info = vk::DescriptorPoolCreateInfo::default().max_sets(layouts.len() as u32).pool_sizes(&sizes);
        let pool = make!(objects, create_descriptor_pool, destroy_descriptor_pool, info)?;
        let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(layouts);
        // SAFETY: the pool has room for exactly these sets.
        let sets = attempt("allocate descriptor sets", unsafe { device.allocate_descriptor_sets(&info) })?;
        for (place, &(ty, resource)) in &self.bound {
            let write = vk::WriteDescriptorSet::default().dst_set(sets[place.set as usize]).dst_binding(place.binding);
            // SAFETY: the set has this binding, of this type, and the resource was made for it.
            let update = |write: vk::WriteDescriptorSet| unsafe {
                device.update_descriptor_sets(&[write.descriptor_type(ty)], &[])
            };
            let image = vk::DescriptorImageInfo::default().image_layout(vk::ImageLayout::GENERAL);
            let whole = vk::DescriptorBufferInfo::default().range(vk::WHOLE_SIZE);
            match resource {
                Resource::Buffer(buffer) => update(write.buffer_info(&[whole.buffer(buffer.raw)])),
                Resource::Image(view, sampler) => update(write.image_info(&[image.image_view(view).sampler(sampler)])),
                Resource::Texels(view) => update(write.texel_buffer_view(&[view])),
            }
        }
        Ok(sets)
    }
}
