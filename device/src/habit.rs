//! Guesses whether a caller will wait for the commands that it has just given a queue.
//!
//! Many programs launch a few kernels and wait for them, over and over. Those run soonest as one batch on the caller's
//! own thread. The guess is that each *burst* of commands is like the one before. A wrong guess only delays a burst.

use crate::now;
use std::time::Duration;

/// How long a burst is left to its caller.
pub const PATIENCE: Duration = Duration::from_micros(200);
/// A longer burst gains more from starting at once.
const MAX_BURST: usize = 8;
/// A program that has begun no burst for this long is busy with something else.
const MEMORY: Duration = Duration::from_millis(2);

#[derive(Default)]
pub struct Habit {
    /// The commands since the last wait, and when the first of them came.
    burst: usize,
    start: Duration,
    /// The length of the burst before, if a wait followed it at once. Otherwise 0.
    expected: usize,
}

impl Habit {
    pub fn note_command(&mut self) {
        if self.burst == 0 {
            self.start = now();
        }
        self.burst += 1;
    }

    pub fn note_wait(&mut self) {
        if let burst @ 1.. = std::mem::take(&mut self.burst) {
            self.expected = if burst <= MAX_BURST && now() < self.start + PATIENCE { burst } else { 0 };
        }
    }

    /// For a wait by a thread that cannot run the commands itself.
    pub fn forget(&mut self) {
        (self.burst, self.expected) = (0, 0);
    }

    /// Whether the caller is likely to come for the commands of this burst.
    pub fn expects_caller(&self) -> bool {
        (1..=self.expected).contains(&self.burst) && now() < self.start + PATIENCE
    }

    /// Whether more such bursts are likely to follow soon.
    pub fn is_current(&self) -> bool {
        self.expected > 0 && self.burst <= self.expected && now() < self.start + MEMORY
    }
}
