//! What a run gives back, and the event of one that may still be going on.

use crate::{Diagnostic, Error, Result};
use aclspv_device::{Report, Status};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

/// What a run leaves besides its buffers.
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    pub(super) printed: Vec<u8>,
    pub(super) times: Vec<Duration>,
    #[doc(hidden)]
    pub diagnostics: Vec<Diagnostic>,
    /// The trace and the profile, as text.
    #[doc(hidden)]
    pub observations: String,
    /// The bits of each lane of what a host function returned.
    #[doc(hidden)]
    pub results: Vec<u64>,
}

/// A command that a [`Device`](super::Device) has been given. Dropping it neither waits for the command nor stops it.
#[derive(Clone, Debug)]
pub struct Event {
    pub(super) inner: aclspv_device::Event,
    /// Its outcome has been handed to the user, so the device need not report it again.
    pub(super) is_seen: Arc<AtomicBool>,
    /// Only the user's clones have it. A command whose event has been dropped needs no timestamps.
    pub(super) _watcher: Option<Arc<()>>,
}

impl Outcome {
    /// What the kernel wrote with `printf`.
    pub fn printed(&self) -> &[u8] {
        &self.printed
    }

    /// How long each run of [`Launch::repeat`](super::Launch::repeat) took, by the device's own clock.
    pub fn times(&self) -> &[Duration] {
        &self.times
    }

    /// What the interpreter warned of.
    pub fn warnings(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    pub(super) fn of(report: &Report) -> Outcome {
        Outcome { printed: report.printed.clone(), diagnostics: report.diagnostics.clone(), ..Outcome::default() }
    }

    pub(super) fn of_interpreter(found: aclspv_interp::Outcome, program: &aclspv_interp::Interpreted) -> Outcome {
        let diagnostics = found.diagnostics.iter().map(|diagnostic| program.sources().report(diagnostic)).collect();
        Outcome { diagnostics, printed: found.printed, results: found.results, ..Outcome::default() }
    }

    pub(super) fn add(&mut self, report: &Report) {
        self.printed.extend(&report.printed);
        self.diagnostics.extend_from_slice(&report.diagnostics);
    }

    /// Fails if one of its diagnostics is an error.
    pub(super) fn checked(self) -> Result<Outcome> {
        Ok(Outcome { diagnostics: Error::if_any(self.diagnostics)?, ..self })
    }
}

impl Event {
    /// Whether the command has finished or failed. It does not wait.
    pub fn is_done(&self) -> bool {
        self.inner.status() == Status::Complete
    }

    /// Waits for the command, and gives what it printed and warned of, or its failure.
    pub fn wait(&self) -> Result<Outcome> {
        let outcome = Outcome::of(self.inner.wait());
        self.is_seen.store(true, Relaxed);
        outcome.checked()
    }

    /// Waits for at most this long, and gives [`is_done`](Self::is_done).
    pub fn wait_for(&self, patience: Duration) -> bool {
        self.inner.wait_for(patience).is_some()
    }

    /// When the command started and ended, once it is done. The span is measured by the device's own clock.
    /// All events of a process count from the same moment.
    pub fn span(&self) -> Option<std::ops::Range<Duration>> {
        self.is_done().then(|| self.inner.times()).map(|times| times.started..times.ended)
    }

    /// Makes the command fail if it has not started. The interpreter also stops a running kernel, which a GPU cannot.
    pub fn cancel(&self) {
        self.inner.cancel();
    }
}
