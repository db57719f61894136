//! Making images, and asking about them.

use crate::answer::Answer;
use crate::border::{In, Out, Param};
use crate::context::Context;
use crate::memory::{self, Memory, check_flags};
use crate::object::{Handle, Object, Ref};
use crate::rect_copies::host_block;
use crate::{Result, ensure};
use aclspv_device::{Access, ChannelOrder, ChannelType, ImageFormat, ImageLayout, ImageShape, Limits};
use opencl_sys::*;
use std::ffi::c_void;

const SHAPES: [(cl_mem_object_type, ImageShape); 6] = [
    (CL_MEM_OBJECT_IMAGE1D, ImageShape::D1),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageShape::D1Buffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageShape::D1Array),
    (CL_MEM_OBJECT_IMAGE2D, ImageShape::D2),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageShape::D2Array),
    (CL_MEM_OBJECT_IMAGE3D, ImageShape::D3),
];

pub fn type_of(shape: ImageShape) -> cl_mem_object_type {
    SHAPES.iter().find(|(_, known)| *known == shape).map_or(CL_MEM_OBJECT_IMAGE2D, |(kind, _)| *kind)
}

fn shape_of(kind: cl_mem_object_type) -> Option<ImageShape> {
    SHAPES.iter().find(|(known, _)| *known == kind).map(|(_, shape)| *shape)
}

fn raw_format(format: ImageFormat) -> cl_image_format {
    cl_image_format { image_channel_order: format.order as u32, image_channel_data_type: format.channel as u32 }
}

/// The formats that every device of the context has for these uses.
fn formats(context: &Context, flags: cl_mem_flags, shape: ImageShape) -> Result<Vec<ImageFormat>> {
    use ChannelType::*;
    let channels = [Unorm8, Snorm8, Int8, Uint8, Unorm16, Snorm16, Int16, Uint16, Float16, Int32, Uint32, Float32];
    let orders = [ChannelOrder::Rgba, ChannelOrder::Bgra, ChannelOrder::R, ChannelOrder::Rg];
    let mut all: Vec<_> =
        orders.iter().flat_map(|&order| channels.map(|channel| ImageFormat { order, channel })).collect();
    all.retain(|format| format.order != ChannelOrder::Bgra || format.channel.size() == 1);
    if matches!(shape, ImageShape::D2 | ImageShape::D2Array) {
        all.extend([Unorm16, Float32].map(|channel| ImageFormat { order: ChannelOrder::Depth, channel }));
    }
    let change = if flags & CL_MEM_KERNEL_READ_AND_WRITE != 0 { Access::ReadWrite } else { Access::Write };
    for device in &context.devices {
        let device = device.open()?.own_queue.device();
        let has = |format: &ImageFormat, access| device.supports_image(*format, shape, access);
        all.retain(|format| has(format, Access::Read) && (flags & CL_MEM_READ_ONLY != 0 || has(format, change)));
    }
    Ok(all)
}

pub fn supported_formats(
    context: Handle<Context>,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    room: cl_uint,
    out: Out<cl_image_format>,
    count: Out<cl_uint>,
) -> Result {
    let context = context.get()?;
    check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    ensure(out.is_null() || room > 0, CL_INVALID_VALUE)?;
    let all = formats(&context, flags, shape_of(kind).ok_or(CL_INVALID_VALUE)?)?;
    out.set_list(room, count, &Vec::from_iter(all.into_iter().map(raw_format)));
    Ok(())
}

/// Whether OpenCL knows the format at all.
fn is_valid(format: cl_image_format) -> bool {
    let (order, channel) = (format.image_channel_order, format.image_channel_data_type);
    let is_packed = matches!(channel, CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555 | CL_UNORM_INT_101010);
    let is_known = (CL_R..=CL_ABGR).contains(&order) && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&channel);
    is_known && is_packed == [CL_RGB, CL_RGBx].contains(&order)
}

fn fits(limits: &Limits, shape: ImageShape, size: [usize; 3]) -> bool {
    let (side, layers) = (limits.max_image_size, limits.max_image_layers);
    let most = match shape {
        ImageShape::D1Buffer => [limits.max_buffer_texels, 1, 1],
        ImageShape::D1Array => [side, layers, 1],
        ImageShape::D3 => [limits.max_image_size_3d; 3],
        _ => [side, side, layers],
    };
    (0..3).all(|axis| size[axis] <= most[axis] as usize)
}

/// The pitches of the host's rows and slices. The layers of a 1D array are its rows, but OpenCL calls them slices.
pub fn pitches(shape: ImageShape, row: usize, slice: usize) -> [usize; 2] {
    match shape {
        ImageShape::D1Array => [if slice == 0 { row } else { slice }, 0],
        ImageShape::D2Array | ImageShape::D3 => [row, slice],
        _ => [row, 0],
    }
}

/// The reverse of [`pitches`]: the row and slice pitch that OpenCL reports for a block with these pitches.
pub fn stated_pitches(shape: ImageShape, [row, slice]: [u64; 2]) -> [usize; 2] {
    let slice = match shape {
        ImageShape::D1Array => row,
        ImageShape::D2Array | ImageShape::D3 => slice,
        _ => 0,
    };
    [row as usize, slice as usize]
}

/// The size along each coordinate. A descriptor's fields that the shape does not use may hold anything.
fn size_of_shape(shape: ImageShape, given: &cl_image_desc) -> [usize; 3] {
    match shape {
        ImageShape::D1Array => [given.image_width, given.image_array_size, 1],
        ImageShape::D2 => [given.image_width, given.image_height, 1],
        ImageShape::D2Array => [given.image_width, given.image_height, given.image_array_size],
        ImageShape::D3 => [given.image_width, given.image_height, given.image_depth],
        _ => [given.image_width, 1, 1],
    }
}

fn image(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: Option<cl_image_desc>,
    host: *mut c_void,
) -> Result<Memory> {
    check_flags(flags)?;
    let format = format.at(0).filter(|&format| is_valid(format)).ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let given = description.ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    let shape = shape_of(given.image_type).ok_or(CL_INVALID_IMAGE_DESCRIPTOR)?;
    let size = size_of_shape(shape, &given);
    let is_plain = given.num_mip_levels == 0 && given.num_samples == 0;
    ensure(is_plain && !size.contains(&0), CL_INVALID_IMAGE_DESCRIPTOR)?;
    ensure(given.buffer.is_null() || shape != ImageShape::D2, CL_INVALID_OPERATION)?;
    ensure(given.buffer.is_null() != (shape == ImageShape::D1Buffer), CL_INVALID_IMAGE_DESCRIPTOR)?;
    ensure(context.devices.iter().any(|device| fits(&device.info().limits, shape, size)), CL_INVALID_IMAGE_SIZE)?;
    let is_asked = |known: &ImageFormat| {
        (known.order as u32, known.channel as u32) == (format.image_channel_order, format.image_channel_data_type)
    };
    let format = formats(&context, flags, shape)?.into_iter().find(is_asked).ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)?;
    let layout = ImageLayout::new(format, shape, size.map(|size| size as u32));

    if shape == ImageShape::D1Buffer {
        let buffer = Handle::<Memory>::from_raw(given.buffer).get().or(Err(CL_INVALID_IMAGE_DESCRIPTOR))?;
        ensure(buffer.layout.is_none() && buffer.context == context, CL_INVALID_IMAGE_DESCRIPTOR)?;
        ensure(layout.byte_size() <= buffer.size, CL_INVALID_IMAGE_SIZE)?;
        return Ok(Memory { layout: Some(layout), ..Memory::within(buffer, flags, 0, layout.byte_size())? });
    }
    let pitches = pitches(shape, given.image_row_pitch, given.image_slice_pitch);
    let texels = if host.is_null() {
        ensure(pitches == [0, 0], CL_INVALID_IMAGE_DESCRIPTOR)?;
        None
    } else {
        Some(host_block(host, [0; 3], layout.extent(layout.size), pitches).or(Err(CL_INVALID_IMAGE_DESCRIPTOR))?)
    };
    let fits = context.devices.iter().any(|device| layout.byte_size() <= device.max_buffer_size());
    ensure(fits, CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
    Memory::new(context, flags, layout.byte_size(), Some(layout), texels)
}

pub fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: *mut c_void,
) -> Result<cl_mem> {
    Ok(Object::new(image(context.get()?, flags, format, description.at(0), host)?).retained())
}

pub fn create_with_properties(
    context: Handle<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: *mut c_void,
) -> Result<cl_mem> {
    let (context, properties) = (context.get()?, memory::no_properties(properties)?);
    Ok(Object::new(Memory { properties, ..image(context, flags, format, description.at(0), host)? }).retained())
}

pub fn create_2d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    create_old(context, flags, format, CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row_pitch, 0], host)
}

pub fn create_3d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: *mut c_void,
) -> Result<cl_mem> {
    create_old(context, flags, format, CL_MEM_OBJECT_IMAGE3D, [width, height, depth], [row_pitch, slice_pitch], host)
}

/// OpenCL 1.1 has no descriptors, so it calls a wrong one a wrong size.
fn create_old(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    image_type: cl_mem_object_type,
    [image_width, image_height, image_depth]: [usize; 3],
    [image_row_pitch, image_slice_pitch]: [usize; 2],
    host: *mut c_void,
) -> Result<cl_mem> {
    let description = cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    };
    match image(context.get()?, flags, format, Some(description), host) {
        Err(CL_INVALID_IMAGE_DESCRIPTOR) => Err(CL_INVALID_IMAGE_SIZE),
        made => Ok(Object::new(made?).retained()),
    }
}

pub fn info(image: Handle<Memory>, name: cl_image_info) -> Result<Answer> {
    let image = image.get()?;
    let layout @ ImageLayout { format, shape, size: [x, y, z], .. } = image.layout.ok_or(CL_INVALID_MEM_OBJECT)?;
    let [row, rows, _] = layout.extent(layout.size);
    let host = image.host.as_ref().filter(|_| image.parent.is_none());
    let [row_pitch, slice_pitch] =
        stated_pitches(shape, host.map_or([row, row * rows], |host| [host.row_pitch, host.slice_pitch]));
    let [height, depth, layers] = match shape {
        ImageShape::D1Array => [0, 0, y],
        ImageShape::D2 => [y, 0, 0],
        ImageShape::D2Array => [y, 0, z],
        ImageShape::D3 => [y, z, 0],
        _ => [0; 3],
    };
    Ok(match name {
        CL_IMAGE_FORMAT => Answer::list(&[raw_format(format)]),
        CL_IMAGE_ELEMENT_SIZE => format.texel_size().into(),
        CL_IMAGE_ROW_PITCH => row_pitch.into(),
        CL_IMAGE_SLICE_PITCH => slice_pitch.into(),
        CL_IMAGE_WIDTH => (x as usize).into(),
        CL_IMAGE_HEIGHT => (height as usize).into(),
        CL_IMAGE_DEPTH => (depth as usize).into(),
        CL_IMAGE_ARRAY_SIZE => (layers as usize).into(),
        CL_IMAGE_BUFFER => image.parent.as_ref().map_or(std::ptr::null_mut(), |buffer| buffer.handle()).into(),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => 0u32.into(),
        _ => return Err(CL_INVALID_VALUE),
    })
}
