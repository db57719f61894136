//! Reads, writes, copies and fills of buffers.

use crate::border::{In, bytes_at};
use crate::memory::{Memory, host_view};
use crate::object::{Handle, Ref};
use crate::queue::{Queue, Work};
use crate::{Result, ensure};
use aclspv_device::{Command, Place, Strided, Transfer, View};
use opencl_sys::*;
use std::ffi::c_void;
use std::sync::Arc;

pub fn part(queue: &Queue, buffer: &Memory, offset: usize, size: usize) -> Result<View> {
    buffer.view(queue)?.slice(offset as u64, size as u64).or(Err(CL_INVALID_VALUE))
}

pub fn transfer(from: Place, to: Place, extent: [u64; 3]) -> Result<Transfer> {
    Transfer::new(from, to, extent).or(Err(CL_INVALID_VALUE))
}

pub fn between(from: View, to: View) -> Result<Transfer> {
    Transfer::between(from, to).or(Err(CL_MEM_COPY_OVERLAP))
}

/// A read into the buffer's own host memory is allowed, so these two ends may be the same bytes.
fn with_host(from: View, to: View) -> Result<Transfer> {
    let extent = [from.size(), 1, 1];
    transfer(Place::tight(from, extent), Place::tight(to, extent), extent)
}

pub fn read(
    queue: &Ref<Queue>,
    buffer: Handle<Memory>,
    is_blocking: cl_bool,
    offset: usize,
    size: usize,
    host: *mut c_void,
) -> Result<Work> {
    let buffer = queue.memory(buffer)?;
    let copy = with_host(part(queue, &buffer, offset, size)?, host_view(host, size as u64)?)?;
    buffer.check_host_reads()?;
    Ok(Work::new(CL_COMMAND_READ_BUFFER, copy, &[&buffer]).blocking(is_blocking))
}

pub fn write(
    queue: &Ref<Queue>,
    buffer: Handle<Memory>,
    is_blocking: cl_bool,
    offset: usize,
    size: usize,
    host: *const c_void,
) -> Result<Work> {
    let buffer = queue.memory(buffer)?;
    let copy = with_host(host_view(host, size as u64)?, part(queue, &buffer, offset, size)?)?;
    buffer.check_host_writes()?;
    Ok(Work::new(CL_COMMAND_WRITE_BUFFER, copy, &[&buffer]).blocking(is_blocking))
}

pub fn copy(
    queue: &Ref<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_offset: usize,
    to_offset: usize,
    size: usize,
) -> Result<Work> {
    let (from, to) = (queue.memory(from)?, queue.memory(to)?);
    let copy = between(part(queue, &from, from_offset, size)?, part(queue, &to, to_offset, size)?)?;
    ensure(size > 0, CL_INVALID_VALUE)?;
    Ok(Work::new(CL_COMMAND_COPY_BUFFER, copy, &[&from, &to]))
}

/// The pattern is one of OpenCL's scalars or vectors, and fits a whole number of times before the start too.
pub fn fill_command(view: View, start: usize, pattern: *const c_void, pattern_size: usize) -> Result<Command> {
    ensure(
        pattern_size.is_power_of_two() && pattern_size <= 128 && start.is_multiple_of(pattern_size),
        CL_INVALID_VALUE,
    )?;
    Command::fill(view, &bytes_at(pattern, pattern_size).ok_or(CL_INVALID_VALUE)?).or(Err(CL_INVALID_VALUE))
}

pub fn fill(
    queue: &Ref<Queue>,
    buffer: Handle<Memory>,
    pattern: *const c_void,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result<Work> {
    let buffer = queue.memory(buffer)?;
    let fill = fill_command(part(queue, &buffer, offset, size)?, offset, pattern, pattern_size)?;
    Ok(Work::new(CL_COMMAND_FILL_BUFFER, fill, &[&buffer]))
}

pub fn migrate(queue: &Ref<Queue>, count: cl_uint, list: In<Handle<Memory>>, flags: u64) -> Result<Work> {
    let known = CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED;
    ensure(count > 0 && flags & !known == 0, CL_INVALID_VALUE)?;
    let memories = list.list(count, CL_INVALID_VALUE)?.into_iter().map(|memory| queue.memory(memory));
    let memories = memories.collect::<Result<Vec<_>>>()?;
    Ok(Work::new(CL_COMMAND_MIGRATE_MEM_OBJECTS, Command::MARKER, &Vec::from_iter(&memories)))
}

/// A block in `view`. A pitch of 0 stands for the least.
pub fn block(view: View, origin: [u64; 3], [row, rows, slices]: [u64; 3], pitches: [usize; 2]) -> Result<Strided> {
    let row_pitch = if pitches[0] == 0 { row } else { pitches[0] as u64 };
    let least = row_pitch.saturating_mul(rows);
    let slice_pitch = if pitches[1] == 0 { least } else { pitches[1] as u64 };
    ensure(![row, rows, slices].contains(&0) && row_pitch >= row && slice_pitch >= least, CL_INVALID_VALUE)?;
    Ok(Strided { view, start: 0, row_pitch, slice_pitch }.moved(origin))
}

/// The same in the program's memory, of which only the block itself says how long it is.
pub fn host_block(host: *const c_void, origin: [u64; 3], extent: [u64; 3], pitches: [usize; 2]) -> Result<Strided> {
    let block = block(host_view(host, 0)?, origin, extent, pitches)?;
    let end = block.offset_of([extent[0], extent[1] - 1, extent[2] - 1]);
    ensure(end <= isize::MAX as u64, CL_INVALID_VALUE)?;
    Ok(Strided { view: host_view(host, end)?, ..block })
}

pub fn read_rect(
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

pub fn write_rect(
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

pub fn copy_rect(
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
