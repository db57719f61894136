//! Says why a call has failed: from its arguments where the cause is a common one, and else from its error code.

use crate::border::{In, Param};
use crate::kernel::{Kernel, local_memory};
use crate::memory::Memory;
use crate::object::{Handle, Kind, Ref};
use crate::program::{self, Program};
use crate::queue::Queue;
use aclspv_device::{Sort, View, lock};
use opencl_sys::*;
use std::ffi::c_char;

macro_rules! meanings {
    ($($code:ident => $meaning:literal,)*) => {
        const MEANINGS: &[(cl_int, &str, &str)] = &[$(($code, stringify!($code), $meaning),)*];
    };
}

meanings! {
    CL_DEVICE_NOT_FOUND => "no device is of that type",
    CL_DEVICE_NOT_AVAILABLE => "the device cannot be opened",
    CL_MEM_OBJECT_ALLOCATION_FAILURE => "there is no room for the memory object",
    CL_OUT_OF_RESOURCES => "a command has failed, or needs more than the device has",
    CL_PROFILING_INFO_NOT_AVAILABLE => "the queue lacks CL_QUEUE_PROFILING_ENABLE, or the command is not complete",
    CL_MEM_COPY_OVERLAP => "the two ends of the copy overlap",
    CL_IMAGE_FORMAT_MISMATCH => "the two images have different formats",
    CL_IMAGE_FORMAT_NOT_SUPPORTED => "clGetSupportedImageFormats does not list that format",
    CL_BUILD_PROGRAM_FAILURE => "the source has errors",
    CL_MAP_FAILURE => "there is no room for the mapping",
    CL_MISALIGNED_SUB_BUFFER_OFFSET => "the origin is no multiple of CL_DEVICE_MEM_BASE_ADDR_ALIGN",
    CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST => "a command that it waits for has failed",
    CL_COMPILE_PROGRAM_FAILURE => "the source has errors",
    CL_LINK_PROGRAM_FAILURE => "the objects do not link, and the build log says why",
    CL_KERNEL_ARG_INFO_NOT_AVAILABLE => "the program was not built with -cl-kernel-arg-info",
    CL_INVALID_VALUE => "an argument is out of range, unknown, or null where it must not be",
    CL_INVALID_DEVICE_TYPE => "the device type is none of OpenCL's",
    CL_INVALID_PLATFORM => "the handle is not that of a platform",
    CL_INVALID_DEVICE => "the handle is not that of a device of this context or program",
    CL_INVALID_CONTEXT => "the context has been released, or the objects belong to different ones",
    CL_INVALID_QUEUE_PROPERTIES => "the device does not offer such a queue",
    CL_INVALID_COMMAND_QUEUE => "the handle is not that of a queue, or that has been released",
    CL_INVALID_HOST_PTR => "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only with those",
    CL_INVALID_MEM_OBJECT => "the handle is not that of a memory object of the right kind, or that has been released",
    CL_INVALID_IMAGE_FORMAT_DESCRIPTOR => "the image format is null, or none of OpenCL's",
    CL_INVALID_IMAGE_SIZE => "the image is empty, or larger than the device takes",
    CL_INVALID_SAMPLER => "the handle is not that of a sampler, or that has been released",
    CL_INVALID_BINARY => "the binary is damaged or of another build, so the program must be built from its source",
    CL_INVALID_BUILD_OPTIONS => "an option is unknown or malformed",
    CL_INVALID_PROGRAM => "the handle is not that of a program, or that has been released",
    CL_INVALID_PROGRAM_EXECUTABLE => "the program has not been built for this device",
    CL_INVALID_KERNEL_NAME => "the program has no such kernel",
    CL_INVALID_KERNEL => "the handle is not that of a kernel, or that has been released",
    CL_INVALID_ARG_INDEX => "the kernel has no such argument",
    CL_INVALID_ARG_VALUE => "the value does not suit the parameter",
    CL_INVALID_ARG_SIZE => "the size is not that of the parameter",
    CL_INVALID_KERNEL_ARGS => "an argument has not been set, or its memory has been released",
    CL_INVALID_WORK_DIMENSION => "a launch has one, two or three dimensions",
    CL_INVALID_WORK_GROUP_SIZE => "the local size does not suit the launch, the kernel or the device",
    CL_INVALID_WORK_ITEM_SIZE => "the local size is above CL_DEVICE_MAX_WORK_ITEM_SIZES",
    CL_INVALID_GLOBAL_OFFSET => "the offset and the global size together exceed 32 bits",
    CL_INVALID_EVENT_WAIT_LIST => "the wait list does not fit its count, or holds a released event",
    CL_INVALID_EVENT => "the handle is not that of an event, or that has been released",
    CL_INVALID_OPERATION => "the object's flags or state forbid it, or the platform does not offer it",
    CL_INVALID_BUFFER_SIZE => "the size is 0, or above CL_DEVICE_MAX_MEM_ALLOC_SIZE",
    CL_INVALID_GLOBAL_WORK_SIZE => "the global size is null, or exceeds 32 bits",
    CL_INVALID_PROPERTY => "a property is unknown, repeated, or has a wrong value",
    CL_INVALID_IMAGE_DESCRIPTOR => "the image's type, sizes and pitches do not fit together",
    CL_INVALID_COMPILER_OPTIONS => "an option is unknown or malformed",
    CL_INVALID_LINKER_OPTIONS => "an option is unknown or malformed",
}

/// The name of the code, and the reason.
pub fn explain(function: &str, code: cl_int, arguments: &[usize]) -> (String, String) {
    let known = MEANINGS.iter().find(|known| known.0 == code);
    let general = || known.map_or("see the specification", |known| known.2).into();
    let name = known.map_or_else(|| code.to_string(), |known| known.1.into());
    (name, particular(function, code, arguments).unwrap_or_else(general))
}

fn object<T: Kind>(handle: usize) -> Option<Ref<T>> {
    Handle::from_raw(std::ptr::with_exposed_provenance_mut(handle)).get().ok()
}

fn list<T: Param>(address: usize) -> In<T> {
    In::from_raw(std::ptr::with_exposed_provenance(address))
}

/// The reason that the arguments show. Each is a machine word, in the order of the function's parameters.
fn particular(function: &str, code: cl_int, arguments: &[usize]) -> Option<String> {
    match (function, code, arguments) {
        ("clSetKernelArg", _, &[kernel, index, size, value]) => argument(&*object(kernel)?, code, index, size, value),
        ("clEnqueueNDRangeKernel", _, &[queue, kernel, dimensions @ 1..=3, _, global, local, ..]) => {
            let sizes =
                |address| Option::<Vec<_>>::from_iter((0..dimensions).map(|axis| list::<usize>(address).at(axis)));
            launch(&*object(queue)?, &*object(kernel)?, code, sizes(global)?, sizes(local))
        }
        ("clCreateKernel", CL_INVALID_KERNEL_NAME, &[program, name]) => {
            let (executable, name) =
                (object::<Program>(program)?.first_executable().ok()?, list::<c_char>(name).text()?);
            let names = Vec::from_iter(executable.reflection().kernels.iter().map(|kernel| kernel.name.as_str()));
            Some(format!("the program has no kernel '{name}', only: {}", names.join(", ")))
        }
        ("clBuildProgram" | "clCompileProgram", _, &[program, ..]) => {
            let log = program::first_log(&*object(program)?);
            (!log.is_empty() && code != CL_INVALID_OPERATION).then(|| format!("its log is\n{}", log.trim_end()))
        }
        ("clEnqueueReadBuffer" | "clEnqueueWriteBuffer", CL_INVALID_VALUE, &[_, buffer, _, offset, size, ..])
        | ("clEnqueueMapBuffer" | "clEnqueueFillBuffer", CL_INVALID_VALUE, &[_, buffer, _, _, offset, size, ..]) => {
            overrun(buffer, offset, size)
        }
        ("clEnqueueCopyBuffer", CL_INVALID_VALUE, &[_, from, to, from_offset, to_offset, size, ..]) => {
            overrun(from, from_offset, size).or_else(|| overrun(to, to_offset, size))
        }
        ("clCreateSubBuffer", CL_INVALID_VALUE, &[buffer, _, _, region]) => {
            overrun(buffer, list::<usize>(region).at(0)?, list::<usize>(region).at(1)?)
        }
        ("clCreateSubBuffer", CL_MISALIGNED_SUB_BUFFER_OFFSET, &[_, _, _, region]) => {
            Some(format!("the origin {} is no multiple of {}", list::<usize>(region).at(0)?, View::ALIGNMENT))
        }
        ("clEnqueueUnmapMemObject", CL_INVALID_VALUE, _) => Some("the pointer is not that of a mapping of it".into()),
        (_, CL_INVALID_VALUE, &[.., name, room, place, _]) if function.ends_with("Info") => Some(match place {
            0 => format!("there is no query {name:#x}"),
            _ => format!("there is no query {name:#x}, or its answer needs more than {room} bytes"),
        }),
        _ => None,
    }
}

fn overrun(buffer: usize, offset: usize, size: usize) -> Option<String> {
    let room = object::<Memory>(buffer)?.size;
    (offset.saturating_add(size) as u64 > room)
        .then(|| format!("{size} bytes at offset {offset} do not fit in a buffer of {room}"))
}

fn argument(kernel: &Kernel, code: cl_int, index: usize, size: usize, value: usize) -> Option<String> {
    let name = &kernel.record.name;
    let Some(parameter) = kernel.record.args.get(index) else {
        return Some(format!("'{name}' has {} arguments, so none has the index {index}", kernel.record.args.len()));
    };
    let why = match (code, parameter.sort()) {
        (CL_INVALID_ARG_SIZE, Sort::Value(_) | Sort::Local) => format!("the size is {size}"),
        (CL_INVALID_ARG_SIZE, _) => format!("the size is {size}, and not that of a handle"),
        (CL_INVALID_ARG_VALUE, Sort::Local) => "the value is not null".into(),
        (CL_INVALID_ARG_VALUE, _) if value == 0 => "the value is null".into(),
        (CL_INVALID_ARG_VALUE, Sort::Image(_)) => "the image's flags forbid the parameter's access".into(),
        (CL_INVALID_MEM_OBJECT | CL_INVALID_SAMPLER, _) => {
            "the value is no live object of that kind in this context".into()
        }
        _ => return None,
    };
    Some(format!("argument {index} of '{name}', '{}', is {}, but {why}", parameter.name, parameter.expectation()))
}

fn is_size(given: &[usize], wanted: [u32; 3]) -> bool {
    (0..3).all(|axis| given.get(axis).copied().unwrap_or(1) == wanted[axis] as usize)
}

fn launch(
    queue: &Queue,
    kernel: &Kernel,
    code: cl_int,
    global: Vec<usize>,
    local: Option<Vec<usize>>,
) -> Option<String> {
    let (name, limits, args) = (&kernel.record.name, &queue.device.info().limits, lock(&kernel.args));
    match (code, local, kernel.record.workgroup_size) {
        (CL_INVALID_KERNEL_ARGS, ..) => {
            let index = args.iter().position(Option::is_none)?;
            Some(format!("argument {index} of '{name}', '{}', has not been set", kernel.record.args[index].name))
        }
        (CL_OUT_OF_RESOURCES, ..) => {
            let (needed, room) = (local_memory(&kernel.record, &args), limits.local_memory_size);
            (needed > room).then(|| format!("'{name}' needs {needed} bytes of local memory, but the device has {room}"))
        }
        (CL_INVALID_WORK_GROUP_SIZE, local, Some(fixed))
            if !local.as_ref().is_some_and(|local| is_size(local, fixed)) =>
        {
            Some(format!(
                "'{name}' requires the local size {fixed:?}, which this launch of global size {global:?} cannot have \
                 or does not give"
            ))
        }
        (CL_INVALID_WORK_GROUP_SIZE | CL_INVALID_WORK_ITEM_SIZE, Some(local), _) => {
            let (items, most) = (local.iter().copied().fold(1, usize::saturating_mul), limits.max_group_invocations);
            Some(match items > most as usize {
                true => format!("the local size {local:?} has {items} work-items, but the device takes {most}"),
                false => format!("the local size {local:?} does not divide the global size {global:?}"),
            })
        }
        _ => None,
    }
}
