//! Gives a pipeline its arguments: a descriptor for each, the push constants, and the buffers that the compiler added.

use crate::batch::Batch;
use crate::buffer::{self, Placement};
use crate::gpu::Gpu;
use crate::image::{self, LAYOUT};
use crate::layout::{Descriptor, Layout, descriptor};
use crate::overlap::{self, Entry, Group};
use crate::within;
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{Argument, ArgumentKind, Kernel};
use aclspv_device::{Arg, Dispatch, Sampling, Sort, Transfer, View, printf};
use ash::vk::{self, DescriptorType as Type};
use std::sync::Arc;

enum Resource {
    /// With the bytes to bind, which go past its end if it stands for others that overlap it.
    Buffer(View, u64),
    /// An image, a sampler or both, as the descriptor's type has it.
    Image(vk::ImageView, vk::Sampler),
    Texels(vk::BufferView),
}

/// What the stages of one pipeline are given.
#[derive(Default)]
pub struct Bindings<'d> {
    stages: Vec<Entry<'d>>,
    /// The buffers of by-value arguments, of `printf`, and of null pointers.
    added: Vec<(Descriptor, View)>,
    push_constants: Vec<u8>,
    printf_buffers: Vec<View>,
}

/// Refuses arguments that fit their kernel, but not the device.
pub fn check(gpu: &Arc<Gpu>, kernel: &Kernel, dispatch: &Dispatch) -> Result<()> {
    let limits = gpu.limits();
    kernel.args.iter().zip(&dispatch.args).try_for_each(|(parameter, arg)| {
        match (arg, descriptor(parameter).map(|(_, ty)| ty)) {
            (Arg::Buffer(view), ty) => buffer::raw(gpu, view).and_then(|_| match ty {
                Some(Type::STORAGE_BUFFER) => {
                    within("the bytes of a storage buffer", view.size(), limits.max_storage_buffer_range)
                        .map_err(|refusal| refusal.help("compile with --addressing physical"))
                }
                _ if matches!(parameter.kind, ArgumentKind::UniformBuffer { .. }) => {
                    within("the bytes of a uniform buffer", view.size(), limits.max_uniform_buffer_range)
                        .map_err(|refusal| refusal.help("compile with --constant-args storage"))
                }
                _ => Ok(()),
            }),
            (Arg::Image(image, sampling), Some(ty)) => {
                image::check_use(gpu, image, ty, sampling.sampler)?;
                image::check_for_shader(gpu, image.layout, parameter, kernel.stage)
            }
            _ => Ok(()),
        }
    })
}

impl<'d> Bindings<'d> {
    /// Adds one stage, and records the filling of the buffers that it needs besides its arguments.
    pub fn add(&mut self, batch: &mut Batch, kernel: &'d Kernel, dispatch: &'d Dispatch) -> Result<()> {
        let gpu = batch.gpu;
        let blocks = dispatch.value_blocks(kernel, |_, view| buffer::address(gpu, view).unwrap_or(0));
        self.push(blocks.push_constants);
        for (place, bytes) in blocks.uniform_buffers {
            within("the bytes of a uniform buffer", bytes.len() as u64, gpu.limits().max_uniform_buffer_range)?;
            // The host's memory would be slow to read, so they are copied, but never by a wait for the device.
            let block = buffer::allocate(gpu, bytes.len() as u64, Placement::Device)?;
            self.added.push(((place, 0), block.clone()));
            batch.transfer(&Transfer::between(View::holding(&bytes)?, block)?)?;
        }
        if let Some(place) = kernel.printf {
            let calls = buffer::allocate(gpu, printf::BUFFER_SIZE as u64, Placement::Device)?;
            self.added.push(((place, 0), calls.clone()));
            batch.fill(&calls, &[printf::FILLING])?;
            batch.fill(&calls.slice(0, 4)?, &[0])?;
            self.printf_buffers.push(calls);
        }
        // A binding cannot be empty, so a null pointer gets a small buffer.
        for (parameter, arg) in kernel.args.iter().zip(&dispatch.args) {
            let is_empty = matches!(arg, Arg::Null) || matches!(arg, Arg::Buffer(view) if view.size() == 0);
            if let Some((place, _)) = descriptor(parameter).filter(|_| is_empty && is_bound_buffer(parameter)) {
                self.added.push((place, buffer::allocate(gpu, View::GRANULE, Placement::Device)?));
            }
        }
        self.stages.push((kernel, dispatch));
        Ok(())
    }

    /// The stages agree where both have a value, and have zeros where they have none.
    fn push(&mut self, bytes: Vec<u8>) {
        self.push_constants.resize(self.push_constants.len().max(bytes.len()), 0);
        self.push_constants.iter_mut().zip(bytes).for_each(|(shared, byte)| *shared |= byte);
    }

    /// Records the binding of everything. The batch must not be flushed between this and the commands that use it.
    pub fn bind(&self, batch: &mut Batch, layout: &Layout, point: vk::PipelineBindPoint) -> Result<()> {
        let (device, commands) = (batch.gpu.raw(), batch.commands()?);
        if !layout.sets.is_empty() {
            let set_layouts: Vec<_> = layout.sets.iter().map(|set| set.raw).collect();
            let sets = batch.descriptor_sets(&set_layouts, layout.types.len() as u32)?;
            for (place, resource) in self.resources(batch)? {
                write(batch.gpu, &sets, place, layout.types[&place], resource)?;
            }
            // SAFETY: the sets were allocated with the layout's own set layouts.
            unsafe { device.cmd_bind_descriptor_sets(commands, point, layout.handle.raw, 0, &sets, &[]) }
        }
        if !self.push_constants.is_empty() {
            // SAFETY: these bytes are the layout's whole range.
            unsafe { device.cmd_push_constants(commands, layout.handle.raw, layout.stages, 0, &self.push_constants) }
        }
        Ok(())
    }

    fn resources(&self, batch: &mut Batch) -> Result<Vec<(Descriptor, Resource)>> {
        let (mut all, groups) = (Vec::new(), overlap::groups(&self.stages));
        for (parameter, arg) in self.stages.iter().flat_map(|(kernel, dispatch)| kernel.args.iter().zip(&dispatch.args))
        {
            let Some((place, ty)) = descriptor(parameter) else { continue };
            let resource = match (arg, ty) {
                (Arg::Buffer(view), _) if view.size() > 0 && is_bound_buffer(parameter) => {
                    let group = groups.iter().find(|group| group.place() == place.0);
                    Resource::Buffer(view.clone(), group.map_or(view.padded_size(View::GRANULE), Group::range))
                }
                (Arg::Image(image, _), Type::STORAGE_TEXEL_BUFFER | Type::UNIFORM_TEXEL_BUFFER) => {
                    Resource::Texels(batch.texel_view(image)?)
                }
                (&Arg::Image(ref image, sampling), Type::COMBINED_IMAGE_SAMPLER) => {
                    let sampler = batch.sampler(as_used(sampling.normalized(), parameter))?;
                    Resource::Image(batch.texture(image)?.view(), sampler)
                }
                (Arg::Image(image, _), _) => Resource::Image(batch.texture(image)?.view(), vk::Sampler::null()),
                (&Arg::Sampler(sampling), Type::SAMPLER) => {
                    Resource::Image(vk::ImageView::null(), batch.sampler(as_used(sampling, parameter))?)
                }
                _ => continue,
            };
            all.push((place, resource));
        }
        all.extend(
            self.added
                .iter()
                .map(|(place, view)| (*place, Resource::Buffer(view.clone(), view.padded_size(View::GRANULE)))),
        );
        Ok(all)
    }

    /// Ends the commands that use the bindings. Gives the host's copy of each `printf` buffer, filled by a flush.
    pub fn finish(&mut self, batch: &mut Batch) -> Result<Vec<View>> {
        let fetch = |calls: &View| {
            let copy = View::on_host(calls.size())?;
            batch.transfer(&Transfer::between(calls.clone(), copy.clone())?).map(|()| copy)
        };
        self.printf_buffers.iter().map(fetch).collect()
    }

    /// Hands the added buffers to the batch. Commands may name them even if the launch has failed half way.
    pub fn release(self, batch: &mut Batch) {
        if !self.added.is_empty() {
            batch.hold(self.added);
        }
    }
}

/// Whether the argument is a buffer with a descriptor of its own, and not an address among the values.
fn is_bound_buffer(parameter: &Argument) -> bool {
    parameter.sort() == Sort::Buffer && !matches!(parameter.kind, ArgumentKind::PointerUniform { .. })
}

/// Vulkan wants a sampler to compare exactly where the shader's lookups do.
fn as_used(sampling: Sampling, parameter: &Argument) -> Sampling {
    match parameter.compares {
        true => Sampling { compare: Some(sampling.compare.unwrap_or_default()), ..sampling.normalized() },
        false => Sampling { compare: None, ..sampling },
    }
}

fn write(
    gpu: &Arc<Gpu>,
    sets: &[vk::DescriptorSet],
    (place, index): Descriptor,
    ty: Type,
    resource: Resource,
) -> Result<()> {
    let write = vk::WriteDescriptorSet::default().dst_set(sets[place.set as usize]).descriptor_type(ty);
    let write = write.dst_binding(place.binding).dst_array_element(index);
    // SAFETY: the set has this binding, of this type, and the resource was checked for it.
    let update = |write: vk::WriteDescriptorSet| unsafe { gpu.raw().update_descriptor_sets(&[write], &[]) };
    match resource {
        Resource::Buffer(view, size) => {
            let limits = gpu.limits();
            let most = if ty == Type::UNIFORM_BUFFER {
                limits.max_uniform_buffer_range
            } else {
                limits.max_storage_buffer_range
            };
            let range = size.min(most.into());
            let info = vk::DescriptorBufferInfo { buffer: buffer::raw(gpu, &view)?, offset: view.offset(), range };
            update(write.buffer_info(&[info]));
        }
        Resource::Image(image_view, sampler) => {
            update(write.image_info(&[vk::DescriptorImageInfo { image_view, sampler, image_layout: LAYOUT }]));
        }
        Resource::Texels(view) => update(write.texel_buffer_view(&[view])),
    }
    Ok(())
}
