//! Mappings. The pointer is due when the command is enqueued, and the data when it runs.
//! Where the host sees the device's memory that is the pointer, and nothing is copied.

use crate::border::{In, Out};
use crate::checking::owners;
use crate::copies::{part, transfer};
use crate::enqueue::Work;
use crate::image::stated_pitches;
use crate::image_copies::Texels;
use crate::memory::Memory;
use crate::object::{Handle, Ref};
use crate::queue::Queue;
use crate::{Result, ensure};
use aclspv_device::{Command, ImageShape, Place, Strided, View, lock};
use opencl_sys::*;
use std::ffi::c_void;

pub struct Mapping {
    host: Strided,
    /// Where the block starts in the memory object. The first number counts bytes, also in an image.
    origin: [u64; 3],
    extent: [u64; 3],
    is_written: bool,
}

/// The host's pointer to the block's first byte, or null if the host does not see it.
pub fn address(block: &Strided) -> *mut c_void {
    block.view.mapped().map_or(std::ptr::null_mut(), |start| start.as_ptr().wrapping_add(block.start as usize).cast())
}

/// A copy between two places, unless they are the same bytes.
fn synchronise(from: Place, to: Place, extent: [u64; 3]) -> Result<Command> {
    match (&from, &to) {
        (Place::Linear(from), Place::Linear(to)) if address(from) == address(to) => Ok(Command::MARKER),
        _ => transfer(from, to, extent).map(Command::from),
    }
}

/// Gives the work, and where the host finds the block.
fn map(
    kind: cl_command_type,
    memory: &Ref<Memory>,
    flags: cl_map_flags,
    place: Place,
    [origin, extent]: [[u64; 3]; 2],
) -> Result<(Work, Strided)> {
    let discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
    ensure(discards || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0, CL_INVALID_VALUE)?;
    if flags & CL_MAP_READ != 0 {
        memory.check_host_reads()?;
    }
    if flags & !CL_MAP_READ != 0 {
        memory.check_host_writes()?;
    }
    let host = match (&memory.host, &place) {
        (Some(own), _) => own.moved(origin),
        (_, Place::Linear(block)) if block.view.mapped().is_some() && memory.context.devices.len() == 1 => {
            block.clone()
        }
        _ => Strided::tight(View::on_host(extent.iter().product()).or(Err(CL_MAP_FAILURE))?, extent),
    };
    owners::mapped(memory, &place, extent, address(&host).addr(), flags != CL_MAP_READ);
    let command = if discards { Command::MARKER } else { synchronise(place, Place::Linear(host.clone()), extent)? };
    lock(&memory.mappings).push(Mapping { host: host.clone(), origin, extent, is_written: flags != CL_MAP_READ });
    let mut work = Work::new(kind, command, &[memory]);
    work.pointer = address(&host);
    Ok((work, host))
}

pub fn map_buffer(
    queue: &Ref<Queue>,
    buffer: Handle<Memory>,
    is_blocking: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
) -> Result<Work> {
    let (buffer, extent) = (queue.memory(buffer)?, [size as u64, 1, 1]);
    let place = Place::tight(part(queue, &buffer, offset, size)?, extent);
    ensure(size > 0, CL_INVALID_VALUE)?;
    let (work, _) = map(CL_COMMAND_MAP_BUFFER, &buffer, flags, place, [[offset as u64, 0, 0], extent])?;
    Ok(work.blocking(is_blocking))
}

pub fn map_image(
    queue: &Ref<Queue>,
    image: Handle<Memory>,
    is_blocking: cl_bool,
    flags: cl_map_flags,
    origin: In<usize>,
    region: In<usize>,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
) -> Result<Work> {
    let Texels { memory, layout, place, origin, extent } = Texels::new(queue, image, &origin, &region)?;
    let has_slices = matches!(layout.shape, ImageShape::D1Array | ImageShape::D2Array | ImageShape::D3);
    ensure(!(row_pitch.is_null() || has_slices && slice_pitch.is_null()), CL_INVALID_VALUE)?;
    let (work, host) = map(CL_COMMAND_MAP_IMAGE, &memory, flags, place, [origin, extent])?;
    let [row, slice] = stated_pitches(layout.shape, [host.row_pitch, host.slice_pitch]);
    row_pitch.set(row);
    slice_pitch.set(slice);
    Ok(work.blocking(is_blocking))
}

pub fn unmap(queue: &Ref<Queue>, memory: Handle<Memory>, pointer: *mut c_void) -> Result<Work> {
    let memory = queue.memory(memory)?;
    let mut mappings = lock(&memory.mappings);
    let index = mappings.iter().rposition(|mapping| address(&mapping.host) == pointer).ok_or(CL_INVALID_VALUE)?;
    let Mapping { host, origin: [byte, row, slice], extent, is_written } = mappings.remove(index);
    owners::unmapped(&memory, pointer.addr());
    let place = match memory.layout {
        Some(layout) => {
            memory.image(queue)?.place([byte / layout.format.texel_size() as u64, row, slice].map(|at| at as u32))
        }
        None => Place::tight(part(queue, &memory, byte as usize, extent[0] as usize)?, extent),
    };
    let command = if is_written { synchronise(Place::Linear(host), place, extent)? } else { Command::MARKER };
    Ok(Work::new(CL_COMMAND_UNMAP_MEM_OBJECT, command, &[&memory]))
}
