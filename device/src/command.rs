//! What a device is asked to do, and what it says afterwards.

use crate::{Dispatch, Executable, Transfer, View, code, failure, refusal};
use aclspv_common::diagnostic::{self, Result};
use aclspv_common::{Diagnostic, Severity, Sources};
use std::ops::Range;
use std::sync::{Arc, Weak};
use std::time::Duration;

/// An [`Action`] that has been checked.
#[derive(Clone)]
pub struct Command {
    action: Action,
    /// If set, nobody will ask when the command ran once this is gone.
    watcher: Option<Weak<()>>,
}

#[derive(Clone)]
pub enum Action {
    Dispatch(Arc<dyn Executable>, Dispatch),
    Transfer(Transfer),
    /// Repeats a pattern, which fits a whole number of times.
    Fill(View, Vec<u8>),
    /// Does nothing. Its event says that all before it has finished.
    Marker,
}

impl Command {
    pub const MARKER: Command = Command::new(Action::Marker);

    const fn new(action: Action) -> Command {
        Command { action, watcher: None }
    }

    /// The same command for a caller that keeps no event of it, which spares the device its timestamps.
    pub fn untimed(self) -> Command {
        self.timed_for(Weak::new())
    }

    /// The same, unless `watcher` still lives when the command starts.
    pub fn timed_for(self, watcher: Weak<()>) -> Command {
        Command { watcher: Some(watcher), ..self }
    }

    pub(crate) fn is_timed(&self) -> bool {
        self.watcher.as_ref().is_none_or(|watcher| watcher.strong_count() > 0)
    }

    pub fn dispatch(executable: Arc<dyn Executable>, dispatch: Dispatch) -> Result<Command> {
        executable.check(&dispatch)?;
        Ok(Command::new(Action::Dispatch(executable, dispatch)))
    }

    pub fn fill(view: View, pattern: &[u8]) -> Result<Command> {
        if pattern.is_empty() || !view.size().is_multiple_of(pattern.len() as u64) {
            return Err(refusal(format!("a pattern of {} bytes cannot fill {}", pattern.len(), view.size())));
        }
        Ok(Command::new(Action::Fill(view, pattern.into())))
    }

    pub fn action(&self) -> &Action {
        &self.action
    }
}

impl From<Transfer> for Command {
    fn from(transfer: Transfer) -> Command {
        Command::new(Action::Transfer(transfer))
    }
}

/// What a command leaves besides its memory.
#[derive(Clone, Debug, Default)]
pub struct Report {
    /// What `printf` wrote, also in a run that failed.
    pub printed: Vec<u8>,
    /// The command has failed if one of these is an error.
    pub diagnostics: Vec<diagnostic::Report>,
    /// When it ran, on the clock of [`now`](crate::now).
    pub ran: Range<Duration>,
}

impl Report {
    /// The failure as a `Result`, without its place in the source. That suits a copy or a fill, which has none.
    pub fn outcome(&self) -> Result<()> {
        let Some(error) = self.error() else { return Ok(()) };
        let known = [code::LOST, code::OUT_OF_MEMORY, code::UNSUPPORTED].into_iter().find(|&code| code == error.code);
        Err(failure(known.unwrap_or(code::DRIVER), &error.message))
    }

    pub fn duration(&self) -> Duration {
        self.ran.end.saturating_sub(self.ran.start)
    }

    pub fn error(&self) -> Option<&diagnostic::Report> {
        self.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error)
    }
}

/// For a failure that points into no source.
impl From<Diagnostic> for Report {
    fn from(failure: Diagnostic) -> Report {
        Report { diagnostics: vec![Sources::default().report(&failure)], ..Report::default() }
    }
}
