//! What the commands say on standard error.

use crate::{Diagnostic, Error};
use std::io::{IsTerminal, Write};

/// Writes diagnostics to standard error.
pub fn print(diagnostics: &[Diagnostic]) {
    let is_coloured = !diagnostics.is_empty() && wants_colour(&std::io::stderr());
    let render = |diagnostic| if is_coloured { format!("{diagnostic:#}\n") } else { format!("{diagnostic}\n") };
    report(&diagnostics.iter().map(render).collect::<String>());
}

/// Writes a warning that has no place in a source to standard error.
pub fn warn(code: &'static str, message: impl Into<String>, help: Option<String>) {
    let mut warning = aclspv_common::Diagnostic::warning(code, aclspv_common::Loc::UNKNOWN, message);
    if let Some(help) = help {
        warning = warning.help(help);
    }
    print(Error::placeless(warning).diagnostics());
}

/// Writes text to standard error. If that is gone, there is nowhere left to complain.
pub fn report(text: &str) {
    _ = std::io::stderr().write_all(text.as_bytes());
}

/// Follows the terminal, `NO_COLOR` and `CLICOLOR_FORCE`.
pub fn wants_colour(stream: &dyn IsTerminal) -> bool {
    let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    let is_forced = variable("CLICOLOR_FORCE").is_some_and(|value| value != "0");
    variable("NO_COLOR").is_none()
        && (is_forced || stream.is_terminal() && variable("TERM").is_none_or(|term| term != "dumb"))
}
