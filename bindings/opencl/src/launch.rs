//! Launches. Each takes a copy of its kernel's arguments, so the program may set others right after enqueueing it.

use crate::border::In;
use crate::enqueue::Work;
use crate::kernel::{Given, Kernel, local_memory};
use crate::memory::Memory;
use crate::object::{Handle, Ref};
use crate::queue::Queue;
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

/// The argument on the queue's device. Its memory object, if it has one, is added to `memories`.
fn resolve(queue: &Queue, given: Option<Given>, memories: &mut Vec<Ref<Memory>>) -> Result<Arg> {
    match given.ok_or(CL_INVALID_KERNEL_ARGS)? {
        Given::Plain(arg) => Ok(arg),
        Given::Shared(address) => {
            let view = svm::view_at(&queue.context, std::ptr::without_provenance(address));
            view.map(Arg::Buffer).ok_or(CL_INVALID_KERNEL_ARGS)
        }
        Given::Memory(memory) => {
            let memory = memory.upgrade().ok_or(CL_INVALID_KERNEL_ARGS)?;
            memories.push(memory.clone());
            match memory.layout {
                Some(_) => Ok(Arg::Image(memory.image(queue)?, Default::default())),
                None => memory.view(queue).map(Arg::Buffer),
            }
        }
    }
}

fn launch(queue: &Queue, kernel: &Kernel, kind: cl_command_type, grid: Grid) -> Result<Work> {
    ensure(kernel.program.context == queue.context, CL_INVALID_CONTEXT)?;
    let code = kernel.program.executable(&queue.device).and_then(|code| Some((code.kernels?, code.origin)));
    let (executable, origin) = code.ok_or(CL_INVALID_PROGRAM_EXECUTABLE)?;
    let limits = &queue.device.info().limits;
    let (given, mut memories) = (lock(&kernel.args).clone(), Vec::new());
    let local_bytes = local_memory(&kernel.record, &given);
    let args = given.into_iter().map(|given| resolve(queue, given, &mut memories)).collect::<Result<_>>()?;
    if grid.global.contains(&0) {
        return Ok(Work::new(kind, Command::MARKER, &[]));
    }
    check_groups(grid, kernel, limits)?;
    ensure(local_bytes <= limits.local_memory_size, CL_OUT_OF_RESOURCES)?;
    let dispatch = Dispatch::new(&kernel.record.name, grid, args);
    // A program keeps its origin only if its launches are checked or may be captured.
    let (command, capture) = match origin {
        None => (executable.command(dispatch).map_err(Into::into), None),
        Some(origin) => {
            let launch = checking::count_launch(&dispatch);
            let capture = crate::capture::choose(kernel, &origin, &queue.device.info().name, &dispatch, &launch);
            (checking::command(kernel, &executable, dispatch, &launch), capture)
        }
    };
    let mut work = Work::new(kind, command.map_err(|why| queue.context.refuse(why))?, &[]);
    (work.memories, work.capture) = (memories, capture);
    Ok(work)
}
