//! What a device says of the extensions of the language that have queries of their own.

use crate::answer::{Answer, version};
use crate::device::Device;
use aclspv_driver::Feature;
use opencl_sys::*;

// The names of `cl_ext_float_atomics`, which the bindings lack.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4232;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
/// The low half is for global memory, and the high half for local memory.
const ADD_MIN_AND_MAX_EVERYWHERE: cl_bitfield = 0x0006_0006;

/// Whether hosts are told of an extension that kernels have. Those that find Intel's sub-group functions take
/// sub-groups to have 8 work-items without requiring it, as OpenCV's matrix product does, and would compute wrongly.
pub fn is_announced(name: &str) -> bool {
    !name.starts_with("cl_intel_subgroups")
}

pub fn version_of(name: &str) -> cl_version {
    if name == "cl_khr_integer_dot_product" { version(2, 0) } else { version(1, 0) }
}

#[allow(non_upper_case_globals, reason = "OpenCL spells 4x8 so")]
pub fn info(device: &Device, name: cl_device_info) -> Option<Answer> {
    let atomics_if = |has_them: bool| Answer::from(if has_them { ADD_MIN_AND_MAX_EVERYWHERE } else { 0 });
    Some(match name {
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => atomics_if(true),
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => {
            atomics_if(device.has(Feature::Float64) && device.has(Feature::Int64Atomics))
        }
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => atomics_if(false),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR => (CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_KHR
            | CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED_KHR)
            .into(),
        // Signed, unsigned and mixed products, and then the saturating ones, which take more than one instruction.
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED_KHR => {
            let is_fast = cl_bool::from(device.has(Feature::IntegerDot) && device.device_type() == CL_DEVICE_TYPE_GPU);
            Answer::list(&[is_fast, is_fast, is_fast, CL_FALSE, CL_FALSE, CL_FALSE])
        }
        CL_DEVICE_SUB_GROUP_SIZES_INTEL if device.has(Feature::Subgroups) => {
            let sizes = device.info().limits.subgroup_sizes.clone().filter(|size| size.is_power_of_two());
            Answer::list(&Vec::from_iter(sizes.map(|size| size as usize)))
        }
        _ => return None,
    })
}
