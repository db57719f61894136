//! The progress of one command, which any thread may watch or wait for.
//! Invariant: no callback runs under a lock, so it may use the event and its queue.

use crate::{Report, lock, queue};
use aclspv_common::Instant;
use std::sync::atomic::{
    AtomicBool,
    Ordering::{Acquire, Relaxed, Release},
};
use std::sync::{Arc, Condvar, LazyLock, Mutex, OnceLock, PoisonError, Weak};
use std::time::Duration;

/// The time on the clock that all events share.
pub fn now() -> Duration {
    static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
    EPOCH.elapsed()
}

/// In the order in which a command passes through them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    #[default]
    Queued,
    /// It waits for nothing but the device.
    Submitted,
    Running,
    /// It has finished or failed, and has its report.
    Complete,
}

/// When a command reached each [`Status`]. They never decrease.
#[derive(Clone, Copy, Debug, Default)]
pub struct Times {
    pub queued: Duration,
    pub submitted: Duration,
    pub started: Duration,
    pub ended: Duration,
}

type Callback = Box<dyn FnOnce(&Event) + Send>;

/// Its clones are the same event.
#[derive(Clone)]
pub struct Event(Arc<Shared>);

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    completed: Condvar,
    report: OnceLock<Report>,
    is_cancelled: AtomicBool,
    /// It is complete, and its callbacks have run.
    is_over: AtomicBool,
    queue: OnceLock<Weak<queue::Shared>>,
}

#[derive(Default)]
struct State {
    status: Status,
    times: Times,
    callbacks: Vec<(Status, Callback)>,
    /// Waking costs a system call, even with nobody to wake.
    has_waiters: bool,
}

impl Default for Event {
    /// An event that is queued from now on. If no queue is given it, its maker completes it.
    fn default() -> Event {
        let state = State { times: Times { queued: now(), ..Times::default() }, ..State::default() };
        Event(Arc::new(Shared { state: Mutex::new(state), ..Shared::default() }))
    }
}

impl Event {
    pub fn status(&self) -> Status {
        lock(&self.0.state).status
    }

    pub fn times(&self) -> Times {
        lock(&self.0.state).times
    }

    /// `None` until it is complete.
    pub fn report(&self) -> Option<&Report> {
        self.0.report.get()
    }

    pub fn has_failed(&self) -> bool {
        self.report().is_some_and(|report| report.error().is_some())
    }

    pub fn wait(&self) -> &Report {
        loop {
            if let Some(report) = self.wait_for(Duration::MAX) {
                return report;
            }
        }
    }

    /// `None` if the time runs out first. A thread that waits for ever may run the command itself.
    pub fn wait_for(&self, patience: Duration) -> Option<&Report> {
        if self.report().is_none()
            && !patience.is_zero()
            && let Some(queue) = self.0.queue.get().and_then(Weak::upgrade)
        {
            queue.hasten(self, patience);
        }
        let mut state = lock(&self.0.state);
        if state.status == Status::Complete {
            // A timed wait reads the system's clock even then, and WebAssembly has none.
            drop(state);
            return self.report();
        }
        state.has_waiters = true;
        let waited = self.0.completed.wait_timeout_while(state, patience, |state| state.status != Status::Complete);
        drop(waited.unwrap_or_else(PoisonError::into_inner));
        self.report()
    }

    /// Whether it is complete, and its callbacks have run.
    pub(crate) fn is_over(&self) -> bool {
        self.0.is_over.load(Acquire)
    }

    pub(crate) fn expect_from(&self, queue: &Arc<queue::Shared>) {
        _ = self.0.queue.set(Arc::downgrade(queue));
    }

    /// Calls `callback` once the command has got as far as `status`, on the thread that takes it there, or at once.
    pub fn on(&self, status: Status, callback: impl FnOnce(&Event) + Send + 'static) {
        let mut state = lock(&self.0.state);
        if state.status < status {
            return state.callbacks.push((status, Box::new(callback)));
        }
        drop(state);
        callback(self);
    }

    /// Keeps the command from starting. The interpreter also stops a kernel that is running, which a GPU cannot.
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Relaxed);
    }

    /// Set by [`Self::cancel`].
    pub fn cancellation(&self) -> &AtomicBool {
        &self.0.is_cancelled
    }

    /// Moves on to `Submitted` or `Running`.
    pub fn advance(&self, status: Status) {
        self.change(status, |times| {
            if status == Status::Submitted {
                times.submitted = now();
            }
        });
    }

    /// Completes the event, unless it is complete already. Gives whether this call has completed it.
    pub fn complete(&self, report: Report) -> bool {
        let mut report = Some(report);
        self.change(Status::Complete, |times| {
            let ran = &self.0.report.get_or_init(|| report.take().unwrap_or_default()).ran;
            times.submitted = times.submitted.max(times.queued);
            times.started = ran.start.max(times.submitted);
            times.ended = ran.end.max(times.started);
        });
        report.is_none()
    }

    /// Moves on to `status` unless it has got that far, and then wakes the waiters and runs the callbacks that are due.
    fn change(&self, status: Status, stamp: impl FnOnce(&mut Times)) {
        let mut state = lock(&self.0.state);
        if state.status >= status {
            return;
        }
        state.status = status;
        stamp(&mut state.times);
        let mut due: Vec<_> = state.callbacks.extract_if(.., |(wanted, _)| *wanted <= status).collect();
        let wakes = status == Status::Complete && state.has_waiters;
        self.0.is_over.fetch_or(status == Status::Complete && due.is_empty(), Release);
        drop(state);
        if wakes {
            self.0.completed.notify_all();
        }
        due.sort_by_key(|(wanted, _)| *wanted);
        due.into_iter().for_each(|(_, callback)| callback(self));
        self.0.is_over.fetch_or(status == Status::Complete, Release);
    }
}

impl PartialEq for Event {
    fn eq(&self, other: &Event) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl std::fmt::Debug for Event {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_tuple("Event").field(&self.status()).finish()
    }
}
