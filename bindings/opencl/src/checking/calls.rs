//! Stands between the loader and each entry point, to tell of the calls that fail.

use super::explanations::explain;
use aclspv_device::{Report, failure};
use aclspv_driver::Severity;
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::OnceLock;

/// OpenCL leaves the names of queries from this number on to vendors.
const FIRST_VENDOR_QUERY: usize = 0x4000;

thread_local! {
    static CURRENT: Cell<&'static str> = const { Cell::new("a call") };
}

/// The name of the function that this thread is in.
pub fn current() -> &'static str {
    CURRENT.get()
}

/// The table that does the work.
static REAL: OnceLock<cl_icd_dispatch> = OnceLock::new();

/// One field of the table, as a type. A C function can capture nothing, so this is how it knows what it wraps.
trait Field<F> {
    const NAME: &'static str;
    fn real() -> F;
}

/// The type of a field. `watched` gives a function that calls the real one, and then explains any failure.
trait Watch: Sized {
    fn watched<E: Field<Self>>() -> Self;
}

/// A handle, a pointer or an integer. Each argument of OpenCL is one of those.
fn word<T>(argument: &T) -> usize {
    let mut bytes = [0; size_of::<usize>()];
    // SAFETY: it copies no more than either has, and such a value has no padding.
    unsafe { std::ptr::from_ref(argument).cast::<u8>().copy_to(bytes.as_mut_ptr(), size_of::<T>().min(bytes.len())) };
    usize::from_le_bytes(bytes)
}

fn report_failure(name: &'static str, code: cl_int, arguments: &[usize]) {
    // A program can learn whether a vendor's query exists only by trying it, so that failure is not reported.
    let is_probe = name.ends_with("Info") && matches!(*arguments, [.., FIRST_VENDOR_QUERY..=0xffff, _, _, _]);
    if code == CL_SUCCESS || is_probe && code == CL_INVALID_VALUE {
        return;
    }
    let Ok((code_name, why)) = std::panic::catch_unwind(|| explain(name, code, arguments)) else { return };
    let mut report = Report::from(failure("failed-call", format!("{name} fails with {code_name}: {why}")));
    // Programs try calls to see whether they work, so this alone is no fault.
    report.diagnostics[0].severity = Severity::Warning;
    super::tell(&report.diagnostics[0], None, &format!("{name} {code} {}", why.replace(char::is_numeric, "")));
}

macro_rules! watches {
    () => {};
    ($first:ident: $first_ty:ident $(, $arg:ident: $ty:ident)*) => {
        watches!(@ $first: $first_ty $(, $arg: $ty)*);
        watches!($($arg: $ty),*);
    };
    (@ $($arg:ident: $ty:ident),*) => {
        impl<$($ty),*> Watch for Option<unsafe extern "C" fn($($ty),*) -> cl_int> {
            fn watched<E: Field<Self>>() -> Self {
                unsafe extern "C" fn c<E: Field<Option<unsafe extern "C" fn($($ty),*) -> cl_int>>, $($ty),*>($($arg: $ty),*) -> cl_int {
                    let words = [$(word(&$arg)),*];
                    CURRENT.set(E::NAME);
                    // SAFETY: the caller's promise.
                    let code = E::real().map_or(CL_INVALID_OPERATION, |real| unsafe { real($($arg),*) });
                    report_failure(E::NAME, code, &words);
                    code
                }
                Some(c::<E, $($ty),*>)
            }
        }

        impl<$($ty),*> Watch for Option<unsafe extern "C" fn($($ty,)* *mut cl_int) -> *mut c_void> {
            fn watched<E: Field<Self>>() -> Self {
                unsafe extern "C" fn c<E: Field<Option<unsafe extern "C" fn($($ty,)* *mut cl_int) -> *mut c_void>>, $($ty),*>(
                    $($arg: $ty,)* out: *mut cl_int,
                ) -> *mut c_void {
                    let (words, mut code) = ([$(word(&$arg)),*], CL_INVALID_OPERATION);
                    CURRENT.set(E::NAME);
                    // SAFETY: the caller's promise.
                    let made = E::real().map_or(std::ptr::null_mut(), |real| unsafe { real($($arg,)* &mut code) });
                    report_failure(E::NAME, code, &words);
                    <crate::border::Out<cl_int> as crate::border::Param>::from_raw(out).set(code);
                    made
                }
                Some(c::<E, $($ty),*>)
            }
        }
    };
}

watches!(a: A, b: B, c0: C, d: D, e: E0, f: F, g: G, h: H, i: I, j: J, k: K, l: L, m: M, n: N);

/// The same table, with each function that can fail watched.
pub fn watch(real: cl_icd_dispatch) -> cl_icd_dispatch {
    let mut table = *REAL.get_or_init(|| real);
    macro_rules! watch {
        ($($name:ident)*) => {$({
            struct Entry;
            impl<F: Copy> Field<F> for Entry {
                const NAME: &'static str = stringify!($name);
                fn real() -> F {
                    let field = &REAL.get().expect("it is set before any call").$name;
                    // SAFETY: `watched` is only ever given this for the type of this field.
                    unsafe { *std::ptr::from_ref(field).cast::<F>() }
                }
            }
            table.$name = Watch::watched::<Entry>();
        })*};
    }
    watch!(clGetPlatformInfo clGetDeviceIDs clGetDeviceInfo clCreateSubDevices clRetainDevice clReleaseDevice);
    watch!(clCreateContext clCreateContextFromType clRetainContext clReleaseContext clGetContextInfo);
    watch!(clCreateCommandQueue clCreateCommandQueueWithProperties clRetainCommandQueue clReleaseCommandQueue);
    watch!(clGetCommandQueueInfo clSetCommandQueueProperty clFlush clFinish clSetContextDestructorCallback);
    watch!(clCreateUserEvent clSetUserEventStatus clRetainEvent clReleaseEvent clWaitForEvents clSetEventCallback);
    watch!(clGetEventInfo clGetEventProfilingInfo clGetDeviceAndHostTimer clGetHostTimer);
    watch!(clCreateBuffer clCreateBufferWithProperties clCreateSubBuffer clRetainMemObject clReleaseMemObject);
    watch!(clGetMemObjectInfo clSetMemObjectDestructorCallback clCreatePipe clGetPipeInfo);
    watch!(clCreateImage clCreateImageWithProperties clCreateImage2D clCreateImage3D clGetSupportedImageFormats);
    watch!(clGetImageInfo clCreateSampler clCreateSamplerWithProperties clRetainSampler clReleaseSampler);
    watch!(clGetSamplerInfo clCreateProgramWithSource clCreateProgramWithBinary clCreateProgramWithIL);
    watch!(clCreateProgramWithBuiltInKernels clRetainProgram clReleaseProgram clBuildProgram clCompileProgram);
    watch!(clLinkProgram clGetProgramInfo clGetProgramBuildInfo clSetProgramSpecializationConstant);
    watch!(clCreateKernel clCreateKernelsInProgram clCloneKernel clRetainKernel clReleaseKernel clSetKernelArg);
    watch!(clSetKernelArgSVMPointer clSetKernelExecInfo clGetKernelInfo clGetKernelArgInfo);
    watch!(clGetKernelWorkGroupInfo clGetKernelSubGroupInfo clEnqueueNDRangeKernel clEnqueueTask clEnqueueNativeKernel);
    watch!(clEnqueueReadBuffer clEnqueueWriteBuffer clEnqueueCopyBuffer clEnqueueFillBuffer clEnqueueReadBufferRect);
    watch!(clEnqueueWriteBufferRect clEnqueueCopyBufferRect clEnqueueMigrateMemObjects clEnqueueReadImage);
    watch!(clEnqueueWriteImage clEnqueueCopyImage clEnqueueCopyImageToBuffer clEnqueueCopyBufferToImage);
    watch!(clEnqueueFillImage clEnqueueMapBuffer clEnqueueMapImage clEnqueueUnmapMemObject clEnqueueMarker);
    watch!(clEnqueueMarkerWithWaitList clEnqueueBarrierWithWaitList clEnqueueWaitForEvents clEnqueueBarrier);
    watch!(clEnqueueSVMFree clEnqueueSVMMemcpy clEnqueueSVMMemFill clEnqueueSVMMap clEnqueueSVMUnmap);
    watch!(clEnqueueSVMMigrateMem clCreateFromGLBuffer clCreateFromGLTexture);
    table
}
