//! What a program may ask about a kernel: its arguments, its work-groups and its sub-groups.

use crate::answer::Answer;
use crate::border::{In, Out, Param};
use crate::device::Device;
use crate::kernel::{Kernel, local_memory};
use crate::object::{Handle, Ref};
use crate::{Result, ensure};
use aclspv_device::lock;
use aclspv_driver::Feature;
use aclspv_driver::reflection::{self, AccessQualifier, AddressSpace};
use opencl_sys::*;
use std::ffi::c_void;

impl Kernel {
    /// A null handle stands for the program's only device.
    fn device(&self, device: Handle<Device>) -> Result<Ref<Device>> {
        let all: Vec<_> = self.program.devices().cloned().collect();
        match &all[..] {
            [only] if device.is_null() => Ok(only.clone()),
            _ => Some(device.get()?).filter(|device| all.contains(device)).ok_or(CL_INVALID_DEVICE),
        }
    }
}

pub fn info(kernel: Handle<Kernel>, name: cl_kernel_info) -> Result<Answer> {
    let kernel = kernel.get()?;
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => kernel.record.name.as_str().into(),
        CL_KERNEL_NUM_ARGS => (kernel.record.args.len() as cl_uint).into(),
        CL_KERNEL_REFERENCE_COUNT => kernel.reference_count().into(),
        CL_KERNEL_CONTEXT => kernel.program.context.handle().into(),
        CL_KERNEL_PROGRAM => kernel.program.handle().into(),
        CL_KERNEL_ATTRIBUTES => attributes(&kernel.record).as_str().into(),
        _ => return Err(CL_INVALID_VALUE),
    })
}

fn attributes(record: &reflection::Kernel) -> String {
    let group = record.workgroup_size.map(|[x, y, z]| format!("reqd_work_group_size({x},{y},{z})"));
    let sub_group = record.subgroup_size.map(|size| format!("intel_reqd_sub_group_size({size})"));
    Vec::from_iter(group.into_iter().chain(sub_group).chain(record.hints.iter().cloned())).join(" ")
}

pub fn argument_info(kernel: Handle<Kernel>, index: cl_uint, name: cl_kernel_arg_info) -> Result<Answer> {
    let kernel = kernel.get()?;
    let (parameter, program) = (kernel.parameter(index)?, &kernel.program);
    let is_kept = program.devices().filter_map(|device| program.executable(device)).any(|code| code.has_argument_info);
    let declared = parameter.declared.as_ref().filter(|_| is_kept).ok_or(CL_KERNEL_ARG_INFO_NOT_AVAILABLE)?;
    let flag = |is_set: bool, bit: u32| if is_set { u64::from(bit) } else { 0 };
    Ok(match name {
        CL_KERNEL_ARG_NAME => parameter.name.as_str().into(),
        CL_KERNEL_ARG_TYPE_NAME => declared.type_name.as_str().into(),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Answer::from(match declared.address_space {
            AddressSpace::Global => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            AddressSpace::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            AddressSpace::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
            _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Answer::from(match declared.access {
            Some(AccessQualifier::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            Some(AccessQualifier::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            Some(AccessQualifier::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            None => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => Answer::from(
            flag(declared.is_const, CL_KERNEL_ARG_TYPE_CONST)
                | flag(declared.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT)
                | flag(declared.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
        ),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn group_info(kernel: Handle<Kernel>, device: Handle<Device>, name: cl_kernel_work_group_info) -> Result<Answer> {
    let kernel = kernel.get()?;
    let device = kernel.device(device)?;
    let fixed = kernel.record.workgroup_size.map(|size| size.map(|axis| axis as usize));
    let limits = &device.info().limits;
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => {
            fixed.map_or(limits.max_group_invocations as usize, |size| size.iter().product()).into()
        }
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => Answer::list(&fixed.unwrap_or_default()),
        CL_KERNEL_LOCAL_MEM_SIZE => local_memory(&kernel.record, &lock(&kernel.args)).into(),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => (limits.subgroup_size as usize).into(),
        CL_KERNEL_PRIVATE_MEM_SIZE | CL_KERNEL_SPILL_MEM_SIZE_INTEL => 0u64.into(),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn sub_group_info(
    kernel: Handle<Kernel>,
    device: Handle<Device>,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: *const c_void,
    room: usize,
    place: *mut c_void,
    size: Out<usize>,
) -> Result {
    let kernel = kernel.get()?;
    let (device, required) = (kernel.device(device)?, kernel.record.subgroup_size);
    ensure(device.has(Feature::Subgroups), CL_INVALID_OPERATION)?;
    let limits = &device.info().limits;
    let (width, most) = (required.unwrap_or(limits.subgroup_size) as usize, limits.max_group_invocations as usize);
    // The input is a local size of one to three numbers, or one count of sub-groups.
    let count = Some(input_size / size_of::<usize>()).filter(|count| (1..=3).contains(count)).unwrap_or(0);
    let product = || {
        let numbers = In::<usize>::from_raw(input.cast()).list(count as cl_uint, CL_INVALID_VALUE)?;
        numbers.into_iter().reduce(usize::saturating_mul).ok_or(CL_INVALID_VALUE)
    };
    let answer = match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => product().map(|_| width)?.into(),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => product()?.div_ceil(width).into(),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            let items = product()?.saturating_mul(width);
            let sizes = if items <= most { [items, 1, 1] } else { [0; 3] };
            Answer::list(&sizes[..(room / size_of::<usize>()).clamp(1, 3)])
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => most.div_ceil(width).into(),
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => 0usize.into(),
        CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL => (required.unwrap_or(0) as usize).into(),
        _ => return Err(CL_INVALID_VALUE),
    };
    answer.give(room, place, size)
}
