//! The one error type of the library and the commands: a list of diagnostics.

use crate::{Diagnostic, Severity};
use aclspv_common::{Loc, Sources};
use std::fmt;

/// The result of anything that can be refused.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why something was refused. It prints as the `aclspv` command would print it.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    #[doc(hidden)]
    pub diagnostics: Vec<Diagnostic>,
}

/// The code of faults in the options, which the commands answer with exit status 2.
pub const USAGE: &str = "usage";

impl Error {
    /// The errors and the warnings that came with them.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.diagnostics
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
