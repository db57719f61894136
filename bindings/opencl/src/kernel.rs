//! Making kernels, and setting their arguments.

use crate::border::{In, Out, Param, bytes_at};
use crate::memory::Memory;
use crate::object::{Handle, Kind, Object, Ref};
use crate::program::Program;
use crate::sampler::Sampler;
use crate::{Result, ensure};
use aclspv_device::{Arg, Sort, lock};
use aclspv_driver::reflection::{self, AccessQualifier};
use opencl_sys::*;
use std::ffi::{c_char, c_void};
use std::sync::{Arc, Mutex, Weak};

pub struct Kernel {
    pub program: Ref<Program>,
    /// Its reflection record on the first device. All devices agree on the parameters.
    pub record: reflection::Kernel,
    pub args: Mutex<Vec<Option<Given>>>,
    /// A clone of [`Program::attachment`], which keeps the program from being built again.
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

    pub fn parameter(&self, index: cl_uint) -> Result<&reflection::Argument> {
        self.record.args.get(index as usize).ok_or(CL_INVALID_ARG_INDEX)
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
    if !out.is_null() {
        for (index, record) in records.iter().enumerate() {
            out.set_at(index, Kernel::create(&program, record, vec![None; record.args.len()]));
        }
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
    // `value` points to a handle. This is `None` if `value` itself is null.
    let handle = || -> Result<Option<*mut c_void>> {
        ensure(size == size_of::<cl_mem>(), CL_INVALID_ARG_SIZE)?;
        Ok(In::<cl_mem>::from_raw(value.cast()).at(0))
    };
    let memory = |handle: cl_mem| -> Result<Ref<Memory>> {
        let memory = Handle::<Memory>::from_raw(handle).get()?;
        ensure(memory.context == kernel.program.context, CL_INVALID_MEM_OBJECT)?;
        Ok(memory)
    };
    let given = match parameter.sort() {
        Sort::Buffer => match handle()? {
            Some(handle) if !handle.is_null() => {
                let buffer = memory(handle)?;
                ensure(buffer.layout.is_none(), CL_INVALID_MEM_OBJECT)?;
                Given::Memory(Arc::downgrade(&buffer))
            }
            _ => Given::Plain(Arg::Null),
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

/// The bytes of local memory that a launch would take with the arguments that are set.
pub fn local_memory(record: &reflection::Kernel, args: &[Option<Given>]) -> u64 {
    let passed =
        args.iter().map(|arg| if let Some(Given::Plain(Arg::Local(size))) = arg { u64::from(*size) } else { 0 });
    passed.sum::<u64>() + u64::from(record.workgroup_memory_size)
}
