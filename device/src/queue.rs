//! Hands commands to a device in order, in batches, without making the caller wait.
//!
//! A command goes to an idle device at once. Those that arrive while it is busy form the next batch.
//! The queue's own thread does this, but a caller that must wait anyway does it itself, which saves waking two threads.
//! So if the caller's [`Habit`] is to wait at once, the thread leaves new commands to it for a moment.
//!
//! Invariant: one thread at a time has the turn, and only it takes commands. Every event is completed, whatever fails.

use crate::habit::{Habit, PATIENCE};
use crate::{Command, Device, Event, Process, Report, Status, code, failure, lock, now};
use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

/// Batches are sized to take about this long. A GPU's watchdog may end one that takes two seconds.
const BATCH_TIME: Duration = Duration::from_millis(20);
const MAX_BATCH: usize = 256;
/// A caller that is this far ahead of the device is held back, so that memory stays flat.
const MAX_WAITING: usize = 4096;
/// It is held back for only this long at a time, since it may be what the device is waiting for.
const HOLD_TIME: Duration = Duration::from_millis(10);
/// How long the queue's thread watches for more commands before it sleeps.
const WATCH_TIME: Duration = Duration::from_micros(500);

/// A command in a queue.
pub struct Task {
    pub command: Command,
    pub event: Event,
    after: Vec<Event>,
}

/// Told of each command's report, before its event completes.
pub type Listener = Box<dyn Fn(&Event, &Report) + Send + Sync>;

#[derive(Default)]
pub struct QueueOptions {
    /// Events say when their commands ran, by the device's own clock.
    pub is_timed: bool,
    pub listener: Option<Listener>,
}

/// Commands that are still in it when it is dropped run all the same.
pub struct Queue(Arc<Shared>);

pub(crate) struct Shared {
    device: Arc<dyn Device>,
    options: QueueOptions,
    state: Mutex<State>,
    has_work: Condvar,
    has_room: Condvar,
    /// Commands have been left to the queue's thread since it last looked.
    has_news: AtomicBool,
}

#[derive(Default)]
struct State {
    waiting: VecDeque<Task>,
    /// The event of the newest command.
    last: Option<Event>,
    /// A thread has the turn.
    is_busy: bool,
    /// That thread is waiting for an event from elsewhere.
    is_blocked: bool,
    /// The queue has been dropped, so its thread ends once nothing waits.
    is_closed: bool,
    rest: Rest,
    habit: Habit,
    /// A caller of `submit` is waiting for room.
    is_caller_held: bool,
    /// The process in which the queue's thread was started. A forked child needs one of its own.
    thread_process: Option<Process>,
    thread: Option<JoinHandle<()>>,
    /// The most commands that the next batch may have.
    batch_limit: usize,
}

/// What the queue's thread is doing about new commands.
#[derive(Clone, Copy, Default, PartialEq)]
enum Rest {
    #[default]
    Awake,
    /// It wakes by itself soon, in case the caller does not come for its commands.
    Napping,
    Asleep,
}

impl Queue {
    pub fn new(device: Arc<dyn Device>, options: QueueOptions) -> Queue {
        let (state, has_work, has_room, has_news) = Default::default();
        Queue(Arc::new(Shared { device, options, state, has_work, has_room, has_news }))
    }

    pub fn device(&self) -> &Arc<dyn Device> {
        &self.0.device
    }

    /// Whether all of its commands are complete.
    pub fn is_idle(&self) -> bool {
        let state = lock(&self.0.state);
        state.waiting.is_empty() && !state.is_busy
    }

    /// Adds a command, which runs after all earlier ones and after those events. If one of the events fails, so does it.
    pub fn submit(&self, command: Command, after: Vec<Event>) -> Event {
        let event = Event::default();
        let mut state = self.push(event.clone(), command, after);
        state.habit.note_command();
        if state.waiting.len() > MAX_WAITING && !state.is_blocked {
            state.is_caller_held = true;
            state = self.0.has_room.wait_timeout(state, HOLD_TIME).unwrap_or_else(PoisonError::into_inner).0;
        }
        self.0.hand_over(state);
        event
    }

    /// Like [`Self::submit`], for a command whose event exists already. It never holds its caller back.
    pub fn submit_for(&self, event: Event, command: Command, after: Vec<Event>) {
        let mut state = self.push(event, command, after);
        state.habit.note_command();
        self.0.hand_over(state);
    }

    /// Adds a command, and returns when it is complete.
    pub fn run(&self, command: Command, after: Vec<Event>) -> Event {
        let event = Event::default();
        self.0.run_up_to(&event, self.push(event.clone(), command, after));
        event.wait();
        event
    }

    /// Waits for all of its commands.
    pub fn finish(&self) {
        let mut state = lock(&self.0.state);
        state.habit.note_wait();
        let running = state.last.clone().filter(|_| state.is_busy);
        drop(state);
        // A short spin for the last command is cheaper than a marker, if that command is about to end.
        if !running.is_some_and(|last| self.0.device.info().kind.spin_until(|| last.is_over())) {
            self.run(Command::MARKER.untimed(), Vec::new());
        }
    }

    fn push(&self, event: Event, command: Command, after: Vec<Event>) -> MutexGuard<'_, State> {
        event.expect_from(&self.0);
        let mut state = lock(&self.0.state);
        if state.thread_process.is_some_and(|process| process != Process::current()) {
            // What the parent had in flight belongs to it, and must not even be dropped here.
            std::mem::forget(std::mem::take(&mut *state));
        }
        state.last = Some(event.clone());
        state.waiting.push_back(Task { command, event, after });
        state
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        let mut state = lock(&self.0.state);
        state.is_closed = true;
        let (thread, is_done) = (state.thread.take(), state.last.as_ref().is_none_or(Event::is_over));
        if state.thread_process != Some(Process::current()) {
            return std::mem::forget(thread);
        }
        drop(state);
        self.0.has_news.store(true, Relaxed);
        self.0.has_work.notify_one();
        // The thread may hold the last of the device, and must not still be closing that when the program ends.
        if let Some(thread) = thread.filter(|it| is_done && it.thread().id() != thread::current().id()) {
            _ = thread.join();
        }
    }
}

impl Shared {
    /// Does what a thread can for an event that it is about to wait for. Only one with no deadline runs commands, and
    /// only up to the newest, since a batch could otherwise hold later ones that it must not wait for.
    pub(crate) fn hasten(self: &Arc<Self>, event: &Event, patience: Duration) {
        let mut state = lock(&self.state);
        if patience == Duration::MAX && state.last.as_ref() == Some(event) {
            self.run_up_to(event, state);
        } else {
            state.habit.forget();
            self.hand_over(state);
        }
        self.device.info().kind.spin_for(patience, || event.report().is_some());
    }

    /// Runs commands on this thread until the event is complete, unless another thread has the turn.
    fn run_up_to<'a>(self: &'a Arc<Self>, event: &Event, mut state: MutexGuard<'a, State>) {
        state.habit.note_wait();
        while !state.is_busy && !state.waiting.is_empty() && event.report().is_none() {
            state = self.take_turn(state);
        }
        self.hand_over(state);
    }

    /// Leaves the waiting commands to the queue's thread.
    fn hand_over<'a>(self: &'a Arc<Self>, mut state: MutexGuard<'a, State>) {
        if state.waiting.is_empty() && !(state.is_closed && state.thread_process.is_some()) {
            return;
        }
        self.has_news.store(true, Relaxed);
        let will_look = state.rest == Rest::Awake || state.rest == Rest::Napping && state.habit.expects_caller();
        if state.thread_process.is_none() {
            let shared = self.clone();
            state.thread = thread::Builder::new().name("aclspv queue".into()).spawn(move || shared.serve()).ok();
            state.thread_process = state.thread.is_some().then(Process::current);
            // Without a thread the caller does the work.
            while state.thread_process.is_none() && !state.is_busy && !state.waiting.is_empty() {
                state = self.take_turn(state);
            }
        } else if !state.is_busy && !will_look {
            state.rest = Rest::Awake;
            drop(state);
            self.has_work.notify_one();
        }
    }

    /// The loop of the queue's thread. When it runs out of commands it first watches for more, and then sleeps.
    fn serve(&self) {
        let (mut state, mut expects_more) = (lock(&self.state), false);
        while !(state.is_closed && state.waiting.is_empty()) {
            state.rest = Rest::Awake;
            let has_work = !state.is_busy && !state.waiting.is_empty();
            state = if has_work && !state.habit.expects_caller() {
                expects_more = true;
                self.take_turn(state)
            } else if has_work || state.habit.is_current() {
                state.rest = Rest::Napping;
                self.has_work.wait_timeout(state, PATIENCE).unwrap_or_else(PoisonError::into_inner).0
            } else if expects_more {
                self.has_news.store(false, Relaxed);
                drop(state);
                expects_more = self.device.info().kind.spin_for(WATCH_TIME, || self.has_news.load(Relaxed));
                lock(&self.state)
            } else {
                (state.rest, expects_more) = (Rest::Asleep, true);
                self.has_work.wait(state).unwrap_or_else(PoisonError::into_inner)
            };
        }
    }

    /// Runs the next batch, or waits for what the next command waits for.
    fn take_turn<'a>(&'a self, mut state: MutexGuard<'a, State>) -> MutexGuard<'a, State> {
        let batch = state.next_batch();
        let awaited = state.waiting.front().filter(|_| batch.is_empty()).map(|task| task.after.clone());
        (state.is_busy, state.is_blocked) = (true, awaited.is_some());
        if state.waiting.len() <= MAX_WAITING / 2 && std::mem::take(&mut state.is_caller_held) {
            self.has_room.notify_all();
        }
        drop(state);

        for event in awaited.unwrap_or_default() {
            event.wait();
        }
        let (count, start) = (batch.len(), now());
        self.execute(batch);

        let mut state = lock(&self.state);
        // The next batch has as many commands as fit in `BATCH_TIME` at this pace, but at most twice the old limit.
        let fitting = BATCH_TIME.as_nanos() * count as u128 / (now() - start).as_nanos().max(1);
        state.batch_limit = (fitting as usize).min(2 * state.batch_limit.max(1)).min(MAX_BATCH);
        (state.is_busy, state.is_blocked) = (false, false);
        state
    }

    fn execute(&self, batch: Vec<Task>) {
        let mut finish = |task: &Task, report: Report| {
            // A command also fails if one that it waits for has failed earlier in the same batch.
            let report = task.obstacle().filter(|_| report.error().is_none()).unwrap_or(report);
            if let Some(listener) = &self.options.listener {
                listener(&task.event, &report);
            }
            task.event.complete(report);
        };
        if let [task] = &batch[..]
            && let Some(obstacle) = task.obstacle()
        {
            return finish(task, obstacle);
        }
        batch.iter().for_each(|task| task.event.advance(Status::Submitted));
        let is_timed = self.options.is_timed && batch.iter().any(|task| task.command.is_timed());
        let run = AssertUnwindSafe(|| self.device.execute(&batch, is_timed, &mut finish));
        if catch_unwind(run).is_err() {
            for task in batch.iter().filter(|task| task.event.report().is_none()) {
                finish(task, failure("internal-error", "the device panicked, which is a bug in aclspv").into());
            }
        }
    }
}

impl State {
    /// The commands at the front that wait for nothing but each other. One that must not run comes alone.
    fn next_batch(&mut self) -> Vec<Task> {
        let mut batch: Vec<Task> = Vec::new();
        while batch.len() < self.batch_limit.max(1)
            && let Some(task) = self.waiting.front()
        {
            let is_settled =
                |event: &Event| event.report().is_some() || batch.iter().rev().any(|own| own.event == *event);
            if task.obstacle().is_some() {
                return if batch.is_empty() { Vec::from_iter(self.waiting.pop_front()) } else { batch };
            } else if !task.after.iter().all(is_settled) {
                break;
            }
            batch.extend(self.waiting.pop_front());
        }
        batch
    }
}

impl Task {
    /// Why the command must not run.
    fn obstacle(&self) -> Option<Report> {
        if self.after.iter().any(Event::has_failed) {
            return Some(failure(code::DEPENDENCY_FAILED, "a command that this one waits for has failed").into());
        }
        self.event.cancellation().load(Relaxed).then(|| failure(code::CANCELLED, "the command was cancelled").into())
    }
}
