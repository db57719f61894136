//! Launches. A kernel's arguments are captured when it is enqueued.

use crate::border::In;
use crate::kernel::{Given, Kernel, local_memory};
use crate::object::{Handle, Ref};
use crate::queue::{Queue, Work};
use crate::{Result, checking, ensure, svm};
use aclspv_device::{Arg, Command, Dispatch, Grid, Limits, lock};
use opencl_sys::*;

pub fn range(
    queue: &Ref<Queue>,
    kernel: Handle<Kernel>,
    dimensions: cl_uint,
    offset: In<usize>,
    global: In<usize>,
    local: In<usize>,
) -> Result<Work> {
    let kernel = kernel.get()?;
    ensure((1..=3).contains(&dimensions), CL_INVALID_WORK_DIMENSION)?;
    let read = |sizes: &In<usize>, unused: u32, too_large: cl_int| {
        let mut all = [unused; 3];
        for (axis, size) in all.iter_mut().enumerate().take(dimensions as usize) {
            *size = sizes.at(axis).unwrap_or(0).try_into().or(Err(too_large))?;
        }
        Ok::<_, cl_int>(all)
    };
    ensure(!global.is_null(), CL_INVALID_GLOBAL_WORK_SIZE)?;
    let (global, offset) =
        (read(&global, 1, CL_INVALID_GLOBAL_WORK_SIZE)?, read(&offset, 0, CL_INVALID_GLOBAL_OFFSET)?);
    ensure((0..3).all(|axis| offset[axis].checked_add(global[axis].max(1) - 1).is_some()), CL_INVALID_GLOBAL_OFFSET)?;
    let local = match local.is_null() {
        true => kernel.record.workgroup_size.unwrap_or_else(|| Grid::choose_local_size(global)),
        false => read(&local, 1, CL_INVALID_WORK_ITEM_SIZE)?,
    };
    launch(queue, &kernel, CL_COMMAND_NDRANGE_KERNEL, Grid { dimensions, global, local, offset })
}

pub fn task(queue: &Ref<Queue>, kernel: Handle<Kernel>) -> Result<Work> {
    launch(queue, &*kernel.get()?, CL_COMMAND_TASK, Grid::SINGLE)
}

fn check_groups(grid: Grid, kernel: &Kernel, limits: &Limits) -> Result {
    let fixed = kernel.record.workgroup_size;
    ensure((0..3).all(|axis| grid.local[axis] <= limits.max_group_size[axis]), CL_INVALID_WORK_ITEM_SIZE)?;
    let divides = !grid.local.contains(&0) && (grid.is_uniform() || kernel.record.allows_partial_groups);
    let fits = grid.group_size() <= limits.max_group_invocations.into();
    ensure(divides && fits && fixed.is_none_or(|fixed| fixed == grid.local), CL_INVALID_WORK_GROUP_SIZE)
}

fn launch(queue: &Queue, kernel: &Kernel, kind: cl_command_type, grid: Grid) -> Result<Work> {
    ensure(kernel.program.context == queue.context, CL_INVALID_CONTEXT)?;
    let code = kernel.program.executable(&queue.device).and_then(|code| Some((code.kernels?, code.origin)));
    let ((executable, origin), limits) = (code.ok_or(CL_INVALID_PROGRAM_EXECUTABLE)?, &queue.device.info().limits);
    let (given, mut memories) = (lock(&kernel.args).clone(), Vec::new());
    let local_bytes = local_memory(&kernel.record, &given);
    let capture = |given: Option<Given>| match given.ok_or(CL_INVALID_KERNEL_ARGS)? {
        Given::Plain(arg) => Ok(arg),
        Given::Shared(address) => svm::view_at(&queue.context, std::ptr::without_provenance(address))
            .map(Arg::Buffer)
            .ok_or(CL_INVALID_KERNEL_ARGS),
        Given::Memory(memory) => {
            let memory = memory.upgrade().ok_or(CL_INVALID_KERNEL_ARGS)?;
            memories.push(memory.clone());
            match memory.layout {
                Some(_) => Ok(Arg::Image(memory.image(queue)?, Default::default())),
                None => memory.view(queue).map(Arg::Buffer),
            }
        }
    };
    let args = given.into_iter().map(capture).collect::<Result<_>>()?;
    if grid.global.contains(&0) {
        return Ok(Work::new(kind, Command::MARKER, &[]));
    }
    check_groups(grid, kernel, limits)?;
    ensure(local_bytes <= limits.local_memory_size, CL_OUT_OF_RESOURCES)?;
    let dispatch = Dispatch::new(&kernel.record.name, grid, args);
    let (command, capture) = match origin {
        None => (executable.command(dispatch).map_err(Into::into), None),
        Some(origin) => {
            let launch = checking::number(&dispatch);
            let capture = crate::capture::choose(kernel, &origin, &queue.device.info().name, &dispatch, &launch);
            (checking::command(kernel, &executable, dispatch, &launch), capture)
        }
    };
    let mut work = Work::new(kind, command.map_err(|why| queue.context.refuse(why))?, &[]);
    (work.memories, work.capture) = (memories, capture);
    Ok(work)
}
