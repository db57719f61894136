//! A device that keeps its buffers, and runs commands in order without making the caller wait.
//! Invariant: no failure is lost. One that its event has not reported comes from the next read or `finish`.

use super::{Backend, Buffer, Candidate, DeviceKind, Dispatch, Event, Interpreter, Outcome, Pod, Program, Vulkan};
use crate::{Compiler, Error, Feature, Module, Result};
use aclspv_device::{Command, Info, Queue, QueueOptions, lock, refusal};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

/// A [`Backend`] with a queue: buffers stay on it, and its commands run in the order in which they were submitted.
/// Its clones share that queue.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    backend: Backend,
    queue: Queue,
    history: Mutex<History>,
}

#[derive(Default)]
struct History {
    /// The commands that may not be done yet, in the order of their submission.
    open: VecDeque<Event>,
    /// The commands that are done, and whose output or diagnostics the user may not have seen.
    untold: Vec<Event>,
}

/// One entry of [`Device::list`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The name that its driver gives it.
    pub name: String,
    /// Whether it is a GPU, a driver on the CPU, or the interpreter.
    pub kind: DeviceKind,
    /// What kernels may use on it.
    pub features: Vec<Feature>,
    /// The most bytes that one buffer may have.
    pub max_buffer_size: u64,
    /// The most work-items that one work-group may have.
    pub max_group_size: u32,
}

impl DeviceInfo {
    fn of(info: &Info) -> DeviceInfo {
        DeviceInfo {
            name: info.name.clone(),
            kind: info.kind,
            features: info.profile.features.iter().copied().collect(),
            max_buffer_size: info.limits.max_buffer_size,
            max_group_size: info.limits.max_group_invocations,
        }
    }
}

impl Device {
    /// Each Vulkan device, GPUs first, and then the interpreter.
    pub fn list() -> Vec<DeviceInfo> {
        Candidate::all().iter().map(|candidate| DeviceInfo::of(&candidate.info)).collect()
    }

    /// The device that the environment variable `ACLSPV_DEVICE` names, or else the first of [`Device::list`].
    pub fn best() -> Result<Device> {
        Device::open(&Candidate::wanted().unwrap_or_default())
    }

    /// Opens `"interp"`, or the first device that has `name` in its own, or that index in [`Device::list`].
    pub fn open(name: &str) -> Result<Device> {
        Candidate::named(name)?.open_for(Interpreter::new(), true).map(Device::from)
    }

    /// Its entry in [`Device::list`].
    pub fn info(&self) -> DeviceInfo {
        DeviceInfo::of(self.0.queue.device().info())
    }

    /// Compiles for this device, as [`Backend::compile`] does.
    pub fn compile(&self, compiler: &Compiler, name: &str, source: impl AsRef<[u8]>) -> Result<Program> {
        self.0.backend.compile(compiler, name, source)
    }

    /// Takes a compiled module, as [`Backend::load`] does.
    pub fn load(&self, module: &Module) -> Result<Program> {
        self.0.backend.load(module)
    }

    /// A new buffer that holds a copy of `data`.
    pub fn buffer<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let buffer = Buffer::allocate(self, data.len())?;
        buffer.write(data).map(|()| buffer)
    }

    /// A new buffer of `length` zeros.
    pub fn zeros<T: Pod>(&self, length: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::allocate(self, length)?;
        self.enqueue(Command::fill(buffer.view().clone(), &[0]).map_err(Error::placeless)?);
        Ok(buffer)
    }

    /// Adds a run of one of `program`'s kernels to the queue, and returns at once.
    /// A dispatch that does not fit its kernel or the device is refused here. A fault in mid-run comes later.
    pub fn submit(&self, program: &Program, dispatch: Dispatch) -> Result<Event> {
        if !Arc::ptr_eq(&program.device(), self.0.queue.device()) {
            return Err(not_ours("the program"));
        }
        dispatch.devices.iter().try_for_each(|device| self.check_own(device))?;
        let command = dispatch.resolve(program.reflection()).and_then(|dispatch| program.command(dispatch));
        Ok(self.enqueue(command.map_err(Error::placeless)?))
    }

    /// Waits for all commands. Gives the output, warnings and failures that no [`Event::wait`] has given.
    pub fn finish(&self) -> Result<Outcome> {
        self.0.queue.finish();
        self.take_untold().checked()
    }

    /// What [`Self::finish`] would give of the commands that are done by now, failures included.
    #[doc(hidden)]
    pub fn take_untold(&self) -> Outcome {
        let (mut history, mut outcome) = (lock(&self.0.history), Outcome::default());
        history.settle();
        for event in history.untold.drain(..).filter(|event| !event.is_seen.swap(true, Relaxed)) {
            outcome.add(event.inner.wait());
        }
        outcome
    }

    /// The last command, unless all are done.
    #[doc(hidden)]
    pub fn last_event(&self) -> Option<Event> {
        lock(&self.0.history).open.back().filter(|event| !event.is_done()).cloned()
    }

    /// Cancels every command that is not done. Their failures are not reported again.
    #[doc(hidden)]
    pub fn cancel_all(&self) {
        for event in lock(&self.0.history).open.iter().rev().filter(|event| !event.is_done()) {
            event.is_seen.store(true, Relaxed);
            event.cancel();
        }
    }

    pub(super) fn queue(&self) -> &Queue {
        &self.0.queue
    }

    /// Refuses a buffer of `owner`. Even on the same backend, its queue has no order with this one.
    pub(super) fn check_own(&self, owner: &Device) -> Result {
        if Arc::ptr_eq(&self.0, &owner.0) { Ok(()) } else { Err(not_ours("a buffer")) }
    }

    pub(super) fn enqueue(&self, command: Command) -> Event {
        let mut history = lock(&self.0.history);
        history.settle();
        let watcher = Arc::new(());
        let inner = self.0.queue.submit(command.timed_for(Arc::downgrade(&watcher)), Vec::new());
        let event = Event { inner, is_seen: Arc::default(), _watcher: None };
        history.open.push_back(event.clone());
        Event { _watcher: Some(watcher), ..event }
    }

    /// Runs a command after all earlier ones, and waits for it.
    pub(super) fn run(&self, command: Command) -> Result {
        Error::if_any(self.0.queue.run(command.untimed(), Vec::new()).wait().diagnostics.clone()).map(drop)
    }

    /// Fails with the first failure that has not been reported yet.
    pub(super) fn check_history(&self) -> Result {
        let mut history = lock(&self.0.history);
        history.settle();
        let failed = history.untold.iter().find(|event| event.inner.has_failed() && !event.is_seen.load(Relaxed));
        failed.map_or(Ok(()), |event| event.wait().map(drop))
    }
}

fn not_ours(what: &str) -> Error {
    Error::placeless(refusal(format!("{what} belongs to another device")))
}

impl History {
    /// Forgets the events that are done and have nothing new to tell, so that memory stays flat.
    fn settle(&mut self) {
        while let Some(event) = self.open.pop_front_if(|event| event.is_done()) {
            let report = event.inner.wait();
            if report.printed.is_empty() && report.diagnostics.is_empty() {
                continue;
            }
            // A loop that launches the same faulty kernel is reported once, and not once for each launch.
            while self.untold.pop_if(|last| last.is_seen.load(Relaxed)).is_some() {}
            let repeats = self.untold.last().is_some_and(|last| last.inner.wait().diagnostics == report.diagnostics);
            if !(repeats && report.printed.is_empty()) {
                self.untold.push(event);
            }
        }
    }
}

impl From<Backend> for Device {
    fn from(backend: Backend) -> Device {
        let queue = Queue::new(backend.device(), QueueOptions { is_timed: true, listener: None });
        Device(Arc::new(Shared { backend, queue, history: Mutex::default() }))
    }
}

impl From<Interpreter> for Device {
    fn from(interpreter: Interpreter) -> Device {
        Backend::from(interpreter).into()
    }
}

impl From<Vulkan> for Device {
    fn from(vulkan: Vulkan) -> Device {
        Backend::from(vulkan).into()
    }
}

impl std::fmt::Debug for Device {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_tuple("Device").field(&self.0.backend).finish()
    }
}
