//! What a run gives back: its diagnostics and output, and its trace and profile with their text for people.

use aclspv_common::{Diagnostic, Loc, Sources};
use std::fmt::Write;
use std::ops::AddAssign;

/// A visit of the traced invocation to a source line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Visit {
    pub loc: Loc,
    /// What it assigned there, as `name = value`.
    pub assignments: Vec<String>,
}

/// The work of one source line, summed over all invocations.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LineCost {
    pub loc: Loc,
    pub instructions: u64,
    /// Bytes of global and constant memory, read and written.
    pub global_bytes: [u64; 2],
    /// The same for local memory.
    pub local_bytes: [u64; 2],
    /// The sectors of 32 bytes in global memory that its sub-groups touch.
    pub sectors: Effort,
    /// The passes over the 32 banks of local memory that they take.
    pub bank_passes: Effort,
}

/// The sectors or passes that accesses have `taken`, and the `least` that would do if their bytes lay side by side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effort {
    pub least: u64,
    pub taken: u64,
}

impl AddAssign for Effort {
    fn add_assign(&mut self, more: Effort) {
        self.least += more.least;
        self.taken += more.taken;
    }
}

impl AddAssign for LineCost {
    fn add_assign(&mut self, more: LineCost) {
        self.instructions += more.instructions;
        self.sectors += more.sectors;
        self.bank_passes += more.bank_passes;
        for side in 0..2 {
            self.global_bytes[side] += more.global_bytes[side];
            self.local_bytes[side] += more.local_bytes[side];
        }
    }
}

#[must_use = "a refusal or a fault is among its diagnostics"]
#[derive(Clone, Debug, Default)]
pub struct Outcome {
    /// Why the run was refused or stopped, and what the checks found.
    pub diagnostics: Vec<Diagnostic>,
    /// The bits of what the first invocation returned, with one entry for each lane of a vector.
    pub results: Vec<u64>,
    /// What `printf` wrote.
    pub printed: Vec<u8>,
    pub trace: Vec<Visit>,
    /// In the order of the source.
    pub profile: Vec<LineCost>,
}

impl From<Diagnostic> for Outcome {
    fn from(refusal: Diagnostic) -> Outcome {
        Outcome { diagnostics: vec![refusal], ..Outcome::default() }
    }
}

impl Outcome {
    /// The first error, if the run failed.
    pub fn error(&self) -> Option<&Diagnostic> {
        self.diagnostics.iter().find(|diagnostic| diagnostic.is_error())
    }

    /// Adds the outcome of another part of the same launch. A fault that both have found is kept once.
    pub(crate) fn merge(&mut self, part: Outcome) {
        for found in part.diagnostics {
            if self.diagnostics.iter().all(|known| (known.code, known.loc) != (found.code, found.loc)) {
                self.diagnostics.push(found);
            }
        }
        self.printed.extend(part.printed);
        self.trace.extend(part.trace);
        for line in part.profile {
            match self.profile.iter_mut().find(|known| known.loc == line.loc) {
                Some(known) => *known += line,
                None => self.profile.push(line),
            }
        }
        self.profile.sort_by_key(|line| line.loc);
    }

    /// The trace as people read it: a line for each visit.
    pub fn render_trace(&self, sources: &Sources) -> String {
        let mut out = String::new();
        for visit in &self.trace {
            let (place, text) = line_of(sources, visit.loc);
            let line = format!("{place:<16} {text:<56} {}", visit.assignments.join(", "));
            let _ = writeln!(out, "{}", line.trim_end());
        }
        out
    }

    /// The profile as a table.
    pub fn render_profile(&self, sources: &Sources) -> String {
        let total = self.profile.iter().map(|line| line.instructions).sum::<u64>().max(1);
        let mut out = String::from("instructions  share  global read  global write  local read  local write  line\n");
        for line in &self.profile {
            let LineCost { instructions, global_bytes: [read, written], local_bytes: [fetched, kept], .. } = *line;
            let (share, (place, text)) = (100.0 * instructions as f64 / total as f64, line_of(sources, line.loc));
            let _ = writeln!(
                out,
                "{instructions:>12} {share:>5.1}% {read:>12} {written:>13} {fetched:>11} {kept:>12}  {place}  {text}"
            );
        }
        for line in &self.profile {
            let kinds =
                [(line.sectors, "uncoalesced", "sectors of 32 bytes"), (line.bank_passes, "bank conflicts", "passes")];
            for (Effort { least, taken }, fault, unit) in kinds.into_iter().filter(|kind| kind.0.taken > kind.0.least) {
                let (place, ratio) = (line_of(sources, line.loc).0, taken as f64 / least as f64);
                let _ = writeln!(out, "{place}: {fault}: {taken} {unit} where {least} would do ({ratio:.1} times)");
            }
        }
        out
    }
}

fn line_of(sources: &Sources, loc: Loc) -> (String, &str) {
    match sources.position(loc) {
        Some(position) => (format!("{}:{}", position.file, position.line), position.text.unwrap_or_default().trim()),
        None => ("(no line)".into(), ""),
    }
}
