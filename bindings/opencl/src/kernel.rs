//! Kernels: their arguments, and what a program may ask about them.

use crate::answer::Answer;
use crate::border::{In, Out, Param, bytes_at};
use crate::device::Device;
use crate::memory::Memory;
use crate::object::{Handle, Kind, Object, Ref};
use crate::program::Program;
use crate::sampler::Sampler;
use crate::{Result, ensure};
use aclspv_device::{Arg, Sort, lock};
use aclspv_driver::Feature;
use aclspv_driver::reflection::{self, AccessQualifier, AddressSpace};
use opencl_sys::*;
use std::ffi::{c_char, c_void};
use std::sync::{Arc, Mutex, Weak};

pub struct Kernel {
    pub program: Ref<Program>,
    /// As the first device has it. They all agree on the parameters.
    pub record: reflection::Kernel,
    pub args: Mutex<Vec<Option<Given>>>,
    _attachment: Arc<()>,
}

/// What a parameter has been set to.
#[derive(Clone)]
pub enum Given {
    /// Setting an argument does not retain it.
    Memory(Weak<Object<Memory>>),
    /// An address in shared virtual memory.
    Shared(usize),
    Plain(Arg),
}

impl Kind for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
}

impl Kernel {
    fn create(program: &Ref<Program>, record: &reflection::Kernel, args: Vec<Option<Given>>) -> cl_kernel {
        let (args, _attachment) = (Mutex::new(args), program.attachment.clone());
        Object::new(Kernel { program: program.clone(), record: record.clone(), args, _attachment }).retained()
    }

    fn parameter(&self, index: cl_uint) -> Result<&reflection::Argument> {
        self.record.args.get(index as usize).ok_or(CL_INVALID_ARG_INDEX)
    }

    /// A null handle stands for the program's only device.
    fn device(&self, device: Handle<Device>) -> Result<Ref<Device>> {
        let all: Vec<_> = self.program.devices().cloned().collect();
        match &all[..] {
            [only] if device.is_null() => Ok(only.clone()),
            _ => Some(device.get()?).filter(|device| all.contains(device)).ok_or(CL_INVALID_DEVICE),
        }
    }
}

pub fn create(program: Handle<Program>, name: In<c_char>) -> Result<cl_kernel> {
    let program = program.get()?;
    let (executable, name) = (program.first_executable()?, name.text().ok_or(CL_INVALID_VALUE)?);
    let record = executable.reflection().kernel(&name).ok_or(CL_INVALID_KERNEL_NAME)?;
    Ok(Kernel::create(&program, record, vec![None; record.args.len()]))
}

pub fn create_all(program: Handle<Program>, room: cl_uint, out: Out<Handle<Kernel>>, count: Out<cl_uint>) -> Result {
    let program = program.get()?;
    let executable = program.first_executable()?;
    let records = &executable.reflection().kernels;
    ensure(out.is_null() || room as usize >= records.len(), CL_INVALID_VALUE)?;
    for (index, record) in records.iter().enumerate().filter(|_| !out.is_null()) {
        out.set_at(index, Kernel::create(&program, record, vec![None; record.args.len()]));
    }
    count.set(records.len() as cl_uint);
    Ok(())
}

pub fn duplicate(kernel: Handle<Kernel>) -> Result<cl_kernel> {
    let kernel = kernel.get()?;
    let args = lock(&kernel.args).clone();
    Ok(Kernel::create(&kernel.program, &kernel.record, args))
}

pub fn set_argument(kernel: Handle<Kernel>, index: cl_uint, size: usize, value: *const c_void) -> Result {
    let kernel = kernel.get()?;
    let parameter = kernel.parameter(index)?;
    let handle = || {
        ensure(size == size_of::<cl_mem>(), CL_INVALID_ARG_SIZE).map(|()| In::<cl_mem>::from_raw(value.cast()).at(0))
    };
    let memory = |handle: cl_mem| {
        Some(Handle::<Memory>::from_raw(handle).get()?)
            .filter(|memory| memory.context == kernel.program.context)
            .ok_or(CL_INVALID_MEM_OBJECT)
    };
    let given = match parameter.sort() {
        Sort::Buffer => match handle()?.filter(|handle| !handle.is_null()).map(memory).transpose()? {
            Some(buffer) => ensure(buffer.layout.is_none(), CL_INVALID_MEM_OBJECT)
                .map(|()| Given::Memory(Arc::downgrade(&buffer)))?,
            None => Given::Plain(Arg::Null),
        },
        Sort::Image(shape) => {
            let image = memory(handle()?.ok_or(CL_INVALID_ARG_VALUE)?)?;
            ensure(image.layout.is_some_and(|layout| layout.shape == shape), CL_INVALID_MEM_OBJECT)?;
            let forbidden = match parameter.declared.as_ref().and_then(|declared| declared.access) {
                Some(AccessQualifier::WriteOnly) => CL_MEM_READ_ONLY,
                Some(AccessQualifier::ReadOnly) => CL_MEM_WRITE_ONLY,
                _ => 0,
            };
            ensure(image.flags & forbidden == 0, CL_INVALID_ARG_VALUE)?;
            Given::Memory(Arc::downgrade(&image))
        }
        Sort::Sampler => {
            let sampler = Handle::<Sampler>::from_raw(handle()?.ok_or(CL_INVALID_ARG_VALUE)?).get()?;
            ensure(sampler.context == kernel.program.context, CL_INVALID_SAMPLER)?;
            Given::Plain(Arg::Sampler(sampler.inner.into()))
        }
        Sort::Local => {
            ensure(value.is_null(), CL_INVALID_ARG_VALUE)?;
            ensure(size > 0, CL_INVALID_ARG_SIZE)?;
            Given::Plain(Arg::Local(size.try_into().unwrap_or(u32::MAX)))
        }
        Sort::Value(wanted) => {
            ensure(!value.is_null(), CL_INVALID_ARG_VALUE)?;
            ensure(size == wanted as usize, CL_INVALID_ARG_SIZE)?;
            Given::Plain(Arg::Value(bytes_at(value, size).unwrap_or_default().into()))
        }
        Sort::Varying => return Err(CL_INVALID_ARG_VALUE),
    };
    lock(&kernel.args)[index as usize] = Some(given);
    Ok(())
}

fn check_shared_memory(kernel: &Kernel) -> Result {
    ensure(kernel.program.devices().any(|device| device.is_interpreter()), CL_INVALID_OPERATION)
}

pub fn set_shared_argument(kernel: Handle<Kernel>, index: cl_uint, pointer: *const c_void) -> Result {
    let kernel = kernel.get()?;
    check_shared_memory(&kernel)?;
    ensure(kernel.parameter(index)?.sort() == Sort::Buffer, CL_INVALID_ARG_VALUE)?;
    let given = if pointer.is_null() { Given::Plain(Arg::Null) } else { Given::Shared(pointer.addr()) };
    lock(&kernel.args)[index as usize] = Some(given);
    Ok(())
}

/// A kernel can follow a pointer into any shared memory, so it need not be told which.
pub fn set_exec_info(kernel: Handle<Kernel>, name: cl_kernel_exec_info, _: usize, value: *const c_void) -> Result {
    check_shared_memory(&*kernel.get()?)?;
    match (name, In::<cl_bool>::from_raw(value.cast())) {
        (CL_KERNEL_EXEC_INFO_SVM_PTRS, _) => Ok(()),
        (CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM, wish) => {
            ensure(wish.at(0).ok_or(CL_INVALID_VALUE)? == 0, CL_INVALID_OPERATION)
        }
        _ => Err(CL_INVALID_VALUE),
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

/// The bytes of local memory that a launch would take with the arguments that are set.
pub fn local_memory(record: &reflection::Kernel, args: &[Option<Given>]) -> u64 {
    let passed =
        args.iter().map(|arg| if let Some(Given::Plain(Arg::Local(size))) = arg { u64::from(*size) } else { 0 });
    passed.sum::<u64>() + u64::from(record.workgroup_memory_size)
}

pub fn group_info(kernel: Handle<Kernel>, device: Handle<Device>, name: cl_kernel_work_group_info) -> Result<Answer> {
    let kernel = kernel.get()?;
    let (device, fixed) =
        (kernel.device(device)?, kernel.record.workgroup_size.map(|size| size.map(|axis| axis as usize)));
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
