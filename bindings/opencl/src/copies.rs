//! Reads, writes, copies and fills of buffers.

use crate::border::{In, bytes_at};
use crate::enqueue::Work;
use crate::memory::{Memory, host_view};
use crate::object::{Handle, Ref};
use crate::queue::Queue;
use crate::{Result, ensure};
use aclspv_device::{Command, Place, Transfer, View};
use opencl_sys::*;
use std::ffi::c_void;

/// A range of `buffer`, on the queue's device.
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
