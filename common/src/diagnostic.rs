//! What the compiler tells its user.

mod render;
mod report;

pub use report::{Location, Note, Report, Side};

use crate::Loc;
use std::collections::BTreeMap;

/// How many errors are shown, and how many warnings.
#[doc(hidden)]
pub const MAX_SHOWN: usize = 100;
/// The pairs of letters that the search for one suggestion may compare.
const MAX_SUGGESTION_WORK: usize = 1 << 20;

/// How grave a diagnostic is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// The code compiles, but probably does not do what was meant.
    Warning,
    /// The code is refused.
    Error,
    /// A pass says what it did not do, and why. Only `--remarks` asks for these.
    Remark,
}

/// A fault, with its place and cause.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it fails the compile.
    pub severity: Severity,
    /// A stable name for the kind of fault, such as `undeclared-identifier`.
    pub code: &'static str,
    /// Where it is.
    pub loc: Loc,
    /// What is wrong, in lower case and with no full stop.
    pub message: String,
    /// Other places involved, and advice at [`Loc::UNKNOWN`].
    pub notes: Vec<(Loc, String)>,
}

/// The result of anything that a diagnostic can stop.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

impl Diagnostic {
    /// A fault that fails the compile.
    pub fn error(code: &'static str, loc: Loc, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Error, code, loc, message: message.into(), notes: Vec::new() }
    }

    /// A fault that does not, unless `-Werror` is given.
    pub fn warning(code: &'static str, loc: Loc, message: impl Into<String>) -> Self {
        Diagnostic { severity: Severity::Warning, ..Self::error(code, loc, message) }
    }

    /// Adds another place that is involved.
    pub fn note(mut self, loc: Loc, message: impl Into<String>) -> Self {
        self.notes.push((loc, message.into()));
        self
    }

    /// Adds advice.
    pub fn help(self, message: impl Into<String>) -> Self {
        self.note(Loc::UNKNOWN, message)
    }

    /// Adds "did you mean" where one of `known` is a likely spelling of `typed`.
    pub fn suggest<'a>(self, typed: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        let near = known.into_iter().filter(|name| name.len().abs_diff(typed.len()) <= 3 && typed.len() <= 64);
        let near = near.take(MAX_SUGGESTION_WORK / (typed.len() + 3).pow(2));
        match near.map(|name| (strsim::osa_distance(typed, name), name)).min() {
            Some((distance, name)) if distance <= typed.len().div_ceil(3) => {
                self.help(format!("did you mean '{name}'?"))
            }
            _ => self,
        }
    }

    /// Whether it fails the compile.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Cuts a flood of diagnostics short, one past [`MAX_SHOWN`], so that the reader can be told of the cut.
/// Warnings are counted by code, since the options may mute one code and make another an error.
#[derive(Debug, Default)]
#[doc(hidden)]
pub struct Quota {
    errors: usize,
    warnings: BTreeMap<&'static str, usize>,
}

impl Quota {
    /// Counts a diagnostic, and says whether to keep it.
    pub fn admits(&mut self, diagnostic: &Diagnostic) -> bool {
        let count =
            if diagnostic.is_error() { &mut self.errors } else { self.warnings.entry(diagnostic.code).or_default() };
        *count += 1;
        *count <= MAX_SHOWN + 1
    }

    /// How many errors it has counted.
    pub fn errors(&self) -> usize {
        self.errors
    }

    /// Whether further errors would be dropped, so that looking for them is in vain.
    pub fn is_spent(&self) -> bool {
        self.errors > MAX_SHOWN
    }
}
