//! Events: of commands, and the program's own.

use crate::answer::Answer;
use crate::border::{In, UserData};
use crate::context::Context;
use crate::object::{Handle, Kind, Object, Ref};
use crate::queue::Queue;
use crate::{Result, ensure};
use aclspv_device::{Report, Status, code, failure};
use opencl_sys::*;
use std::ffi::c_void;
use std::sync::OnceLock;

pub struct Event {
    pub context: Ref<Context>,
    pub inner: aclspv_device::Event,
    queue: Option<Ref<Queue>>,
    kind: cl_command_type,
    /// What the program set its own event to.
    user_status: OnceLock<cl_int>,
}

impl Kind for Event {
    const INVALID: cl_int = CL_INVALID_EVENT;
}

impl Event {
    fn status(&self) -> cl_int {
        match self.inner.status() {
            Status::Queued => CL_QUEUED,
            Status::Submitted => CL_SUBMITTED,
            Status::Running => CL_RUNNING,
            Status::Complete => match (self.user_status.get(), self.inner.report().and_then(Report::error)) {
                (Some(&status), _) => status,
                (_, None) => CL_COMPLETE,
                (_, Some(error)) if error.code == code::DEPENDENCY_FAILED => {
                    CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST
                }
                (_, Some(_)) => CL_OUT_OF_RESOURCES,
            },
        }
    }
}

pub fn of_command(queue: &Ref<Queue>, kind: cl_command_type, inner: aclspv_device::Event) -> Ref<Event> {
    let (context, queue) = (queue.context.clone(), Some(queue.clone()));
    Object::new(Event { context, inner, queue, kind, user_status: OnceLock::new() })
}

pub fn create_user(context: Handle<Context>) -> Result<cl_event> {
    let (context, inner) = (context.get()?, aclspv_device::Event::default());
    inner.advance(Status::Submitted);
    let event = Event { context, inner, queue: None, kind: CL_COMMAND_USER, user_status: OnceLock::new() };
    Ok(Object::new(event).retained())
}

pub fn set_user_status(event: Handle<Event>, status: cl_int) -> Result {
    let event = event.get()?;
    ensure(event.kind == CL_COMMAND_USER, CL_INVALID_EVENT)?;
    ensure(status <= CL_COMPLETE, CL_INVALID_VALUE)?;
    event.user_status.set(status).or(Err(CL_INVALID_OPERATION))?;
    let failed = || failure(code::CANCELLED, format!("a user event was set to {status}")).into();
    event.inner.complete(if status == CL_COMPLETE { Report::default() } else { failed() });
    Ok(())
}

pub fn wait(count: cl_uint, events: In<Handle<Event>>) -> Result {
    ensure(count > 0, CL_INVALID_VALUE)?;
    let events = events.list(count, CL_INVALID_VALUE)?.iter().map(Handle::get).collect::<Result<Vec<_>>>()?;
    ensure(events.iter().all(|event| event.context == events[0].context), CL_INVALID_CONTEXT)?;
    let failures = events.iter().filter(|event| event.inner.wait().error().is_some()).count();
    ensure(failures == 0, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
}

pub fn add_callback(
    event: Handle<Event>,
    wanted: cl_int,
    callback: Option<unsafe extern "C" fn(cl_event, cl_int, *mut c_void)>,
    data: UserData,
) -> Result {
    let (event, callback) = (event.get()?, callback.ok_or(CL_INVALID_VALUE)?);
    let status = match wanted {
        CL_SUBMITTED => Status::Submitted,
        CL_RUNNING => Status::Running,
        CL_COMPLETE => Status::Complete,
        _ => return Err(CL_INVALID_VALUE),
    };
    event.inner.clone().on(status, move |_| {
        // A failed command passes its error code, which is negative, in the place of the status that was asked for.
        let status = event.status();
        let told = if status < 0 { status } else { wanted };
        // SAFETY: the caller gave this function for just this call.
        unsafe { callback(event.handle(), told, data.raw()) }
    });
    Ok(())
}

pub fn info(event: Handle<Event>, name: cl_event_info) -> Result<Answer> {
    let event = event.get()?;
    Ok(match name {
        CL_EVENT_COMMAND_QUEUE => event.queue.as_ref().map_or(std::ptr::null_mut(), |queue| queue.handle()).into(),
        CL_EVENT_CONTEXT => event.context.handle().into(),
        CL_EVENT_COMMAND_TYPE => event.kind.into(),
        CL_EVENT_COMMAND_EXECUTION_STATUS => event.status().into(),
        CL_EVENT_REFERENCE_COUNT => event.reference_count().into(),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn profiling_info(event: Handle<Event>, name: cl_profiling_info) -> Result<Answer> {
    let event = event.get()?;
    let is_timed = event.queue.as_ref().is_some_and(|queue| queue.flags & CL_QUEUE_PROFILING_ENABLE != 0);
    ensure(is_timed && event.status() == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE)?;
    let times = event.inner.times();
    let time = match name {
        CL_PROFILING_COMMAND_QUEUED => times.queued,
        CL_PROFILING_COMMAND_SUBMIT => times.submitted,
        CL_PROFILING_COMMAND_START => times.started,
        CL_PROFILING_COMMAND_END | CL_PROFILING_COMMAND_COMPLETE => times.ended,
        _ => return Err(CL_INVALID_VALUE),
    };
    Ok((time.as_nanos() as u64).into())
}
