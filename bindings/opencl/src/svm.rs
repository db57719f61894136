//! Shared virtual memory. Only the interpreter offers it, since Vulkan cannot promise a device the host's addresses.

use crate::border::{In, Out, Param, UserData, guarded};
use crate::context::Context;
use crate::copies::{between, fill_command};
use crate::enqueue::Work;
use crate::memory::{KERNEL_ACCESS, host_view};
use crate::object::{Handle, Ref};
use crate::queue::Queue;
use crate::{Result, ensure};
use aclspv_device::{Command, View, lock};
use aclspv_driver::run::shared_memory;
use opencl_sys::*;
use std::ffi::c_void;

type Free = unsafe extern "C" fn(cl_command_queue, cl_uint, *mut *mut c_void, *mut c_void);

/// The shared memory from `pointer` to the end of its allocation.
pub fn view_at(context: &Context, pointer: *const c_void) -> Option<View> {
    let shared = lock(&context.shared);
    let (start, whole) = shared.range(..=pointer.addr()).next_back()?;
    shared_memory::tail(whole, (pointer.addr() - start) as u64)
}

pub extern "C" fn allocate(
    context: cl_context,
    flags: cl_svm_mem_flags,
    size: usize,
    alignment: cl_uint,
) -> *mut c_void {
    let allocate = || {
        let context = Handle::<Context>::from_raw(context).get()?;
        let are_flags_right =
            flags & !(KERNEL_ACCESS | CL_MEM_SVM_FINE_GRAIN_BUFFER) == 0 && (flags & KERNEL_ACCESS).count_ones() <= 1;
        let is_aligned = alignment == 0 || alignment.is_power_of_two() && u64::from(alignment) <= View::ALIGNMENT;
        ensure(are_flags_right && is_aligned && size > 0, CL_INVALID_VALUE)?;
        ensure(context.devices.iter().any(|device| device.is_interpreter()), CL_INVALID_OPERATION)?;
        let view = shared_memory::allocate(size as u64).or(Err(CL_OUT_OF_HOST_MEMORY))?;
        let start = view.mapped().ok_or(CL_OUT_OF_HOST_MEMORY)?.as_ptr();
        lock(&context.shared).insert(start.addr(), view);
        Ok(start.cast())
    };
    // `clSVMAlloc` has no place for an error code.
    guarded(allocate).unwrap_or(std::ptr::null_mut())
}

pub extern "C" fn free(context: cl_context, pointer: *mut c_void) {
    if let Ok(context) = Handle::<Context>::from_raw(context).get() {
        lock(&context.shared).remove(&pointer.addr());
    }
}

fn work(queue: &Queue, kind: cl_command_type, command: Result<Command>) -> Result<Work> {
    ensure(queue.device.is_interpreter(), CL_INVALID_OPERATION)?;
    Ok(Work::new(kind, command?, &[]))
}

/// The bytes at `pointer`. A view of shared memory keeps it alive, since the program may free it right after enqueueing.
fn range(queue: &Queue, pointer: *const c_void, size: usize) -> Result<View> {
    match view_at(&queue.context, pointer) {
        Some(view) => view.slice(0, size as u64).or(Err(CL_INVALID_VALUE)),
        None => host_view(pointer, size as u64),
    }
}

pub fn enqueue_free(
    queue: &Ref<Queue>,
    count: cl_uint,
    pointers: Out<*mut c_void>,
    callback: Option<Free>,
    data: UserData,
) -> Result<Work> {
    let mut work = work(queue, CL_COMMAND_SVM_FREE, Ok(Command::MARKER))?;
    let (queue, pointers) = (queue.clone(), pointers.given::<UserData>().list(count, CL_INVALID_VALUE)?);
    work.afterwards = Some(Box::new(move || {
        let mut pointers = Vec::from_iter(pointers.into_iter().map(UserData::raw));
        match callback {
            // SAFETY: the caller gave this function for just this call.
            Some(callback) => unsafe { callback(queue.handle(), count, pointers.as_mut_ptr(), data.raw()) },
            None => pointers.into_iter().for_each(|pointer| free(queue.context.handle(), pointer)),
        }
    }));
    Ok(work)
}

pub fn copy(
    queue: &Ref<Queue>,
    is_blocking: cl_bool,
    to: *mut c_void,
    from: *const c_void,
    size: usize,
) -> Result<Work> {
    let copy = || {
        let copy = between(range(queue, from, size)?, range(queue, to, size)?)?;
        ensure(from.addr().abs_diff(to.addr()) >= size, CL_MEM_COPY_OVERLAP).map(|()| copy.into())
    };
    Ok(work(queue, CL_COMMAND_SVM_MEMCPY, copy())?.blocking(is_blocking))
}

pub fn fill(
    queue: &Ref<Queue>,
    to: *mut c_void,
    pattern: *const c_void,
    pattern_size: usize,
    size: usize,
) -> Result<Work> {
    let fill = range(queue, to, size).and_then(|view| fill_command(view, to.addr(), pattern, pattern_size));
    work(queue, CL_COMMAND_SVM_MEMFILL, fill)
}

/// The host and the kernels see the same bytes, so this and the next two only take their turn in the queue.
pub fn map(
    queue: &Ref<Queue>,
    is_blocking: cl_bool,
    _: cl_map_flags,
    pointer: *mut c_void,
    size: usize,
) -> Result<Work> {
    let marker = ensure(!pointer.is_null() && size > 0, CL_INVALID_VALUE).map(|()| Command::MARKER);
    Ok(work(queue, CL_COMMAND_SVM_MAP, marker)?.blocking(is_blocking))
}

pub fn unmap(queue: &Ref<Queue>, pointer: *mut c_void) -> Result<Work> {
    work(queue, CL_COMMAND_SVM_UNMAP, ensure(!pointer.is_null(), CL_INVALID_VALUE).map(|()| Command::MARKER))
}

pub fn migrate(queue: &Ref<Queue>, count: cl_uint, pointers: Out<*const c_void>, _: In<usize>, _: u64) -> Result<Work> {
    let marker = ensure(count > 0 && !pointers.is_null(), CL_INVALID_VALUE).map(|()| Command::MARKER);
    work(queue, CL_COMMAND_SVM_MIGRATE_MEM, marker)
}
