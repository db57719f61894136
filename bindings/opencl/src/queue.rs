//! Command queues, and what every `clEnqueue..` does around its own work. Commands are never held back, so a flush
//! has nothing to do.

use crate::answer::Answer;
use crate::border::{In, Out, Param};
use crate::capture::Capture;
use crate::checking::owners;
use crate::context::Context;
use crate::device::{Device, IS_CHECKED};
use crate::event::{self, Event};
use crate::memory::Memory;
use crate::object::{Handle, Kind, Object, Ref};
use crate::unordered::Unordered;
use crate::{Result, ensure};
use aclspv_device::{Command, QueueOptions, Report, Status, code};
use opencl_sys::*;
use std::ffi::c_void;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const OFFERED_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    pub context: Ref<Context>,
    pub device: Ref<Device>,
    /// Of the device, in the context.
    pub index: usize,
    pub inner: Arc<aclspv_device::Queue>,
    /// For an out-of-order queue. In a context of several devices that too runs its commands in order, as it may.
    unordered: Option<Unordered>,
    pub flags: cl_command_queue_properties,
    properties: Vec<cl_queue_properties>,
    /// A command has failed, and no call has said so yet.
    has_failed: Arc<AtomicBool>,
}

/// What one `clEnqueue..` asks for.
pub struct Work {
    kind: cl_command_type,
    pub command: Command,
    /// They are brought to the queue's device first, and live until the command has run.
    pub memories: Vec<Ref<Memory>>,
    pub is_blocking: bool,
    /// What the call returns.
    pub pointer: *mut c_void,
    /// It runs when the command is complete.
    pub afterwards: Option<Box<dyn FnOnce() + Send>>,
    pub capture: Option<Capture>,
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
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

impl Queue {
    /// A memory object of this queue's context.
    pub fn memory(&self, memory: Handle<Memory>) -> Result<Ref<Memory>> {
        let memory = memory.get()?;
        ensure(memory.context == self.context, CL_INVALID_CONTEXT).map(|()| memory)
    }

    fn take_failure(&self) -> Result {
        ensure(!self.has_failed.swap(false, Relaxed), CL_OUT_OF_RESOURCES)
    }
}

pub fn create(context: Handle<Context>, device: Handle<Device>, flags: u64) -> Result<cl_command_queue> {
    open(context, device, flags, Vec::new())
}

pub fn create_with_properties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: In<cl_queue_properties>,
) -> Result<cl_command_queue> {
    let pairs = properties.properties(CL_INVALID_VALUE)?;
    ensure(pairs.iter().all(|&[name, _]| name == u64::from(CL_QUEUE_PROPERTIES)), CL_INVALID_VALUE)?;
    open(context, device, pairs.first().map_or(0, |&[_, flags]| flags), properties.echo(&pairs))
}

fn open(
    context: Handle<Context>,
    device: Handle<Device>,
    flags: u64,
    properties: Vec<u64>,
) -> Result<cl_command_queue> {
    let (context, device) = (context.get()?, device.get()?);
    let index = context.index_of(&device)?;
    let others = CL_QUEUE_ON_DEVICE | CL_QUEUE_ON_DEVICE_DEFAULT;
    ensure(flags & !(others | OFFERED_PROPERTIES) == 0, CL_INVALID_VALUE)?;
    ensure(flags & others == 0, CL_INVALID_QUEUE_PROPERTIES)?;

    let (reporter, has_failed) = (context.reporter, Arc::<AtomicBool>::default());
    let flag = has_failed.clone();
    let listener = move |_: &aclspv_device::Event, report: &Report| {
        if !report.printed.is_empty() {
            let mut out = std::io::stdout().lock();
            _ = out.write_all(&report.printed).and_then(|()| out.flush());
        }
        if report.error().is_none_or(|error| error.code != code::DEPENDENCY_FAILED) {
            report.diagnostics.iter().for_each(|diagnostic| reporter.tell(diagnostic));
            flag.fetch_or(report.error().is_some(), Relaxed);
        }
    };
    let options = QueueOptions { is_timed: flags & CL_QUEUE_PROFILING_ENABLE != 0, listener: Some(Box::new(listener)) };
    let inner = Arc::new(aclspv_device::Queue::new(device.open()?.backend.device(), options));
    let is_unordered = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 && context.devices.len() == 1;
    let unordered = is_unordered.then(Unordered::default);
    Ok(Object::new(Queue { context, device, index, inner, unordered, flags, properties, has_failed }).retained())
}

pub fn info(queue: Handle<Queue>, name: cl_command_queue_info) -> Result<Answer> {
    let queue = queue.get()?;
    Ok(match name {
        CL_QUEUE_CONTEXT => queue.context.handle().into(),
        CL_QUEUE_DEVICE => queue.device.handle().into(),
        CL_QUEUE_REFERENCE_COUNT => queue.reference_count().into(),
        CL_QUEUE_PROPERTIES => queue.flags.into(),
        CL_QUEUE_PROPERTIES_ARRAY => Answer::list(&queue.properties),
        CL_QUEUE_DEVICE_DEFAULT => 0usize.into(),
        CL_QUEUE_SIZE => return Err(CL_INVALID_COMMAND_QUEUE),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn flush(queue: Handle<Queue>) -> Result {
    queue.get().map(drop)
}

pub fn finish(queue: Handle<Queue>) -> Result {
    let queue = queue.get()?;
    match &queue.unordered {
        Some(unordered) => unordered.finish(),
        None => queue.inner.finish(),
    }
    queue.take_failure()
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
    let submit = |command: Command, after: Vec<aclspv_device::Event>| {
        let is_ready = || queue.inner.is_idle() && after.iter().all(|event| event.status() == Status::Complete);
        Ok(match queue.context.devices.len() {
            _ if let Some(unordered) = &queue.unordered => unordered.submit(&queue.inner, kind, command, after),
            1 if is_blocking || *IS_CHECKED && is_ready() => queue.inner.run(command, after),
            1 => queue.inner.submit(command, after),
            _ => crate::storage::submit_among_devices(&queue, command, after, &memories)?,
        })
    };
    let command = if event_out.is_null() { command.untimed() } else { command };
    owners::before(kind, &command, &memories);
    let inner = match capture {
        Some(capture) => capture.around(command, |command| submit(command, after.clone()))?,
        None => submit(command, after)?,
    };
    owners::after(&inner, &memories);
    if !memories.is_empty() || afterwards.is_some() {
        inner.on(Status::Complete, move |_| drop((afterwards.map(|afterwards| afterwards()), memories)));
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
