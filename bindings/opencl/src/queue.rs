//! Command queues. Commands start without being asked to, so a flush has nothing to do.

use crate::answer::Answer;
use crate::border::In;
use crate::context::Context;
use crate::device::Device;
use crate::memory::Memory;
use crate::object::{Handle, Kind, Object, Ref};
use crate::unordered::Unordered;
use crate::{Result, ensure};
use aclspv_device::{QueueOptions, Report, code};
use opencl_sys::*;
use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const OFFERED_PROPERTIES: cl_command_queue_properties =
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | CL_QUEUE_PROFILING_ENABLE;

pub struct Queue {
    pub context: Ref<Context>,
    pub device: Ref<Device>,
    /// The place of its device among those of the context.
    pub index: usize,
    pub inner: Arc<aclspv_device::Queue>,
    /// Set for an out-of-order queue in a context of one device. With several devices such a queue runs in order.
    pub unordered: Option<Unordered>,
    pub flags: cl_command_queue_properties,
    properties: Vec<cl_queue_properties>,
    /// A command has failed, and no call has said so yet.
    has_failed: Arc<AtomicBool>,
}

impl Kind for Queue {
    const INVALID: cl_int = CL_INVALID_COMMAND_QUEUE;
}

impl Queue {
    /// A memory object of this queue's context.
    pub fn memory(&self, memory: Handle<Memory>) -> Result<Ref<Memory>> {
        let memory = memory.get()?;
        ensure(memory.context == self.context, CL_INVALID_CONTEXT).map(|()| memory)
    }

    /// Fails once if a command has failed since the last call.
    pub fn take_failure(&self) -> Result {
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
        // A command that failed only because an earlier one did has nothing new to report.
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
