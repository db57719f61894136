//! An OpenCL 3.0 platform, as a library for the ICD loader. It is a thin layer on the device layer.
//!
//! Each entry point is a safe function on typed parameters, and `table` makes a C function of it.
//! Invariant: no panic crosses the border, nothing is printed unasked, and nothing is torn down at exit, since programs
//! call in from their own destructors.

#![allow(unsafe_code, reason = "this crate is the boundary with OpenCL programs")]
#![allow(clippy::too_many_arguments, reason = "OpenCL fixes the signatures")]

mod answer;
mod border;
mod capture;
mod checking;
mod compile;
mod context;
mod copies;
mod device;
mod enqueue;
mod event;
mod extensions;
mod image;
mod image_copies;
mod kernel;
mod kernel_info;
mod launch;
mod mapping;
mod memory;
mod object;
mod platform;
mod program;
mod queue;
mod rect_copies;
mod sampler;
mod storage;
mod svm;
mod table;
mod unordered;

use opencl_sys::*;
use std::ffi::{c_char, c_void};

/// The version of the driver, which changes whenever its code does.
const BUILD: &str = env!("ACLSPV_BUILD");

/// A failure is one of OpenCL's error codes.
type Result<T = ()> = std::result::Result<T, cl_int>;

fn ensure(holds: bool, otherwise: cl_int) -> Result {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// How the loader finds the platform.
///
/// # Safety
/// As for `clGetPlatformIDs`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clIcdGetPlatformIDsKHR(
    room: cl_uint,
    out: *mut cl_platform_id,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: the caller's promise.
    table::TABLE.clGetPlatformIDs.map_or(CL_INVALID_OPERATION, |call| unsafe { call(room, out, count) })
}

/// How the loader finds the other functions that it calls before it has a handle.
///
/// # Safety
/// `name` is null or a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller's promise.
    unsafe { table::function_address(name) }
}
