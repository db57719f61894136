//! Gives an entry point its arguments: makes and uploads each one's resource, and reads the changed ones back.

use crate::buffer::{Buffer, Staging};
use crate::descriptors::{Descriptors, Resource};
use crate::image::{self, Image};
use crate::objects::Objects;
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::{self, Arg, ImageShape, Launch, Sort, printf};
use aclspv_common::reflection::{ArgumentKind, Binding, Kernel};
use ash::vk::{self, BufferUsageFlags as Usage, DescriptorType as Type};
use std::collections::BTreeMap;

/// What holds an argument's bytes on the device.
#[derive(Clone, Copy)]
enum Held {
    Buffer(Buffer),
    Image(Image),
}

/// The resources of one launch.
pub struct Bindings<'k> {
    kernel: &'k Kernel,
    /// By argument.
    held: Vec<Option<Held>>,
    printf: Option<Buffer>,
}

impl<'k> Bindings<'k> {
    /// Records the uploads of a checked launch, and adds what its entry point binds to `descriptors`.
    pub fn new(
        objects: &mut Objects,
        kernel: &'k Kernel,
        launch: &Launch,
        descriptors: &mut Descriptors,
    ) -> Result<Self> {
        let mut bindings = Bindings { kernel, held: upload_buffers(objects, kernel, launch)?, printf: None };
        for index in 0..kernel.args.len() {
            if let Some((place, ty, resource)) = bindings.resource(objects, launch, index)? {
                descriptors.add(place, ty, resource)?;
            }
        }
        let blocks = launch.value_blocks(kernel, |index| bindings.buffer(index).address(objects));
        descriptors.push(blocks.push_constants)?;
        for (place, bytes) in blocks.uniform_buffers {
            let buffer = Buffer::new(objects, &bytes, Usage::UNIFORM_BUFFER)?;
            descriptors.add(place, Type::UNIFORM_BUFFER, Resource::Buffer(buffer))?;
        }
        if let Some(place) = kernel.printf {
            let buffer = *bindings.printf.insert(Buffer::new(objects, &printf::empty_buffer(), Usage::STORAGE_BUFFER)?);
            descriptors.add(place, Type::STORAGE_BUFFER, Resource::Buffer(buffer))?;
        }
        Ok(bindings)
    }

    fn buffer(&self, index: usize) -> Buffer {
        let Some(Held::Buffer(buffer)) = self.held[index] else { unreachable!("checked to hold a buffer") };
        buffer
    }

    /// The descriptor of argument `index`, if it has one.
    fn resource(
        &mut self,
        objects: &mut Objects,
        launch: &Launch,
        index: usize,
    ) -> Result<Option<(Binding, Type, Resource)>> {
        let buffer = || Resource::Buffer(self.buffer(launch.holder(index)));
        let (set, binding, (ty, resource)) = match (&self.kernel.args[index].kind, &launch.args[index]) {
            (&ArgumentKind::StorageBuffer { set, binding }, _) => (set, binding, (Type::STORAGE_BUFFER, buffer())),
            (&ArgumentKind::UniformBuffer { set, binding, .. }, _) => (set, binding, (Type::UNIFORM_BUFFER, buffer())),
            (&ArgumentKind::SampledImage { set, binding, shape }, Arg::Image(given)) => {
                (set, binding, self.image(objects, index, given, shape, false)?)
            }
            (&ArgumentKind::StorageImage { set, binding, shape }, Arg::Image(given)) => {
                (set, binding, self.image(objects, index, given, shape, true)?)
            }
            (&ArgumentKind::CombinedImageSampler { set, binding, shape }, Arg::Image(given)) => {
                let resource = match self.image(objects, index, given, shape, false)? {
                    (_, Resource::Image(view, _)) => {
                        (Type::COMBINED_IMAGE_SAMPLER, Resource::Image(view, image::sampler_for(objects, given)?))
                    }
                    texels => texels,
                };
                (set, binding, resource)
            }
            (&ArgumentKind::Sampler { set, binding }, &Arg::Sampler(given)) => {
                (set, binding, (Type::SAMPLER, Resource::Image(vk::ImageView::null(), image::sampler(objects, given)?)))
            }
            _ => return Ok(None),
        };
        Ok(Some((Binding { set, binding }, ty, resource)))
    }

    fn image(
        &mut self,
        objects: &mut Objects,
        index: usize,
        given: &launch::Image,
        shape: ImageShape,
        is_stored: bool,
    ) -> Result<(Type, Resource)> {
        if shape == ImageShape::D1Buffer {
            let (buffer, view) = image::texel_buffer(objects, given, is_stored)?;
            self.held[index] = Some(Held::Buffer(buffer));
            let ty = if is_stored { Type::STORAGE_TEXEL_BUFFER } else { Type::UNIFORM_TEXEL_BUFFER };
            return Ok((ty, Resource::Texels(view)));
        }
        let (ty, usage) = match is_stored {
            true => (Type::STORAGE_IMAGE, vk::ImageUsageFlags::STORAGE),
            false => (Type::SAMPLED_IMAGE, vk::ImageUsageFlags::SAMPLED),
        };
        let image = Image::new(objects, given, shape, usage)?;
        self.held[index] = Some(Held::Image(image));
        Ok((ty, Resource::Image(image.view, vk::Sampler::null())))
    }

    /// Records the copies of what the kernel may have changed and the host wants. Returns where each will arrive.
    pub fn download(&self, objects: &Objects, launch: &mut Launch) -> BTreeMap<usize, Staging> {
        self.printf.inspect(|buffer| buffer.download(objects));
        let mut arrivals = BTreeMap::new();
        for index in (0..self.held.len()).filter(|&index| !self.kernel.args[index].read_only) {
            let holder = launch.holder(index);
            if let (Some(held), Some(_)) = (self.held[holder], launch.args[holder].bytes_mut()) {
                arrivals.entry(holder).or_insert_with(|| held.download(objects));
            }
        }
        arrivals
    }

    /// Hands the results of a finished run to the launch.
    pub fn collect(&self, objects: &Objects, arrivals: BTreeMap<usize, Staging>, launch: &mut Launch) {
        for (index, staging) in arrivals {
            let bytes = launch.args[index].bytes_mut().unwrap_or_default();
            bytes.copy_from_slice(&staging.bytes(objects)[..bytes.len()]);
        }
        if let Some(buffer) = self.printf {
            printf::render_buffer(buffer.staging.bytes(objects), &mut launch.printed);
        }
    }
}

impl Held {
    fn download(self, objects: &Objects) -> Staging {
        match self {
            Held::Buffer(buffer) => buffer.download(objects),
            Held::Image(image) => image.download(objects),
        }
        let (Held::Buffer(Buffer { staging, .. }) | Held::Image(Image { staging, .. })) = self;
        staging
    }
}

/// A buffer for each argument that holds one. A null pointer gets a small one, since a binding cannot be empty.
fn upload_buffers(objects: &mut Objects, kernel: &Kernel, launch: &Launch) -> Result<Vec<Option<Held>>> {
    let mut usages = vec![Usage::empty(); kernel.args.len()];
    for (index, parameter) in kernel.args.iter().enumerate().filter(|(_, parameter)| parameter.sort() == Sort::Buffer) {
        usages[launch.holder(index)] |= match parameter.kind {
            ArgumentKind::StorageBuffer { .. } => Usage::STORAGE_BUFFER,
            ArgumentKind::UniformBuffer { .. } => Usage::UNIFORM_BUFFER,
            _ => Usage::STORAGE_BUFFER | Usage::SHADER_DEVICE_ADDRESS,
        };
    }
    let upload = |(arg, usage): (&Arg, Usage)| {
        (!usage.is_empty()).then(|| Buffer::new(objects, arg.bytes(), usage).map(Held::Buffer)).transpose()
    };
    launch.args.iter().zip(usages).map(upload).collect()
}
