//! The one error type of the library and the commands: a list of diagnostics.

use crate::{Diagnostic, Severity};
use aclspv_common::{Loc, Sources};
use aclspv_device::code;
use std::fmt;

/// The result of anything that can be refused.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why something was refused. It prints as the `aclspv` command would print it.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    #[doc(hidden)]
    pub diagnostics: Vec<Diagnostic>,
}

/// What sort of failure an [`Error`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An option is wrong.
    Usage,
    /// A file could not be read or written.
    Io,
    /// A source, a module, a recipe or a plug-in was refused.
    Input,
    /// A launch or a copy does not fit its kernel or its buffers.
    Launch,
    /// There is no such device.
    NoDevice,
    /// What was asked is right in itself, but this device cannot do it.
    Unsupported,
    /// The device or the host has no room.
    OutOfMemory,
    /// A kernel went wrong while it ran: an endless loop, or a finding of the checks.
    Fault,
    /// The command was cancelled.
    Cancelled,
    /// The driver failed, or the device is lost. Opening it again may help.
    Device,
}

/// The code of faults in the options, which the commands answer with exit status 2.
pub const USAGE: &str = "usage";

impl Error {
    /// The errors and the warnings that came with them.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
    }

    /// The sort of its first error.
    pub fn kind(&self) -> ErrorKind {
        let first = self.diagnostics.iter().find(|diagnostic| diagnostic.severity == Severity::Error);
        match first.map_or("", |diagnostic| &diagnostic.code) {
            USAGE => ErrorKind::Usage,
            "unreadable-file" | "write-failed" => ErrorKind::Io,
            "invalid-launch" => ErrorKind::Launch,
            code::NO_DEVICE | code::UNKNOWN_DEVICE => ErrorKind::NoDevice,
            code::UNSUPPORTED | "unimplemented-opcode" => ErrorKind::Unsupported,
            code::OUT_OF_MEMORY => ErrorKind::OutOfMemory,
            code::CANCELLED | code::DEPENDENCY_FAILED => ErrorKind::Cancelled,
            code::LOST | code::DRIVER => ErrorKind::Device,
            code if aclspv_interp::is_fault(code) => ErrorKind::Fault,
            _ => ErrorKind::Input,
        }
    }

    #[doc(hidden)]
    pub fn new(code: &'static str, message: impl Into<String>) -> Error {
        Error::placeless(aclspv_common::Diagnostic::error(code, Loc::UNKNOWN, message))
    }

    #[doc(hidden)]
    pub fn usage(message: impl Into<String>) -> Error {
        Error::new(USAGE, message)
    }

    #[doc(hidden)]
    pub fn is_usage(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.code == USAGE)
    }

    /// A failure that has been shown to the user already.
    #[doc(hidden)]
    pub fn silent() -> Error {
        Error { diagnostics: Vec::new() }
    }

    /// For a diagnostic that points into no source.
    #[doc(hidden)]
    pub fn placeless(diagnostic: aclspv_common::Diagnostic) -> Error {
        Error { diagnostics: vec![Sources::default().report(&diagnostic)] }
    }

    /// The reverse of [`Self::placeless`], for the callers whose failures are single diagnostics.
    #[doc(hidden)]
    pub fn into_placeless(self) -> aclspv_common::Diagnostic {
        let Some(last) = self.diagnostics.last() else {
            return aclspv_common::Diagnostic::error("tool-failed", Loc::UNKNOWN, "a tool failed");
        };
        // These codes decide the error's kind, and so the exit status.
        let kept = [USAGE, "unreadable-file", "limit-exceeded", "write-failed"];
        let code = kept.into_iter().find(|&code| code == last.code).unwrap_or("tool-failed");
        let bare = aclspv_common::Diagnostic::error(code, Loc::UNKNOWN, &last.message);
        last.notes.iter().fold(bare, |diagnostic, note| diagnostic.help(&note.message))
    }

    /// Fails if any of `diagnostics` is an error.
    #[doc(hidden)]
    pub fn if_any(diagnostics: Vec<Diagnostic>) -> Result<Vec<Diagnostic>> {
        let has_error = diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Error);
        if has_error { Err(Error { diagnostics }) } else { Ok(diagnostics) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for (index, diagnostic) in self.diagnostics.iter().enumerate() {
            write!(out, "{}{diagnostic}", if index == 0 { "" } else { "\n" })?;
        }
        Ok(())
    }
}

/// The same as `Display`, so that `unwrap` and a `main` that returns it show a readable message.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{self}")
    }
}

impl std::error::Error for Error {}
