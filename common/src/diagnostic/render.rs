//! Diagnostics as text, in the `file:line:column: error:` form that editors and build tools recognise.
//! Invariant: no control character of the user's text reaches the terminal.

use super::{Location, Report, Severity, Side};
use std::fmt::{self, Formatter, Write};

const BOLD: &str = "1";
const RED: &str = "1;31";
const GREEN: &str = "1;32";
const YELLOW: &str = "1;33";
const CYAN: &str = "1;36";

/// The alternate form, `{:#}`, has ANSI colours.
impl fmt::Display for Report {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let label = match self.severity {
            Severity::Error => (RED, "error:"),
            Severity::Warning => (YELLOW, "warning:"),
            Severity::Remark => (CYAN, "remark:"),
        };
        let tag = self.side.map(|side| format!("[{side}] ")).unwrap_or_default();
        entry(out, self.location.as_ref(), label, &format!("{tag}{} [{}]", self.message, self.code))?;
        for note in &self.notes {
            out.write_char('\n')?;
            let label = if note.location.is_some() { "note:" } else { "  note:" };
            entry(out, note.location.as_ref(), (CYAN, label), &note.message)?;
        }
        Ok(())
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        write!(out, "{}:{}:{}", printable(&self.file), self.line, self.column)
    }
}

impl fmt::Display for Side {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        out.write_str(if *self == Side::Host { "host" } else { "device" })
    }
}

/// Writes one message, and under it the source line with its place underlined.
fn entry(
    out: &mut Formatter,
    location: Option<&Location>,
    (colour, label): (&str, &str),
    message: &str,
) -> fmt::Result {
    if let Some(location) = location {
        paint(out, BOLD, &format!("{location}: "))?;
    }
    paint(out, colour, label)?;
    write!(out, " {}", printable(message))?;
    let Some(Location { line, length, excerpt: Some((before, after)), .. }) = location else { return Ok(()) };
    let (number, before) = (format!("{line:>5}"), printable(before));
    write!(out, "\n{number} | {before}{}", printable(after).trim_end())?;
    write!(out, "\n{} | {}", " ".repeat(number.len()), " ".repeat(before.chars().count()))?;
    paint(out, GREEN, &format!("{:~<1$}", '^', *length as usize))
}

fn paint(out: &mut Formatter, colour: &str, text: &str) -> fmt::Result {
    if out.alternate() { write!(out, "\x1b[{colour}m{text}\x1b[0m") } else { out.write_str(text) }
}

fn printable(text: &str) -> String {
    text.replace('\t', "    ").replace(|letter: char| letter.is_control() && letter != '\n', "\u{fffd}")
}
