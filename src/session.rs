//! One compile, from an input to whatever stage its caller wants. It owns the IR's context and collects diagnostics.
//! Invariant: a method that fails returns every diagnostic so far, and one that succeeds leaves only warnings behind.

use crate::opt::Tooling;
use crate::reflection::Reflection;
use crate::source::Source;
use crate::{Error, Result, Severity};
use aclspv_common::{Diagnostic, Loc, Options};
use aclspv_frontend::preprocess::{self, Files, Symbols};
use aclspv_ir::{Context, Module};
use std::path::PathBuf;

/// Of each severity, in one compile.
const MAX_SHOWN: usize = 100;
/// The limits on nesting keep every recursive walk within this. Pages that are never touched cost nothing.
const STACK_SIZE: usize = 256 << 20;

/// A level of the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Stage {
    /// Unoptimised, with C's variables
    Cl,
    /// Optimised, with pointers lowered
    Ssa,
    /// One to one with the binary
    Spirv,
}

pub struct Session {
    pub cx: Context,
    pub options: Options,
    /// The files that were included.
    pub dependencies: Vec<PathBuf>,
    pub tooling: Tooling,
    reports: Vec<crate::Diagnostic>,
}

/// Runs `work` on a stack that is deep enough for any input, whatever thread calls it.
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_SIZE / 2, STACK_SIZE, work)
}

impl Session {
    pub fn new(options: Options) -> Session {
        let (dependencies, tooling, reports) = Default::default();
        Session { cx: aclspv_dialects::context(), options, dependencies, tooling, reports }
    }

    pub fn preprocess(&mut self, source: &Source, files: &dyn Files) -> Result<String> {
        let mut symbols = Symbols::default();
        let Source { name, bytes } = source;
        let mut output = preprocess::preprocess(&mut self.cx.sources, &mut symbols, name, bytes, &self.options, files);
        self.dependencies.append(&mut output.dependencies);
        self.add(std::mem::take(&mut output.diagnostics))?;
        Ok(output.to_text(&symbols, &self.cx.sources))
    }

    /// The module as the inputs have it, before any pass. Several C files are linked into one.
    pub fn load(&mut self, sources: &[Source], files: &dyn Files) -> Result<Module> {
        self.preprocess(&sources[0], files)?;
        Err(Error::new("unsupported", "this build has no parser"))
    }

    /// The module, ready to be interpreted at `stage`.
    pub fn module(&mut self, source: &Source, files: &dyn Files, _stage: Stage) -> Result<Module> {
        self.load(std::slice::from_ref(source), files)
    }

    /// The binary, validated unless the options say otherwise.
    pub fn words(&mut self, source: &Source, files: &dyn Files) -> Result<Vec<u32>> {
        self.link(std::slice::from_ref(source), files)
    }

    /// The same for several C files.
    pub fn link(&mut self, sources: &[Source], files: &dyn Files) -> Result<Vec<u32>> {
        with_deep_stack(|| self.load(sources, files).map(|_| Vec::new()))
    }

    pub fn reflection(&mut self, _words: &[u32]) -> Result<Reflection> {
        Ok(Reflection::default())
    }

    pub fn report(&self, diagnostic: &Diagnostic) -> crate::Diagnostic {
        self.cx.sources.report(diagnostic)
    }

    pub fn take_warnings(&mut self) -> Vec<crate::Diagnostic> {
        std::mem::take(&mut self.reports)
    }

    /// Turns the failure of an inner crate into this session's.
    pub fn check<T>(&mut self, outcome: Result<T, Diagnostic>) -> Result<T> {
        outcome.map_err(|error| {
            self.reports.push(self.report(&error));
            Error { diagnostics: self.take_warnings() }
        })
    }

    /// Takes diagnostics under `-w`, `-Werror` and `-Wno-`, each once. Fails if one is an error.
    pub fn add(&mut self, diagnostics: Vec<Diagnostic>) -> Result {
        let Options { no_warnings, warnings_are_errors, muted_warnings, .. } = &self.options;
        for mut diagnostic in diagnostics {
            if !diagnostic.is_error() && (*no_warnings || muted_warnings.iter().any(|code| code == diagnostic.code)) {
                continue;
            }
            if *warnings_are_errors {
                diagnostic.severity = Severity::Error;
            }
            let severity = diagnostic.severity;
            let report = match self.reports.iter().filter(|report| report.severity == severity).count() {
                ..MAX_SHOWN => self.report(&diagnostic),
                MAX_SHOWN => {
                    let message = format!("only the first {MAX_SHOWN} are shown");
                    self.report(&Diagnostic {
                        severity,
                        ..Diagnostic::error("too-many-diagnostics", Loc::UNKNOWN, message)
                    })
                }
                _ => continue,
            };
            if !self.reports.iter().any(|known| is_same_fault(known, &report)) {
                self.reports.push(report);
            }
        }
        self.reports = Error::if_any(self.take_warnings())?;
        Ok(())
    }
}

/// Two back-traces, or two sides, may lead to one fault.
pub fn is_same_fault(left: &crate::Diagnostic, right: &crate::Diagnostic) -> bool {
    (&left.code, &left.location, &left.message) == (&right.code, &right.location, &right.message)
}
