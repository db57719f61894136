//! Reads, writes and copies of a block within a buffer, whose rows and slices may have gaps between them.

use crate::border::In;
use crate::copies::transfer;
use crate::enqueue::Work;
use crate::memory::{Memory, host_view};
use crate::object::{Handle, Ref};
use crate::queue::Queue;
use crate::{Result, ensure};
use aclspv_device::{Place, Strided, Transfer, View};
use opencl_sys::*;
use std::ffi::c_void;
use std::sync::Arc;

/// A block in `view`. A pitch of 0 means that the rows or slices have no gaps between them.
fn block(view: View, origin: [u64; 3], [row, rows, slices]: [u64; 3], pitches: [usize; 2]) -> Result<Strided> {
    let row_pitch = if pitches[0] == 0 { row } else { pitches[0] as u64 };
    let least = row_pitch.saturating_mul(rows);
    let slice_pitch = if pitches[1] == 0 { least } else { pitches[1] as u64 };
    ensure(![row, rows, slices].contains(&0) && row_pitch >= row && slice_pitch >= least, CL_INVALID_VALUE)?;
    Ok(Strided { view, start: 0, row_pitch, slice_pitch }.moved(origin))
}

/// A block in the program's memory. The size of that memory is not known, so the view ends where the block does.
pub fn host_block(host: *const c_void, origin: [u64; 3], extent: [u64; 3], pitches: [usize; 2]) -> Result<Strided> {
    let block = block(host_view(host, 0)?, origin, extent, pitches)?;
    let end = block.offset_of([extent[0], extent[1] - 1, extent[2] - 1]);
    ensure(end <= isize::MAX as u64, CL_INVALID_VALUE)?;
    Ok(Strided { view: host_view(host, end)?, ..block })
}

pub fn read(
    queue: &Ref<Queue>,
    buffer: Handle<Memory>,
    is_blocking: cl_bool,
    origin: In<usize>,
    host_origin: In<usize>,
    region: In<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: *mut c_void,
) -> Result<Work> {
    let (buffer, extent) = (queue.memory(buffer)?, region.triple()?);
    let from = block(buffer.view(queue)?, origin.triple()?, extent, [row_pitch, slice_pitch])?;
    let to = host_block(host, host_origin.triple()?, extent, [host_row_pitch, host_slice_pitch])?;
    let copy = transfer(Place::Linear(from), Place::Linear(to), extent)?;
    buffer.check_host_reads()?;
    Ok(Work::new(CL_COMMAND_READ_BUFFER_RECT, copy, &[&buffer]).blocking(is_blocking))
}

pub fn write(
    queue: &Ref<Queue>,
    buffer: Handle<Memory>,
    is_blocking: cl_bool,
    origin: In<usize>,
    host_origin: In<usize>,
    region: In<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: *const c_void,
) -> Result<Work> {
    let (buffer, extent) = (queue.memory(buffer)?, region.triple()?);
    let from = host_block(host, host_origin.triple()?, extent, [host_row_pitch, host_slice_pitch])?;
    let to = block(buffer.view(queue)?, origin.triple()?, extent, [row_pitch, slice_pitch])?;
    let copy = transfer(Place::Linear(from), Place::Linear(to), extent)?;
    buffer.check_host_writes()?;
    Ok(Work::new(CL_COMMAND_WRITE_BUFFER_RECT, copy, &[&buffer]).blocking(is_blocking))
}

pub fn copy(
    queue: &Ref<Queue>,
    source: Handle<Memory>,
    target: Handle<Memory>,
    from_origin: In<usize>,
    to_origin: In<usize>,
    region: In<usize>,
    from_row_pitch: usize,
    from_slice_pitch: usize,
    to_row_pitch: usize,
    to_slice_pitch: usize,
) -> Result<Work> {
    let (source, target, extent) = (queue.memory(source)?, queue.memory(target)?, region.triple()?);
    let from = block(source.view(queue)?, from_origin.triple()?, extent, [from_row_pitch, from_slice_pitch])?;
    let to = block(target.view(queue)?, to_origin.triple()?, extent, [to_row_pitch, to_slice_pitch])?;
    ensure(source != target || from.row_pitch == to.row_pitch || from.slice_pitch == to.slice_pitch, CL_INVALID_VALUE)?;
    let copy = transfer(Place::Linear(from), Place::Linear(to), extent)?;
    ensure(!(Arc::ptr_eq(&source.storage, &target.storage) && rows_overlap(&copy)), CL_MEM_COPY_OVERLAP)?;
    Ok(Work::new(CL_COMMAND_COPY_BUFFER_RECT, copy, &[&source, &target]))
}

/// Whether two blocks in one allocation share a byte. The rows of each are in rising order, so one walk tells.
fn rows_overlap(copy: &Transfer) -> bool {
    let (Place::Linear(from), Place::Linear(to)) = copy.ends() else { return false };
    let starts = |block: &Strided| Vec::from_iter(copy.rows().map(|row| block.view.offset() + block.offset_of(row)));
    let (sources, length) = (starts(from), copy.extent()[0]);
    starts(to).into_iter().any(|target| {
        let first_after = sources.partition_point(|&source| source + length <= target);
        sources.get(first_after).is_some_and(|&source| source < target + length)
    })
}
