//! How a run is made, and what it gives back.

use crate::debug::Debugger;
use crate::scrutiny::{BufferUse, Extras};
use aclspv_common::{Diagnostic, Loc, Sources};
use aclspv_device::code;
use std::fmt::Write;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub const USUAL_SUBGROUP_SIZE: u32 = 32;

/// Told the work-groups that are done, and how many there are in all. It is called about ten times a second,
/// on the thread that started the run.
pub type Progress<'a> = &'a (dyn Fn(u64, u64) + Sync);

#[derive(Clone, Copy)]
pub struct Settings<'a> {
    /// The instructions that one invocation may run; 0 for no limit. A watched run counts iterations of loops instead.
    pub max_steps: u64,
    /// Looks for races, stray and misaligned accesses, undefined values and divergent barriers.
    pub check: bool,
    /// What else the checks look for.
    pub extras: Extras,
    /// What the host has said of each argument, for the checks. It may be empty.
    pub buffers: &'a [BufferUse],
    /// Follows the invocation with this global id.
    pub trace: Option<[u32; 3]>,
    /// Counts instructions and memory traffic by source line.
    pub profile: bool,
    /// It is called at each line, and at each fault that the checks find.
    pub debugger: Option<&'a Mutex<dyn Debugger>>,
    /// 0 for one on each core.
    pub threads: usize,
    /// For the kernels that require none.
    pub subgroup_size: u32,
    pub progress: Option<Progress<'a>>,
    /// Another thread sets this to stop the run.
    pub cancellation: Option<&'a AtomicBool>,
}

impl Default for Settings<'_> {
    fn default() -> Self {
        let (check, extras, buffers, trace, profile, debugger, threads, progress, cancellation) = Default::default();
        Settings {
            max_steps: 1_000_000,
            check,
            extras,
            buffers,
            trace,
            profile,
            debugger,
            threads,
            subgroup_size: USUAL_SUBGROUP_SIZE,
            progress,
            cancellation,
        }
    }
}

impl Settings<'_> {
    /// `loc` is where the run has got to.
    pub(crate) fn check_cancellation(&self, loc: Loc) -> Result<(), Diagnostic> {
        match self.cancellation {
            Some(flag) if flag.load(Relaxed) => {
                Err(Diagnostic::error(code::CANCELLED, loc, "the launch was cancelled"))
            }
            _ => Ok(()),
        }
    }
}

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

/// What accesses cost a GPU, and what the same bytes would if they lay side by side.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effort {
    pub least: u64,
    pub taken: u64,
}

impl Effort {
    pub(crate) fn add(&mut self, least: usize, taken: usize) {
        *self = Effort { least: self.least + least as u64, taken: self.taken + taken as u64 };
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
