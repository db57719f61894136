//! Images, texel buffers and samplers, made from the device layer's descriptions.
//! Invariant: from its first use on, an image stays in the `GENERAL` layout, which every use accepts.

use crate::batch::Batch;
use crate::gpu::{Gpu, Memory, Owned, make};
use crate::{attempt, buffer, not_ours, unsupported, within};
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::refusal;
use aclspv_common::reflection::{AccessQualifier, Argument, ArgumentKind, NumberClass, Stage};
use aclspv_device::{
    Access, AddressMode, ChannelOrder, ChannelType, Compare, Image, ImageFormat, ImageLayout, ImageShape, ImageStorage,
    Sampler, Sampling,
};
use ash::vk::{self, DescriptorType as Type, FormatFeatureFlags as Features, ImageUsageFlags as Usage};
use gpu_allocator::MemoryLocation;
use rspirv::spirv;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const LAYOUT: vk::ImageLayout = vk::ImageLayout::GENERAL;

/// What an opaque [`Image`] of this device is known by.
pub struct Texture {
    view: Owned<vk::ImageView>,
    handle: Owned<vk::Image>,
    _memory: Memory,
    whole: vk::ImageSubresourceRange,
    /// It is not yet in [`LAYOUT`].
    is_fresh: AtomicBool,
}

/// Vulkan's name for a format, or `UNDEFINED`.
pub fn vulkan_format(layout: ImageLayout) -> vk::Format {
    match layout.format.channel {
        _ if !layout.is_compared => colour_format(layout.format),
        ChannelType::Unorm16 => vk::Format::D16_UNORM,
        _ => vk::Format::D32_SFLOAT,
    }
}

/// Depths that nothing compares are kept as red, since kernels cannot write to Vulkan's depth formats.
fn colour_format(format: ImageFormat) -> vk::Format {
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
        ChannelOrder::Depth if matches!(format.channel, ChannelType::Float32 | ChannelType::Unorm16) => r,
        ChannelOrder::Rg => rg,
        ChannelOrder::Rgba => rgba,
        ChannelOrder::Bgra => bgra,
        _ => F::UNDEFINED,
    }
}

/// What the device can do with images of a format and a shape. With a format that it does not know, nothing.
fn features(gpu: &Gpu, layout: ImageLayout) -> Features {
    let (adapter, format, shape) = (&gpu.adapter, vulkan_format(layout), layout.shape);
    if format == vk::Format::UNDEFINED {
        return Features::empty();
    }
    // SAFETY: a query about a device of this instance.
    let properties = unsafe { adapter.instance.raw.get_physical_device_format_properties(adapter.raw, format) };
    if shape == ImageShape::D1Buffer { properties.buffer_features } else { properties.optimal_tiling_features }
}

fn feature_for(shape: ImageShape, access: Access) -> Features {
    match (shape, access) {
        (ImageShape::D1Buffer, Access::Read) => Features::UNIFORM_TEXEL_BUFFER,
        (ImageShape::D1Buffer, _) => Features::STORAGE_TEXEL_BUFFER,
        (_, Access::Read) => Features::SAMPLED_IMAGE,
        _ => Features::STORAGE_IMAGE,
    }
}

pub fn supports(gpu: &Gpu, format: ImageFormat, shape: ImageShape, access: Access) -> bool {
    let layout = ImageLayout::new(format, shape, [1; 3]);
    let is_reachable = access == Access::Read
        || spirv_format(format).is_some()
        || refused_without_format(gpu, layout, access == Access::ReadWrite, true).is_none();
    is_reachable && features(gpu, layout).contains(feature_for(shape, access))
}

/// Refuses an image that lacks one of the `needed` features.
pub fn require(gpu: &Gpu, layout @ ImageLayout { format, .. }: ImageLayout, needed: Features) -> Result<()> {
    match needed & !features(gpu, layout) {
        missing if missing.is_empty() => Ok(()),
        missing => Err(unsupported(format!(
            "the device has no {:?} {:?} images for {missing:?} use",
            format.order, format.channel
        ))),
    }
}

pub fn class_of(format: ImageFormat) -> NumberClass {
    match format.channel {
        ChannelType::Int8 | ChannelType::Int16 | ChannelType::Int32 => NumberClass::Signed,
        ChannelType::Uint8 | ChannelType::Uint16 | ChannelType::Uint32 => NumberClass::Unsigned,
        _ => NumberClass::Float,
    }
}

/// Refuses an image whose format the shader's own accesses cannot take.
pub fn check_for_shader(gpu: &Gpu, layout: ImageLayout, parameter: &Argument, stage: Stage) -> Result<()> {
    let (name, ImageFormat { order, channel }) = (&parameter.name, layout.format);
    if let Some(wanted) = parameter.texel_class.filter(|&wanted| wanted != class_of(layout.format)) {
        return Err(refusal(format!(
            "'{name}' is used as an image of {wanted:?} numbers, but has {channel:?} channels"
        )));
    }
    // A launch rewrites the module to name the format. A draw does not.
    let is_named = stage == Stage::Compute && format_to_name(layout, parameter).is_some();
    match access_that_needs_a_format(gpu, layout, parameter) {
        Some(access) if !is_named => {
            Err(unsupported(format!("a kernel cannot {access} '{name}' on this device, as {order:?} {channel:?}")))
        }
        _ => Ok(()),
    }
}

/// "read" or "write", if the shader does that to the image with no format, and the device cannot.
pub fn access_that_needs_a_format(gpu: &Gpu, layout: ImageLayout, parameter: &Argument) -> Option<&'static str> {
    let is_formatless = matches!(parameter.kind, ArgumentKind::StorageImage { .. }) && parameter.image_format.is_none();
    let is_read =
        parameter.declared.as_ref().is_some_and(|declared| declared.access == Some(AccessQualifier::ReadWrite));
    is_formatless.then(|| refused_without_format(gpu, layout, is_read, !parameter.read_only))?
}

fn refused_without_format(gpu: &Gpu, layout: ImageLayout, is_read: bool, is_written: bool) -> Option<&'static str> {
    use vk::FormatFeatureFlags2 as Features2;
    let [reads_any, writes_any] = gpu.offer.takes_any_storage_format();
    if reads_any && writes_any || !gpu.offer.has_format_features2() {
        return None;
    }
    let mut offered = vk::FormatProperties3::default();
    let (adapter, mut all) = (&gpu.adapter, vk::FormatProperties2::default().push_next(&mut offered));
    // SAFETY: a query about a device of this instance, with a structure that it knows.
    unsafe {
        adapter.instance.raw.get_physical_device_format_properties2(adapter.raw, vulkan_format(layout), &mut all)
    };
    let offered =
        if layout.shape == ImageShape::D1Buffer { offered.buffer_features } else { offered.optimal_tiling_features };
    if is_written && !writes_any && !offered.contains(Features2::STORAGE_WRITE_WITHOUT_FORMAT) {
        Some("write")
    } else if is_read && !reads_any && !offered.contains(Features2::STORAGE_READ_WITHOUT_FORMAT) {
        Some("read")
    } else {
        None
    }
}

/// SPIR-V's name for the format, if it has one and the parameter can be given it: a single image, compiled from C.
pub fn format_to_name(layout: ImageLayout, parameter: &Argument) -> Option<spirv::ImageFormat> {
    spirv_format(layout.format).filter(|_| parameter.declared.is_some() && parameter.array_index.is_none())
}

fn spirv_format(format: ImageFormat) -> Option<spirv::ImageFormat> {
    use spirv::ImageFormat as F;
    let [r, rg, rgba] = match format.channel {
        ChannelType::Snorm8 => [F::R8Snorm, F::Rg8Snorm, F::Rgba8Snorm],
        ChannelType::Unorm8 => [F::R8, F::Rg8, F::Rgba8],
        ChannelType::Int8 => [F::R8i, F::Rg8i, F::Rgba8i],
        ChannelType::Uint8 => [F::R8ui, F::Rg8ui, F::Rgba8ui],
        ChannelType::Snorm16 => [F::R16Snorm, F::Rg16Snorm, F::Rgba16Snorm],
        ChannelType::Unorm16 => [F::R16, F::Rg16, F::Rgba16],
        ChannelType::Int16 => [F::R16i, F::Rg16i, F::Rgba16i],
        ChannelType::Uint16 => [F::R16ui, F::Rg16ui, F::Rgba16ui],
        ChannelType::Float16 => [F::R16f, F::Rg16f, F::Rgba16f],
        ChannelType::Int32 => [F::R32i, F::Rg32i, F::Rgba32i],
        ChannelType::Uint32 => [F::R32ui, F::Rg32ui, F::Rgba32ui],
        ChannelType::Float32 => [F::R32f, F::Rg32f, F::Rgba32f],
        _ => return None,
    };
    match format.order {
        ChannelOrder::R | ChannelOrder::Depth => Some(r),
        ChannelOrder::Rg => Some(rg),
        ChannelOrder::Rgba => Some(rgba),
        _ => None,
    }
}

/// Refuses an image that cannot be bound as a descriptor of this type.
pub fn check_use(gpu: &Arc<Gpu>, image: &Image, ty: Type, sampler: Sampler) -> Result<()> {
    let access =
        if matches!(ty, Type::STORAGE_IMAGE | Type::STORAGE_TEXEL_BUFFER) { Access::Write } else { Access::Read };
    let mut needed = feature_for(image.layout.shape, access);
    if ty == Type::COMBINED_IMAGE_SAMPLER && sampler.linear && !image.layout.is_compared {
        needed |= Features::SAMPLED_IMAGE_FILTER_LINEAR;
    }
    require(gpu, image.layout, needed)?;
    match &image.storage {
        ImageStorage::Linear(view) if image.layout.shape == ImageShape::D1Buffer => {
            buffer::raw(gpu, view)?;
            within("the texels of an image buffer", image.layout.size[0], gpu.limits().max_texel_buffer_elements)
        }
        _ => Texture::of(gpu, image).map(drop),
    }
}

/// Splits a position or a size into Vulkan's three axes and its layer. `unused` stands for those that it lacks.
fn axes_and_layer(shape: ImageShape, [x, y, z]: [u32; 3], unused: u32) -> ([u32; 3], u32) {
    match shape {
        ImageShape::D1Array => ([x, unused, unused], y),
        _ if shape.is_layered() => ([x, y, unused], z),
        _ => ([x, y, z], unused),
    }
}

/// A block of texels, for a copy to or from a buffer with no gaps.
pub fn region(image: &Image, origin: [u32; 3], size: [u32; 3]) -> vk::BufferImageCopy {
    let (shape, level) =
        (image.layout.shape, if let ImageStorage::Opaque(_, level) = image.storage { level } else { 0 });
    let (([x, y, z], first_layer), ([width, height, depth], layers)) =
        (axes_and_layer(shape, origin, 0), axes_and_layer(shape, size, 1));
    let part = vk::ImageSubresourceLayers::default().aspect_mask(aspect(image.layout)).mip_level(level);
    vk::BufferImageCopy::default()
        .image_subresource(part.base_array_layer(first_layer).layer_count(layers))
        .image_offset(vk::Offset3D { x: x as i32, y: y as i32, z: z as i32 })
        .image_extent(vk::Extent3D { width, height, depth })
}

fn aspect(layout: ImageLayout) -> vk::ImageAspectFlags {
    if layout.is_compared { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR }
}

pub fn compare_op(compare: Compare) -> vk::CompareOp {
    match compare {
        Compare::Never => vk::CompareOp::NEVER,
        Compare::Less => vk::CompareOp::LESS,
        Compare::Equal => vk::CompareOp::EQUAL,
        Compare::LessOrEqual => vk::CompareOp::LESS_OR_EQUAL,
        Compare::Greater => vk::CompareOp::GREATER,
        Compare::NotEqual => vk::CompareOp::NOT_EQUAL,
        Compare::GreaterOrEqual => vk::CompareOp::GREATER_OR_EQUAL,
        Compare::Always => vk::CompareOp::ALWAYS,
    }
}

fn check_size(gpu: &Gpu, info: &vk::ImageCreateInfo, layout: ImageLayout) -> Result<()> {
    let (adapter, vk::ImageCreateInfo { format, image_type, tiling, usage, flags, .. }) = (&gpu.adapter, *info);
    let instance = &adapter.instance.raw;
    // SAFETY: a query about a device of this instance, and a defined format.
    let most = unsafe {
        instance.get_physical_device_image_format_properties(adapter.raw, format, image_type, tiling, usage, flags)
    };
    let ImageFormat { order, channel } = layout.format;
    let most =
        most.map_err(|_| unsupported(format!("the device has no {order:?} {channel:?} images of this shape")))?;
    within("the width of an image", info.extent.width, most.max_extent.width)?;
    within("the height of an image", info.extent.height, most.max_extent.height)?;
    within("the depth of an image", info.extent.depth, most.max_extent.depth)?;
    within("the layers of an image", info.array_layers, most.max_array_layers)
}

impl Texture {
    /// An image for every use that its format allows.
    pub fn new(gpu: &Arc<Gpu>, layout: ImageLayout) -> Result<Texture> {
        use vk::{ImageType, ImageViewType as ViewType};
        require(gpu, layout, Features::SAMPLED_IMAGE)?;
        if layout.shape.is_multisampled() {
            return Err(unsupported("Vulkan cannot copy texels to a multisampled image").help("use --backend interp"));
        }
        let (offered, mut usage) = (features(gpu, layout), Usage::SAMPLED);
        if offered.contains(Features::STORAGE_IMAGE) {
            usage |= Usage::STORAGE;
        }
        if offered.contains(Features::COLOR_ATTACHMENT) && layout.shape == ImageShape::D2 {
            usage |= Usage::COLOR_ATTACHMENT;
        }
        if offered.contains(Features::DEPTH_STENCIL_ATTACHMENT) && layout.shape == ImageShape::D2 {
            usage |= Usage::DEPTH_STENCIL_ATTACHMENT;
        }
        let (image_type, view_type) = match layout.shape {
            ImageShape::D1 => (ImageType::TYPE_1D, ViewType::TYPE_1D),
            ImageShape::D1Array => (ImageType::TYPE_1D, ViewType::TYPE_1D_ARRAY),
            ImageShape::D2Array => (ImageType::TYPE_2D, ViewType::TYPE_2D_ARRAY),
            ImageShape::D3 => (ImageType::TYPE_3D, ViewType::TYPE_3D),
            ImageShape::Cube => (ImageType::TYPE_2D, ViewType::CUBE),
            ImageShape::CubeArray => (ImageType::TYPE_2D, ViewType::CUBE_ARRAY),
            _ => (ImageType::TYPE_2D, ViewType::TYPE_2D),
        };
        let ([width, height, depth], layers) = axes_and_layer(layout.shape, layout.size, 1);
        let flags = if layout.shape.is_cube() { vk::ImageCreateFlags::CUBE_COMPATIBLE } else { Default::default() };
        let info = vk::ImageCreateInfo::default()
            .flags(flags)
            .image_type(image_type)
            .format(vulkan_format(layout))
            .extent(vk::Extent3D { width, height, depth })
            .mip_levels(layout.levels)
            .array_layers(layers)
            .samples(vk::SampleCountFlags::TYPE_1)
            .usage(usage | Usage::TRANSFER_SRC | Usage::TRANSFER_DST);
        check_size(gpu, &info, layout)?;
        let handle = make!(gpu, create_image, destroy_image, info)?;
        // SAFETY: the image is new, and its memory is allocated to its own requirements.
        let memory = unsafe {
            let memory =
                gpu.allocate(gpu.raw().get_image_memory_requirements(handle.raw), MemoryLocation::GpuOnly, false)?;
            let place = &memory.allocation;
            attempt("bind an image", gpu.raw().bind_image_memory(handle.raw, place.memory(), place.offset()))?;
            memory
        };
        let view = vk::ImageViewCreateInfo::default().image(handle.raw).view_type(view_type).format(info.format);
        let whole = vk::ImageSubresourceRange::default().aspect_mask(aspect(layout));
        let whole = whole.level_count(layout.levels).layer_count(layers);
        let view = make!(gpu, create_image_view, destroy_image_view, view.subresource_range(whole))?;
        Ok(Texture { view, handle, _memory: memory, whole, is_fresh: AtomicBool::new(true) })
    }

    fn of<'i>(gpu: &Arc<Gpu>, image: &'i Image) -> Result<&'i Texture> {
        let ImageStorage::Opaque(storage, _) = &image.storage else { return Err(not_ours("an image")) };
        let own = storage.downcast_ref::<Texture>().filter(|texture| Arc::ptr_eq(&texture.handle.gpu, gpu));
        own.ok_or_else(|| not_ours("an image"))
    }

    pub fn raw(&self) -> vk::Image {
        self.handle.raw
    }

    pub fn view(&self) -> vk::ImageView {
        self.view.raw
    }
}

impl Batch<'_> {
    /// The texture of an image, ready for the next command.
    pub fn texture<'i>(&mut self, image: &'i Image) -> Result<&'i Texture> {
        let texture = Texture::of(self.gpu, image)?;
        if texture.is_fresh.swap(false, Relaxed) {
            let transition = vk::ImageMemoryBarrier::default().image(texture.raw()).subresource_range(texture.whole);
            let any_access = vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE;
            self.barrier(&[transition.new_layout(LAYOUT).dst_access_mask(any_access)])?;
        }
        Ok(texture)
    }

    /// An `image1d_buffer_t`'s view as texels, until the next flush.
    pub fn texel_view(&mut self, image: &Image) -> Result<vk::BufferView> {
        let ImageStorage::Linear(texels) = &image.storage else { return Err(not_ours("an image")) };
        let info = vk::BufferViewCreateInfo::default()
            .buffer(buffer::raw(self.gpu, texels)?)
            .format(vulkan_format(image.layout))
            .offset(texels.offset())
            .range(image.layout.byte_size());
        let view = make!(self.gpu, create_buffer_view, destroy_buffer_view, info)?;
        let raw = view.raw;
        self.hold(view);
        Ok(raw)
    }

    /// A sampler that lasts until the next flush.
    pub fn sampler(&mut self, Sampling { sampler, compare }: Sampling) -> Result<vk::Sampler> {
        // Coordinates that count texels reach only the first level.
        let last_level = if sampler.normalized { vk::LOD_CLAMP_NONE } else { 0.0 };
        let blends_levels = sampler.normalized && sampler.linear;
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
            .mipmap_mode(if blends_levels { vk::SamplerMipmapMode::LINEAR } else { vk::SamplerMipmapMode::NEAREST })
            .max_lod(last_level)
            .compare_enable(compare.is_some())
            .compare_op(compare_op(compare.unwrap_or_default()))
            .address_mode_u(address)
            .address_mode_v(address)
            .address_mode_w(address)
            .unnormalized_coordinates(!sampler.normalized);
        let sampler = make!(self.gpu, create_sampler, destroy_sampler, info)?;
        let raw = sampler.raw;
        self.hold(sampler);
        Ok(raw)
    }
}
