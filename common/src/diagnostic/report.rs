//! A diagnostic with its places looked up and its back-traces spelt out, so that it outlives the compile.
//! Its fields are also the JSON form, so they are only ever added.

use super::{Diagnostic, Severity};
use crate::source::{Origin, Position};
use crate::{Loc, Sources};
use serde::Serialize;

/// The steps shown at each end of a long back-trace.
const BACK_TRACE_ENDS: usize = 4;
/// The characters of a long source line that are kept on each side of a place.
const EXCERPT_MARGIN: usize = 100;

/// One step of a back-trace: its place, what happened there, and the macro if it was one.
type Step<'a> = (Loc, &'a str, Option<&'a str>);

/// An error or a warning. `Display` gives the text that the `aclspv` command prints.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Whether the code was refused.
    pub severity: Severity,
    /// A stable name for the kind of fault, such as `undeclared-identifier`.
    pub code: String,
    /// What is wrong.
    pub message: String,
    /// Where a file is analysed on both sides and only one has this fault, that side.
    pub side: Option<Side>,
    /// Absent for a fault that is in no source, such as a bad option.
    pub location: Option<Location>,
    /// Other places involved, the macros, calls and includes that led here, and advice.
    pub notes: Vec<Note>,
}

/// One of the two ways to analyse a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// As C for the CPU.
    Host,
    /// As the device build compiles it.
    Device,
}

/// A remark on a diagnostic.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Note {
    /// The remark.
    pub message: String,
    /// Absent for advice.
    pub location: Option<Location>,
}

/// A place in a source file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// The name by which the file was given or included.
    pub file: String,
    /// From 1.
    pub line: u32,
    /// From 1, in characters.
    pub column: u32,
    /// Of the word that starts there, in characters.
    pub length: u32,
    /// The source line before the place, and from the place on.
    #[serde(skip)]
    pub(super) excerpt: Option<(String, String)>,
    /// The real file and line, where `#line` has given others.
    #[serde(skip)]
    written: Option<(String, u32)>,
}

impl Location {
    /// The file and line that an editor shows, whatever `#line` says.
    #[doc(hidden)]
    pub fn written_line(&self) -> (&str, u32) {
        self.written.as_ref().map_or((&self.file, self.line), |(file, line)| (file, *line))
    }
}

impl Position<'_> {
    /// The same place, with its own copy of the line.
    pub fn location(self) -> Location {
        let excerpt = self.text.map(|text| {
            let column = self.column as usize - 1;
            let mut letters = text.chars().skip(column.saturating_sub(EXCERPT_MARGIN));
            let mut before = String::from(if column > EXCERPT_MARGIN { "..." } else { "" });
            before.extend(letters.by_ref().take(column.min(EXCERPT_MARGIN)));
            let mut after: String = letters.by_ref().take(EXCERPT_MARGIN).collect();
            if letters.next().is_some() {
                after += "...";
            }
            (before, after)
        });
        let length = excerpt.as_ref().map_or(1, |(_, after)| word_length(after)) as u32;
        Location { file: self.file.into(), line: self.line, column: self.column, length, excerpt, written: None }
    }
}

impl Sources {
    /// The place as people name it, unless it is unknown.
    pub fn location(&self, loc: Loc) -> Option<Location> {
        let shown = self.position(loc)?;
        let real = self.file_offset(self.user_site(loc)).map(|(file, offset)| file.position(offset));
        let written = real.filter(|real| *real != shown).map(|real| (real.file.into(), real.line));
        Some(Location { written, ..shown.location() })
    }

    /// Looks up the places of a diagnostic.
    pub fn report(&self, diagnostic: &Diagnostic) -> Report {
        let mut notes = self.back_trace(diagnostic.loc);
        notes.extend(diagnostic.notes.iter().map(|(loc, message)| self.note(*loc, message.clone())));
        let (severity, code, message) = (diagnostic.severity, diagnostic.code.into(), diagnostic.message.clone());
        Report { severity, code, message, side: None, location: self.location(diagnostic.loc), notes }
    }

    fn note(&self, loc: Loc, message: String) -> Note {
        Note { message, location: self.location(loc) }
    }

    /// The macros from the outermost in, then the calls and includes from the innermost out.
    fn back_trace(&self, mut loc: Loc) -> Vec<Note> {
        let site = self.user_site(loc);
        // Most steps of a long trace are left out, so they become notes only at the end.
        let mut steps: Vec<Step> = Vec::new();
        loop {
            loc = match self.origin(loc) {
                Some(Origin::Macro { name, spelling, site }) => {
                    steps.push((*spelling, "expanded from macro", Some(name)));
                    *site
                }
                Some(Origin::Inlined { callee, call }) if self.user_site(*callee) == site => {
                    steps.push((*call, "called from here", None));
                    *callee
                }
                Some(Origin::Inlined { call, .. }) => *call,
                _ => break,
            }
        }
        steps.reverse();
        while let Some((file, _)) = self.file_offset(loc).filter(|(file, _)| file.included_from != Loc::UNKNOWN) {
            loc = file.included_from;
            steps.push((loc, "included from here", None));
        }
        let note =
            |&(loc, words, name): &Step| self.note(loc, name.map_or(words.into(), |name| format!("{words} '{name}'")));
        if steps.len() <= 2 * BACK_TRACE_ENDS + 1 {
            return steps.iter().map(note).collect();
        }
        let (first, last) = (&steps[..BACK_TRACE_ENDS], &steps[steps.len() - BACK_TRACE_ENDS..]);
        let gap = self.note(Loc::UNKNOWN, format!("{} more steps are left out", steps.len() - 2 * BACK_TRACE_ENDS));
        first.iter().map(note).chain([gap]).chain(last.iter().map(note)).collect()
    }
}

/// The length of the name, number or string that `text` starts with, or else 1.
fn word_length(text: &str) -> usize {
    match text.strip_prefix('"') {
        Some(rest) => rest.chars().position(|letter| letter == '"').map_or(1, |inside| inside + 2),
        None => text.chars().take_while(|&letter| letter.is_alphanumeric() || letter == '_').count().max(1),
    }
}
