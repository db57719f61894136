//! Out-of-order queues. A command is held aside until all that it waits for is complete, so it holds up no other.

use aclspv_device::{Command, Event, Queue, Status, lock};
use opencl_sys::{CL_COMMAND_BARRIER, CL_COMMAND_MARKER, cl_command_type};
use std::sync::{Arc, Mutex};

#[derive(Default)]
pub struct Unordered(Mutex<State>);

#[derive(Default)]
struct State {
    /// Every command that is not complete, and some that are.
    open: Vec<Event>,
    /// The last barrier, which all later commands wait for.
    barrier: Option<Event>,
}

/// A command that is held aside. Each event that it waits for owns a share, and drops that on completion.
/// Dropping the last share submits the command.
struct Held {
    queue: Arc<Queue>,
    command: Command,
    event: Event,
    after: Vec<Event>,
}

impl Unordered {
    pub fn submit(&self, queue: &Arc<Queue>, kind: cl_command_type, command: Command, mut after: Vec<Event>) -> Event {
        let (event, mut state) = (Event::default(), lock(&self.0));
        let waits_for_all = after.is_empty() && matches!(kind, CL_COMMAND_MARKER | CL_COMMAND_BARRIER);
        // Completed events are swept out only when the list is full. Doubling the room keeps that cheap on average.
        if waits_for_all || state.open.len() == state.open.capacity() {
            state.open.retain(|earlier| earlier.report().is_none());
            let count = state.open.len();
            state.open.reserve(count);
        }
        if waits_for_all {
            after.extend_from_slice(&state.open);
        }
        after.extend(state.barrier.clone().filter(|barrier| barrier.report().is_none()));
        state.open.push(event.clone());
        if kind == CL_COMMAND_BARRIER {
            state.barrier = Some(event.clone());
        }
        drop(state);

        let held = Arc::new(Held { queue: queue.clone(), command, event: event.clone(), after });
        for awaited in &held.after {
            let share = held.clone();
            awaited.on(Status::Complete, move |_| drop(share));
        }
        event
    }

    pub fn finish(&self) {
        let open = lock(&self.0).open.clone();
        open.iter().for_each(|event| _ = event.wait());
    }
}

impl Drop for Held {
    fn drop(&mut self) {
        let command = std::mem::replace(&mut self.command, Command::MARKER);
        self.queue.submit_for(self.event.clone(), command, std::mem::take(&mut self.after));
    }
}
