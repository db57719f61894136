//! Images, texel buffers and samplers, made from OpenCL's descriptions.
//! Invariant: after its upload an image stays in the `GENERAL` layout, which every use accepts.

use crate::buffer::{Buffer, ON_DEVICE, Staging};
use crate::objects::{Objects, make};
use crate::{Device, attempt, unsupported, within};
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::{self, AddressMode, ChannelOrder, ChannelType, ImageFormat, ImageShape, Sampler};
use ash::vk::{self, ImageUsageFlags as Usage};

#[derive(Clone, Copy)]
pub struct Image {
    raw: vk::Image,
    pub view: vk::ImageView,
    pub staging: Staging,
    region: vk::BufferImageCopy,
}

/// Vulkan's name for a format, or `UNDEFINED`.
pub fn vulkan_format(format: ImageFormat) -> vk::Format {
    use vk::Format as F;
    let [r, rg, rgba, bgra] = match format.channel {
        ChannelType::Snorm8 => [F::R8_SNORM, F::R8G8_SNORM, F::R8G8B8A8_SNORM, F::B8G8R8A8_SNORM],
        ChannelType::Unorm8 => [F::R8_UNORM, F::R8G8_UNORM, F::R8G8B8A8_UNORM, F::B8G8R8A8_UNORM],
        ChannelType::Int8 => [F::R8_SINT, F::R8G8_SINT, F::R8G8B8A8_SINT, F::B8G8R8A8_SINT],
        ChannelType::Uint8 => [F::R8_UINT, F::R8G8_UINT, F::R8G8B8A8_UINT, F::B8G8R8A8_UINT],
        ChannelType::Snorm16 => [F::R16_SNORM, F::R16G16_SNORM, F::R16G16B16A16_SNORM, F::UNDEFINED],
        ChannelType::Unorm16 => [F::R16_UNORM, F::R16G16_UNORM, F::R16G16B16A16_UNORM, F::UNDEFINED],
        ChannelType::Int16 => [F::R16_SINT, F::R16G16_SINT, F::R16G16B16A16_SINT, F::UNDEFINED],
        ChannelType::Uint16 => [F::R16_UINT, F::R16G16_UINT, F::R16G16B16A16_UINT, F::UNDEFINED],
        ChannelType::Float16 => [F::R16_SFLOAT, F::R16G16_SFLOAT, F::R16G16B16A16_SFLOAT, F::UNDEFINED],
        ChannelType::Int32 => [F::R32_SINT, F::R32G32_SINT, F::R32G32B32A32_SINT, F::UNDEFINED],
        ChannelType::Uint32 => [F::R32_UINT, F::R32G32_UINT, F::R32G32B32A32_UINT, F::UNDEFINED],
        ChannelType::Float32 => [F::R32_SFLOAT, F::R32G32_SFLOAT, F::R32G32B32A32_SFLOAT, F::UNDEFINED],
        _ => [F::UNDEFINED; 4],
    };
    match format.order {
        ChannelOrder::R => r,
        ChannelOrder::Rg => rg,
        ChannelOrder::Rgba => rgba,
        ChannelOrder::Bgra => bgra,
        _ => F::UNDEFINED,
    }
}

/// What the device can do with a format. With an undefined one, nothing.
fn format_properties(device: &Device, format: vk::Format) -> vk::FormatProperties {
    if format == vk::Format::UNDEFINED {
        return Default::default();
    }
    // SAFETY: a query about a device of this instance.
    unsafe { device.adapter.instance.raw.get_physical_device_format_properties(device.adapter.raw, format) }
}

fn lacks_format(format: ImageFormat, usage: impl std::fmt::Debug) -> aclspv_common::Diagnostic {
    unsupported(format!("the device has no {:?} {:?} images for {usage:?} use", format.order, format.channel))
}

/// The type, view type, extent and layers of an image.
fn geometry(shape: ImageShape, [x, y, z]: [u32; 3]) -> (vk::ImageType, vk::ImageViewType, vk::Extent3D, u32) {
    use vk::{ImageType as Type, ImageViewType as View};
    let (ty, view, [width, height, depth], layers) = match shape {
        ImageShape::D1 => (Type::TYPE_1D, View::TYPE_1D, [x, 1, 1], 1),
        ImageShape::D1Array => (Type::TYPE_1D, View::TYPE_1D_ARRAY, [x, 1, 1], y),
        ImageShape::D2Array => (Type::TYPE_2D, View::TYPE_2D_ARRAY, [x, y, 1], z),
        ImageShape::D3 => (Type::TYPE_3D, View::TYPE_3D, [x, y, z], 1),
        _ => (Type::TYPE_2D, View::TYPE_2D, [x, y, 1], 1),
    };
    (ty, view, vk::Extent3D { width, height, depth }, layers)
}

fn check_support(device: &Device, info: &vk::ImageCreateInfo, format: ImageFormat, usage: Usage) -> Result<()> {
    let adapter = &device.adapter;
    // SAFETY: a query about a device of this instance, and a defined format.
    let most = (info.format != vk::Format::UNDEFINED).then(|| unsafe {
        let vk::ImageCreateInfo { format, image_type, tiling, usage, flags, .. } = *info;
        adapter.instance.raw.get_physical_device_image_format_properties(
            adapter.raw,
            format,
            image_type,
            tiling,
            usage,
            flags,
        )
    });
    let most = most.and_then(Result::ok).ok_or_else(|| lacks_format(format, usage))?;
    within("the width of an image", info.extent.width, most.max_extent.width)?;
    within("the height of an image", info.extent.height, most.max_extent.height)?;
    within("the depth of an image", info.extent.depth, most.max_extent.depth)?;
    within("the layers of an image", info.array_layers, most.max_array_layers)
}

impl Image {
    /// Makes an image, and records the upload of its texels.
    pub fn new(objects: &mut Objects, given: &launch::Image, shape: ImageShape, usage: Usage) -> Result<Image> {
        let device = &objects.device.raw;
        let (image_type, view_type, extent, layers) = geometry(shape, given.size);
        let info = vk::ImageCreateInfo::default()
            .image_type(image_type)
            .format(vulkan_format(given.format))
            .extent(extent)
            .mip_levels(1)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        check_support(objects.device, &info, given.format, usage)?;
        let raw = make!(objects, create_image, destroy_image, info)?;
        // SAFETY: the image is new, and its memory is allocated to its own requirements.
        unsafe {
            let memory = objects.allocate(device.get_image_memory_requirements(raw), ON_DEVICE, Default::default())?;
            attempt("bind an image", device.bind_image_memory(raw, memory, 0))?;
        }
        let colour = vk::ImageAspectFlags::COLOR;
        let range = vk::ImageSubresourceRange::default().aspect_mask(colour).level_count(1).layer_count(layers);
        let view = vk::ImageViewCreateInfo::default().image(raw).view_type(view_type).format(info.format);
        let layers = vk::ImageSubresourceLayers::default().aspect_mask(colour).layer_count(layers);
        let image = Image {
            raw,
            view: make!(objects, create_image_view, destroy_image_view, view.subresource_range(range))?,
            staging: Staging::new(objects, given.bytes())?,
            region: vk::BufferImageCopy::default().image_subresource(layers).image_extent(extent),
        };
        image.upload(objects, range);
        Ok(image)
    }

    fn upload(&self, objects: &Objects, range: vk::ImageSubresourceRange) {
        let layout = vk::ImageLayout::GENERAL;
        let transition = vk::ImageMemoryBarrier::default().image(self.raw).subresource_range(range).new_layout(layout);
        objects.barrier(&[transition.dst_access_mask(vk::AccessFlags::TRANSFER_WRITE)]);
        // SAFETY: the launch's check made the texels exactly as large as the region.
        unsafe {
            objects.device.raw.cmd_copy_buffer_to_image(
                objects.commands,
                self.staging.raw,
                self.raw,
                layout,
                &[self.region],
            );
        }
    }

    /// Records the copy back to the staging buffer.
    pub fn download(&self, objects: &Objects) {
        let layout = vk::ImageLayout::GENERAL;
        // SAFETY: as for the upload.
        unsafe {
            objects.device.raw.cmd_copy_image_to_buffer(
                objects.commands,
                self.raw,
                layout,
                self.staging.raw,
                &[self.region],
            );
        }
    }
}

/// An `image1d_buffer_t`: a buffer, and its view as texels.
pub fn texel_buffer(objects: &mut Objects, given: &launch::Image, is_stored: bool) -> Result<(Buffer, vk::BufferView)> {
    let (usage, feature) = match is_stored {
        true => (vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER, vk::FormatFeatureFlags::STORAGE_TEXEL_BUFFER),
        false => (vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER, vk::FormatFeatureFlags::UNIFORM_TEXEL_BUFFER),
    };
    let format = vulkan_format(given.format);
    if !format_properties(objects.device, format).buffer_features.contains(feature) {
        return Err(lacks_format(given.format, usage));
    }
    within("the texels of an image buffer", given.size[0], objects.device.limits().max_texel_buffer_elements)?;
    let buffer = Buffer::new(objects, given.bytes(), usage)?;
    let info = vk::BufferViewCreateInfo::default().buffer(buffer.raw).format(format).range(given.bytes().len() as u64);
    Ok((buffer, make!(objects, create_buffer_view, destroy_buffer_view, info)?))
}

/// The sampler that is bound together with an image.
pub fn sampler_for(objects: &mut Objects, given: &launch::Image) -> Result<vk::Sampler> {
    let features = format_properties(objects.device, vulkan_format(given.format)).optimal_tiling_features;
    let linear = vk::FormatFeatureFlags::SAMPLED_IMAGE_FILTER_LINEAR;
    if given.sampler.linear && !features.contains(linear) {
        return Err(lacks_format(given.format, linear));
    }
    sampler(objects, Sampler { normalized: true, ..given.sampler })
}

pub fn sampler(objects: &mut Objects, sampler: Sampler) -> Result<vk::Sampler> {
    let filter = if sampler.linear { vk::Filter::LINEAR } else { vk::Filter::NEAREST };
    let address = match sampler.address {
        AddressMode::Clamp => vk::SamplerAddressMode::CLAMP_TO_BORDER,
        AddressMode::Repeat if sampler.normalized => vk::SamplerAddressMode::REPEAT,
        AddressMode::MirroredRepeat if sampler.normalized => vk::SamplerAddressMode::MIRRORED_REPEAT,
        _ => vk::SamplerAddressMode::CLAMP_TO_EDGE,
    };
    let info = vk::SamplerCreateInfo::default()
        .mag_filter(filter)
        .min_filter(filter)
        .address_mode_u(address)
        .address_mode_v(address)
        .address_mode_w(address)
        .unnormalized_coordinates(!sampler.normalized);
    make!(objects, create_sampler, destroy_sampler, info)
}
