//! The table through which the loader reaches every entry point.

use crate::border::{Absent, Call, Create, Enqueue, In, Map, Out, Param, Query, UserData};
use crate::context::{self, Context};
use crate::event::{self, Event};
use crate::kernel::{self, Kernel};
use crate::memory::{self, Memory};
use crate::object::{Handle, Notify, release, retain};
use crate::program::{self, Program};
use crate::queue::{self, Queue};
use crate::sampler::{self, Sampler};
use crate::{copies, device, enqueue, image, image_copies, kernel_info, launch, mapping, platform, rect_copies, svm};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;
use std::ffi::{c_char, c_void};
use std::sync::LazyLock;

pub static TABLE: LazyLock<cl_icd_dispatch> = LazyLock::new(|| {
    // SAFETY: every entry is an optional function, and zeros are `None`.
    let mut table = unsafe { std::mem::zeroed() };
    [add_devices, add_memory, add_programs, add_commands, add_absent].iter().for_each(|add| add(&mut table));
    if *device::IS_CHECKED { crate::checking::calls::watch(table) } else { table }
});

fn add_devices(t: &mut cl_icd_dispatch) {
    t.clGetPlatformIDs = platform::ids.call();
    t.clGetPlatformInfo = platform::info.query();
    t.clGetExtensionFunctionAddress = Some(function_address);
    t.clGetExtensionFunctionAddressForPlatform = Some(function_address_for_platform);
    t.clUnloadCompiler = (|| Ok(())).call();
    t.clUnloadPlatformCompiler = platform::unload_compiler.call();
    t.clGetDeviceIDs = platform::device_ids.call();
    t.clGetDeviceInfo = device::info.query();
    t.clRetainDevice = device::retain_or_release.call();
    t.clReleaseDevice = device::retain_or_release.call();
    t.clCreateSubDevices = device::partition.call();
    t.clCreateContext = context::create.create();
    t.clCreateContextFromType = context::create_from_type.create();
    t.clRetainContext = retain::<Context>.call();
    t.clReleaseContext = release::<Context>.call();
    t.clGetContextInfo = context::info.query();
    t.clSetContextDestructorCallback = context::add_destructor.call();
    t.clCreateCommandQueue = queue::create.create();
    t.clCreateCommandQueueWithProperties = queue::create_with_properties.create();
    t.clRetainCommandQueue = retain::<Queue>.call();
    t.clReleaseCommandQueue = release::<Queue>.call();
    t.clGetCommandQueueInfo = queue::info.query();
    t.clFlush = queue::flush.call();
    t.clFinish = queue::finish.call();
    t.clCreateUserEvent = event::create_user.create();
    t.clSetUserEventStatus = event::set_user_status.call();
    t.clRetainEvent = retain::<Event>.call();
    t.clReleaseEvent = release::<Event>.call();
    t.clWaitForEvents = event::wait.call();
    t.clSetEventCallback = event::add_callback.call();
    t.clGetEventInfo = event::info.query();
    t.clGetEventProfilingInfo = event::profiling_info.query();
}

fn add_memory(t: &mut cl_icd_dispatch) {
    t.clCreateBuffer = memory::create_buffer.create();
    t.clCreateBufferWithProperties = memory::create_buffer_with_properties.create();
    t.clCreateSubBuffer = memory::create_sub_buffer.create();
    t.clRetainMemObject = retain::<Memory>.call();
    t.clReleaseMemObject = release::<Memory>.call();
    t.clGetMemObjectInfo = memory::info.query();
    t.clSetMemObjectDestructorCallback = memory::add_destructor.call();
    t.clCreateImage = image::create.create();
    t.clCreateImageWithProperties = image::create_with_properties.create();
    t.clCreateImage2D = image::create_2d.create();
    t.clCreateImage3D = image::create_3d.create();
    t.clGetSupportedImageFormats = image::supported_formats.call();
    t.clGetImageInfo = image::info.query();
    t.clCreateSampler = sampler::create.create();
    t.clCreateSamplerWithProperties = sampler::create_with_properties.create();
    t.clRetainSampler = retain::<Sampler>.call();
    t.clReleaseSampler = release::<Sampler>.call();
    t.clGetSamplerInfo = sampler::info.query();
    t.clSVMAlloc = Some(svm::allocate);
    t.clSVMFree = Some(svm::free);
}

fn add_programs(t: &mut cl_icd_dispatch) {
    t.clCreateProgramWithSource = program::create_with_source.create();
    t.clCreateProgramWithBinary = program::create_with_binary.create();
    t.clCreateProgramWithBuiltInKernels = program::create_with_built_in_kernels.create();
    t.clRetainProgram = retain::<Program>.call();
    t.clReleaseProgram = release::<Program>.call();
    t.clBuildProgram = program::build.call();
    t.clCompileProgram = program::compile.call();
    t.clLinkProgram = Some(link_program);
    t.clGetProgramInfo = program::info.query();
    t.clGetProgramBuildInfo = program::build_info.query();
    t.clCreateKernel = kernel::create.create();
    t.clCreateKernelsInProgram = kernel::create_all.call();
    t.clCloneKernel = kernel::duplicate.create();
    t.clRetainKernel = retain::<Kernel>.call();
    t.clReleaseKernel = release::<Kernel>.call();
    t.clSetKernelArg = kernel::set_argument.call();
    t.clSetKernelArgSVMPointer = kernel::set_shared_argument.call();
    t.clSetKernelExecInfo = kernel::set_exec_info.call();
    t.clGetKernelInfo = kernel_info::info.query();
    t.clGetKernelArgInfo = kernel_info::argument_info.query();
    t.clGetKernelWorkGroupInfo = kernel_info::group_info.query();
    t.clGetKernelSubGroupInfo = kernel_info::sub_group_info.call();
    t.clGetKernelSubGroupInfoKHR = kernel_info::sub_group_info.call();
}

fn add_commands(t: &mut cl_icd_dispatch) {
    t.clEnqueueNDRangeKernel = launch::range.enqueue();
    t.clEnqueueTask = launch::task.enqueue();
    t.clEnqueueReadBuffer = copies::read.enqueue();
    t.clEnqueueWriteBuffer = copies::write.enqueue();
    t.clEnqueueCopyBuffer = copies::copy.enqueue();
    t.clEnqueueFillBuffer = copies::fill.enqueue();
    t.clEnqueueReadBufferRect = rect_copies::read.enqueue();
    t.clEnqueueWriteBufferRect = rect_copies::write.enqueue();
    t.clEnqueueCopyBufferRect = rect_copies::copy.enqueue();
    t.clEnqueueMigrateMemObjects = copies::migrate.enqueue();
    t.clEnqueueReadImage = image_copies::read.enqueue();
    t.clEnqueueWriteImage = image_copies::write.enqueue();
    t.clEnqueueCopyImage = image_copies::copy.enqueue();
    t.clEnqueueCopyImageToBuffer = image_copies::copy_to_buffer.enqueue();
    t.clEnqueueCopyBufferToImage = image_copies::copy_from_buffer.enqueue();
    t.clEnqueueFillImage = image_copies::fill.enqueue();
    t.clEnqueueMapBuffer = mapping::map_buffer.map();
    t.clEnqueueMapImage = mapping::map_image.map();
    t.clEnqueueUnmapMemObject = mapping::unmap.enqueue();
    t.clEnqueueMarkerWithWaitList = enqueue::marker.enqueue();
    t.clEnqueueBarrierWithWaitList = enqueue::barrier.enqueue();
    t.clEnqueueMarker = enqueue::old_marker.call();
    t.clEnqueueWaitForEvents = enqueue::old_wait.call();
    t.clEnqueueBarrier = enqueue::old_barrier.call();
    t.clEnqueueSVMFree = svm::enqueue_free.enqueue();
    t.clEnqueueSVMMemcpy = svm::copy.enqueue();
    t.clEnqueueSVMMemFill = svm::fill.enqueue();
    t.clEnqueueSVMMap = svm::map.enqueue();
    t.clEnqueueSVMUnmap = svm::unmap.enqueue();
    t.clEnqueueSVMMigrateMem = svm::migrate.enqueue();
}

/// What is not offered. The loader may still call it, so each refuses in the way that OpenCL 3.0 asks for.
fn add_absent(t: &mut cl_icd_dispatch) {
    macro_rules! absent {
        ($($name:ident)*) => { $(t.$name = Absent::absent();)* };
    }
    absent!(clSetCommandQueueProperty clEnqueueNativeKernel clCreatePipe clCreateProgramWithIL);
    absent!(clGetDeviceAndHostTimer clGetHostTimer clSetDefaultDeviceCommandQueue);
    absent!(clSetProgramReleaseCallback clSetProgramSpecializationConstant);
    absent!(clCreateFromGLBuffer clCreateFromGLTexture clCreateFromGLTexture2D clCreateFromGLTexture3D);
    absent!(clCreateFromGLRenderbuffer clGetGLObjectInfo clGetGLTextureInfo clGetGLContextInfoKHR);
    absent!(clEnqueueAcquireGLObjects clEnqueueReleaseGLObjects clCreateEventFromGLsyncKHR);
    absent!(clCreateSubDevicesEXT clRetainDeviceEXT clReleaseDeviceEXT);
    absent!(clCreateFromEGLImageKHR clEnqueueAcquireEGLObjectsKHR clEnqueueReleaseEGLObjectsKHR clCreateEventFromEGLSyncKHR);
    t.clGetPipeInfo = (|_: Handle<Memory>, _: cl_pipe_info| Err(CL_INVALID_MEM_OBJECT)).query();
}

pub unsafe extern "C" fn function_address(name: *const c_char) -> *mut c_void {
    let address = match In::<c_char>::from_raw(name).text().as_deref() {
        Some("clIcdGetPlatformIDsKHR") => TABLE.clGetPlatformIDs.map(|function| function as *mut c_void),
        Some("clGetPlatformInfo") => TABLE.clGetPlatformInfo.map(|function| function as *mut c_void),
        Some("clGetKernelSubGroupInfoKHR") => TABLE.clGetKernelSubGroupInfoKHR.map(|function| function as *mut c_void),
        _ => None,
    };
    address.unwrap_or(std::ptr::null_mut())
}

unsafe extern "C" fn function_address_for_platform(_: cl_platform_id, name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { function_address(name) }
}

/// The one function that returns a handle together with an error.
extern "C" fn link_program(
    context: cl_context,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    input_count: cl_uint,
    inputs: *const cl_program,
    callback: Option<Notify>,
    data: *mut c_void,
    code: *mut cl_int,
) -> cl_program {
    let (devices, inputs) = ((count, In::from_raw(devices)), (input_count, In::from_raw(inputs)));
    let (callback, mut made) = ((callback, UserData::from_raw(data)), std::ptr::null_mut());
    let link = || program::link(Handle::from_raw(context), devices, In::from_raw(options), inputs, callback, &mut made);
    Out::<cl_int>::from_raw(code).set(crate::border::status(link));
    made
}
