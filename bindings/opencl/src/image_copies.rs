//! Reads, writes, copies and fills of images.

use crate::border::{In, bytes_at};
use crate::copies::{part, transfer};
use crate::enqueue::Work;
use crate::image::pitches;
use crate::memory::Memory;
use crate::object::{Handle, Ref};
use crate::queue::Queue;
use crate::rect_copies::host_block;
use crate::{Result, ensure};
use aclspv_device::{ChannelOrder, ImageLayout, Place, Strided, View};
use opencl_sys::*;
use std::ffi::c_void;

/// A block of texels that lies within its image.
pub struct Texels {
    pub memory: Ref<Memory>,
    pub layout: ImageLayout,
    pub place: Place,
    /// In this and in `extent`, the first number counts bytes and not texels, as in a transfer.
    pub origin: [u64; 3],
    pub extent: [u64; 3],
}

impl Texels {
    pub fn new(queue: &Queue, image: Handle<Memory>, origin: &In<usize>, region: &In<usize>) -> Result<Texels> {
        let memory = queue.memory(image)?;
        let (image, origin, region) = (memory.image(queue)?, origin.triple()?, region.triple()?);
        let layout = image.layout;
        let is_inside =
            |axis: usize| region[axis] > 0 && origin[axis].saturating_add(region[axis]) <= layout.size[axis].into();
        ensure((0..3).all(is_inside), CL_INVALID_VALUE)?;
        let [origin, region] = [origin, region].map(|sizes| sizes.map(|size| size as u32));
        Ok(Texels {
            memory,
            layout,
            place: image.place(origin),
            origin: layout.extent(origin),
            extent: layout.extent(region),
        })
    }

    fn on_host(&self, host: *const c_void, row_pitch: usize, slice_pitch: usize) -> Result<Place> {
        host_block(host, [0; 3], self.extent, pitches(self.layout.shape, row_pitch, slice_pitch)).map(Place::Linear)
    }

    fn in_buffer(&self, queue: &Queue, buffer: &Ref<Memory>, offset: usize) -> Result<Place> {
        ensure(self.memory.parent.as_ref() != Some(buffer), CL_INVALID_MEM_OBJECT)?;
        Ok(Place::tight(part(queue, buffer, offset, self.extent.iter().product::<u64>() as usize)?, self.extent))
    }
}

pub fn read(
    queue: &Ref<Queue>,
    image: Handle<Memory>,
    is_blocking: cl_bool,
    origin: In<usize>,
    region: In<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host: *mut c_void,
) -> Result<Work> {
    let from = Texels::new(queue, image, &origin, &region)?;
    let copy = transfer(from.place.clone(), from.on_host(host, row_pitch, slice_pitch)?, from.extent)?;
    from.memory.check_host_reads()?;
    Ok(Work::new(CL_COMMAND_READ_IMAGE, copy, &[&from.memory]).blocking(is_blocking))
}

pub fn write(
    queue: &Ref<Queue>,
    image: Handle<Memory>,
    is_blocking: cl_bool,
    origin: In<usize>,
    region: In<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host: *const c_void,
) -> Result<Work> {
    let to = Texels::new(queue, image, &origin, &region)?;
    let copy = transfer(to.on_host(host, row_pitch, slice_pitch)?, to.place, to.extent)?;
    to.memory.check_host_writes()?;
    Ok(Work::new(CL_COMMAND_WRITE_IMAGE, copy, &[&to.memory]).blocking(is_blocking))
}

pub fn copy(
    queue: &Ref<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_origin: In<usize>,
    to_origin: In<usize>,
    region: In<usize>,
) -> Result<Work> {
    let (from, to) = (Texels::new(queue, from, &from_origin, &region)?, Texels::new(queue, to, &to_origin, &region)?);
    ensure(from.layout.format == to.layout.format, CL_IMAGE_FORMAT_MISMATCH)?;
    let are_apart = (0..3).any(|axis| from.origin[axis].abs_diff(to.origin[axis]) >= from.extent[axis]);
    ensure(from.memory != to.memory || are_apart, CL_MEM_COPY_OVERLAP)?;
    Ok(Work::new(CL_COMMAND_COPY_IMAGE, transfer(from.place, to.place, from.extent)?, &[&from.memory, &to.memory]))
}

pub fn copy_to_buffer(
    queue: &Ref<Queue>,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    origin: In<usize>,
    region: In<usize>,
    offset: usize,
) -> Result<Work> {
    let (from, buffer) = (Texels::new(queue, image, &origin, &region)?, queue.memory(buffer)?);
    let copy = transfer(from.place.clone(), from.in_buffer(queue, &buffer, offset)?, from.extent)?;
    Ok(Work::new(CL_COMMAND_COPY_IMAGE_TO_BUFFER, copy, &[&from.memory, &buffer]))
}

pub fn copy_from_buffer(
    queue: &Ref<Queue>,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    origin: In<usize>,
    region: In<usize>,
) -> Result<Work> {
    let (buffer, to) = (queue.memory(buffer)?, Texels::new(queue, image, &origin, &region)?);
    let copy = transfer(to.in_buffer(queue, &buffer, offset)?, to.place, to.extent)?;
    Ok(Work::new(CL_COMMAND_COPY_BUFFER_TO_IMAGE, copy, &[&buffer, &to.memory]))
}

pub fn fill(
    queue: &Ref<Queue>,
    image: Handle<Memory>,
    colour: *const c_void,
    origin: In<usize>,
    region: In<usize>,
) -> Result<Work> {
    let to = Texels::new(queue, image, &origin, &region)?;
    let channels = if to.layout.format.order == ChannelOrder::Depth { 1 } else { 4 };
    let mut colour = bytes_at(colour, channels * size_of::<u32>()).ok_or(CL_INVALID_VALUE)?;
    colour.resize(size_of::<[u32; 4]>(), 0);
    let rgba = std::array::from_fn(|channel| u32::from_ne_bytes(colour.as_chunks().0[channel]));
    let mut texel = vec![0; to.layout.format.texel_size()];
    to.layout.format.write(&mut texel, rgba);
    // One row is filled on the host, and a pitch of 0 copies it to every row of the image.
    let row = View::on_host(to.extent[0]).or(Err(CL_OUT_OF_HOST_MEMORY))?;
    row.fill_on_host(&texel);
    let every_row = Place::Linear(Strided { view: row, start: 0, row_pitch: 0, slice_pitch: 0 });
    Ok(Work::new(CL_COMMAND_FILL_IMAGE, transfer(every_row, to.place, to.extent)?, &[&to.memory]))
}
