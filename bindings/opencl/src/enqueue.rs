//! What every `clEnqueue..` does around its own work: it checks the wait list, submits, and hands out the event.
//! Markers and barriers are here too, since they have no other work.

use crate::border::{In, Out, Param};
use crate::capture::Capture;
use crate::checking::owners;
use crate::device::IS_CHECKED;
use crate::event::{self, Event};
use crate::memory::Memory;
use crate::object::{Handle, Ref};
use crate::queue::Queue;
use crate::{Result, ensure};
use aclspv_device::{Command, Status};
use opencl_sys::*;
use std::ffi::c_void;

/// What one `clEnqueue..` asks for.
pub struct Work {
    kind: cl_command_type,
    pub command: Command,
    /// The memory objects that it uses. They are brought to the queue's device first, and live until the command has run.
    pub memories: Vec<Ref<Memory>>,
    pub is_blocking: bool,
    /// The address that a mapping call returns.
    pub pointer: *mut c_void,
    /// Called when the command is complete.
    pub afterwards: Option<Box<dyn FnOnce() + Send>>,
    /// Set for the launch that `aclspv exec --capture` has asked for.
    pub capture: Option<Capture>,
}

impl Work {
    pub fn new(kind: cl_command_type, command: impl Into<Command>, memories: &[&Ref<Memory>]) -> Work {
        let (command, memories) = (command.into(), memories.iter().copied().cloned().collect());
        Work {
            kind,
            command,
            memories,
            is_blocking: false,
            pointer: std::ptr::null_mut(),
            afterwards: None,
            capture: None,
        }
    }

    pub fn blocking(self, is_blocking: cl_bool) -> Work {
        Work { is_blocking: is_blocking != 0, ..self }
    }
}

/// Checks the queue and the wait list, has `plan` say what to do, and submits that.
pub fn enqueue(
    queue: Handle<Queue>,
    plan: impl FnOnce(&Ref<Queue>) -> Result<Work>,
    count: cl_uint,
    wait_list: In<Handle<Event>>,
    event_out: Out<Handle<Event>>,
) -> Result<*mut c_void> {
    let queue = queue.get()?;
    let mut after = Vec::new();
    for event in wait_list.list(count, CL_INVALID_EVENT_WAIT_LIST)? {
        let event = event.get().or(Err(CL_INVALID_EVENT_WAIT_LIST))?;
        ensure(event.context == queue.context, CL_INVALID_CONTEXT)?;
        after.push(event.inner.clone());
    }
    let Work { kind, command, memories, is_blocking, pointer, afterwards, capture } = plan(&queue)?;
    let submit = |command, after| submit(&queue, kind, command, after, &memories, is_blocking);
    let command = if event_out.is_null() { command.untimed() } else { command };
    owners::before(kind, &command, &memories);
    let inner = match capture {
        Some(capture) => capture.around(command, |command| submit(command, after.clone()))?,
        None => submit(command, after)?,
    };
    owners::after(&inner, &memories);
    if !memories.is_empty() || afterwards.is_some() {
        inner.on(Status::Complete, move |_| {
            if let Some(afterwards) = afterwards {
                afterwards();
            }
            drop(memories);
        });
    }
    if is_blocking {
        inner.wait();
        queue.take_failure()?;
        ensure(!inner.has_failed(), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)?;
    }
    if !event_out.is_null() {
        event_out.set(event::of_command(&queue, kind, inner).retained());
    }
    Ok(pointer)
}

fn submit(
    queue: &Queue,
    kind: cl_command_type,
    command: Command,
    after: Vec<aclspv_device::Event>,
    memories: &[Ref<Memory>],
    is_blocking: bool,
) -> Result<aclspv_device::Event> {
    if let Some(unordered) = &queue.unordered {
        return Ok(unordered.submit(&queue.inner, kind, command, after));
    }
    if queue.context.devices.len() > 1 {
        return crate::storage::submit_among_devices(queue, command, after, memories);
    }
    // The checks hash a buffer after each command, so with them a command runs at once if nothing holds it up.
    let is_ready = || queue.inner.is_idle() && after.iter().all(|event| event.status() == Status::Complete);
    let runs_now = is_blocking || *IS_CHECKED && is_ready();
    Ok(if runs_now { queue.inner.run(command, after) } else { queue.inner.submit(command, after) })
}

pub fn marker(_: &Ref<Queue>) -> Result<Work> {
    Ok(Work::new(CL_COMMAND_MARKER, Command::MARKER, &[]))
}

pub fn barrier(_: &Ref<Queue>) -> Result<Work> {
    Ok(Work::new(CL_COMMAND_BARRIER, Command::MARKER, &[]))
}

/// OpenCL 1.1's marker, which has no wait list.
pub fn old_marker(queue: Handle<Queue>, event_out: Out<Handle<Event>>) -> Result {
    queue.get().and(ensure(!event_out.is_null(), CL_INVALID_VALUE))?;
    enqueue(queue, marker, 0, In::from_raw(std::ptr::null()), event_out).map(drop)
}

/// OpenCL 1.1's barrier, which has neither a wait list nor an event.
pub fn old_barrier(queue: Handle<Queue>) -> Result {
    enqueue(queue, barrier, 0, In::from_raw(std::ptr::null()), Out::from_raw(std::ptr::null_mut())).map(drop)
}

/// `clEnqueueWaitForEvents`, which is a barrier with a wait list.
pub fn old_wait(queue: Handle<Queue>, count: cl_uint, events: In<Handle<Event>>) -> Result {
    queue.get().and(ensure(count > 0 && !events.is_null(), CL_INVALID_VALUE))?;
    let enqueued = enqueue(queue, barrier, count, events, Out::from_raw(std::ptr::null_mut()));
    enqueued.map(drop).map_err(|code| if code == CL_INVALID_EVENT_WAIT_LIST { CL_INVALID_EVENT } else { code })
}
