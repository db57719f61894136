//! One compile, from an input to whatever stage its caller wants. It owns the IR's context and collects diagnostics.
//! Invariant: a method that fails returns every diagnostic so far, and one that succeeds leaves only warnings behind.

use crate::reflection::Reflection;
use crate::source::{Format, Source};
use crate::tooling::Tooling;
use crate::{Error, Result, Severity};
use aclspv_backend as backend;
use aclspv_common::diagnostic::MAX_SHOWN;
use aclspv_common::profile::Api;
use aclspv_common::{Diagnostic, Loc, Options, with_deep_stack};
use aclspv_dialects::spirv;
use aclspv_frontend::Unit;
use aclspv_frontend::preprocess::{self, Files, Symbols};
use aclspv_ir::text::Style;
use aclspv_ir::{Context, Module};
use std::path::PathBuf;
use std::slice::from_ref;

/// A level of the IR.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Unoptimised, with C's variables.
    Cl,
    /// Optimised, with pointers still untyped.
    Ssa,
    /// One to one with the binary.
    Spirv,
}

pub struct Session {
    pub cx: Context,
    pub options: Options,
    /// The files that the options name, and those that were included.
    pub dependencies: Vec<PathBuf>,
    pub tooling: Tooling,
    reports: Vec<crate::Diagnostic>,
}

impl Session {
    pub fn new(mut options: Options) -> Session {
        let rules = options.rules.iter().map(|rules| PathBuf::from(&rules.name));
        let dependencies = rules.chain(options.plugins.libraries.iter().cloned()).collect();
        let tooling = Tooling::new(&mut options);
        Session { cx: tooling.context(), options, dependencies, tooling, reports: Vec::new() }
    }

    pub fn preprocess(&mut self, source: &Source, files: &dyn Files) -> Result<String> {
        let mut symbols = Symbols::default();
        let Source { name, bytes } = source;
        let mut output = with_deep_stack(|| {
            preprocess::preprocess(&mut self.cx.sources, &mut symbols, name, bytes, &self.options, files)
        });
        self.dependencies.append(&mut output.dependencies);
        self.add(std::mem::take(&mut output.diagnostics))?;
        Ok(output.to_text(&symbols, &self.cx.sources))
    }

    /// The module as the inputs have it, before any pass. Several C files are linked into one.
    pub fn load(&mut self, sources: &[Source], files: &dyn Files) -> Result<Module> {
        with_deep_stack(|| match sources {
            [source] if source.format() == Format::Spirv => self.binary(source).and_then(|words| self.import(&words)),
            [source] if source.format() == Format::Ir => {
                let parsed = aclspv_ir::text::parse(&mut self.cx, &source.name, &source.text()?);
                self.check(parsed)
            }
            _ => self.timed("frontend", |session| session.translate(sources, files)),
        })
    }

    fn translate(&mut self, sources: &[Source], files: &dyn Files) -> Result<Module> {
        sources.iter().try_for_each(|source| source.check_translatable(self.is_host()))?;
        let units: Vec<_> = sources.iter().map(|Source { name, bytes }| Unit { name, bytes }).collect();
        let mut translation = aclspv_frontend::translate(&mut self.cx, &units, &self.options, files);
        self.dependencies.append(&mut translation.dependencies);
        self.add(translation.diagnostics)?;
        Ok(translation.module.expect("a translation with no errors has a module"))
    }

    fn is_host(&self) -> bool {
        self.options.profile.api == Api::Host
    }

    /// Runs the standard pipeline as far as `stage`.
    fn lower(&mut self, mut module: Module, stage: Stage) -> Result<Module> {
        if !spirv::is_stage_of(&module) {
            self.run_passes(&mut module, crate::pipeline::standard(stage))?;
        }
        Ok(module)
    }

    /// Finds the faults of a host file on its own. What it calls may be defined elsewhere.
    pub fn analyse(&mut self, source: &Source, files: &dyn Files) -> Result {
        let mut module = self.load(from_ref(source), files)?;
        self.run_passes(&mut module, "check-device-rules,check-recursion")
    }

    /// The module, ready to be interpreted at `stage`. At `spirv` that is the binary, read back.
    pub fn module(&mut self, source: &Source, files: &dyn Files, stage: Stage) -> Result<Module> {
        with_deep_stack(|| match (stage, source.format()) {
            (Stage::Spirv, _) => self.words(source, files).and_then(|words| self.import(&words)),
            (_, Format::Spirv) => Err(Error::usage(format!("'{}' is SPIR-V, so its only stage is spirv", source.name))),
            _ => match self.load(from_ref(source), files)? {
                module if spirv::is_stage_of(&module) => {
                    self.write_untrusted(&module).and_then(|words| self.import(&words))
                }
                module => self.lower(module, stage),
            },
        })
    }

    /// The module at a stage above `spirv`, and the record that it would have.
    pub fn described_module(
        &mut self,
        sources: &[Source],
        files: &dyn Files,
        stage: Stage,
    ) -> Result<(Module, Reflection)> {
        let module = match sources {
            [source] => self.module(source, files, stage)?,
            _ => self.load(sources, files).and_then(|module| self.lower(module, stage))?,
        };
        let record = self.check(aclspv_passes::describe(&self.cx, &module, &self.options))?;
        Ok((module, record))
    }

    /// The IR at `stage` as text. At `cl` no pass has run, not even those that the interpreter needs.
    pub fn ir_text(&mut self, sources: &[Source], files: &dyn Files, stage: Stage) -> Result<String> {
        let module = self.load(sources, files)?;
        let module = if stage == Stage::Cl { module } else { self.lower(module, stage)? };
        Ok(aclspv_ir::text::print_with(&self.cx, &module, Style { locations: self.options.debug_info }))
    }

    /// The binary, validated unless the options say otherwise.
    pub fn words(&mut self, source: &Source, files: &dyn Files) -> Result<Vec<u32>> {
        self.link(from_ref(source), files)
    }

    /// The same for several C files.
    pub fn link(&mut self, sources: &[Source], files: &dyn Files) -> Result<Vec<u32>> {
        self.link_and_keep_record(sources, files).map(|(words, _)| words)
    }

    /// The same, with its record.
    pub fn link_described(&mut self, sources: &[Source], files: &dyn Files) -> Result<(Vec<u32>, Reflection)> {
        let (words, kept) = self.link_and_keep_record(sources, files)?;
        let record = match kept {
            Some(record) => self.with_array_lengths(record.with_data_types()),
            None => self.reflection(&words)?,
        };
        Ok((words, record))
    }

    /// The record of C sources is at hand, which saves reading it back from the binary.
    fn link_and_keep_record(
        &mut self,
        sources: &[Source],
        files: &dyn Files,
    ) -> Result<(Vec<u32>, Option<Reflection>)> {
        with_deep_stack(|| match sources {
            [source] if source.format() == Format::Spirv => {
                let words = self.binary(source)?;
                Ok((self.optimize_binary(words)?, None))
            }
            _ if self.is_host() => {
                Err(Error::usage("the host profile has no module; use `check` or `run --side host`"))
            }
            _ => {
                let module = self.load(sources, files)?;
                let module = self.lower(module, Stage::Spirv)?;
                match sources.iter().any(|source| source.format() == Format::Ir) {
                    true => Ok((self.write_untrusted(&module)?, None)),
                    false => Ok((self.write(&module)?, aclspv_dialects::gpu::record(&module).cloned())),
                }
            }
        })
    }

    /// The binary of a module in the `spirv` dialect.
    pub fn write(&mut self, module: &Module) -> Result<Vec<u32>> {
        let words = self.timed("write", |session| backend::write(&session.cx, module, &session.options));
        self.check(words).and_then(|words| self.validate(words, module))
    }

    /// IR text may say anything, and both backends count on a valid binary, so no option skips this validation.
    fn write_untrusted(&mut self, module: &Module) -> Result<Vec<u32>> {
        let words = self.write(module)?;
        if self.options.skip_validation {
            self.check(backend::validate_foreign(&words))?;
        }
        self.check(backend::check_record(&words)).map(|()| words)
    }

    fn binary(&mut self, source: &Source) -> Result<Vec<u32>> {
        let words = backend::in_core_instructions(source.words()?);
        self.check(check_untrusted(&words)).map(|()| words)
    }

    fn validate(&mut self, words: Vec<u32>, module: &Module) -> Result<Vec<u32>> {
        if !self.options.skip_validation {
            let verdict = self.timed("validate", |session| backend::validate(&words, module, &session.options));
            self.check(verdict)?;
            #[cfg(feature = "naga")]
            if self.options.profile.api == Api::WebGpu && self.options.shading_language.is_none() {
                crate::emit::check_for_webgpu(&words)?;
            }
        }
        Ok(words)
    }

    /// Reads a binary that is known to be valid.
    pub fn import(&mut self, words: &[u32]) -> Result<Module> {
        let module = with_deep_stack(|| backend::read_validated(&mut self.cx, words));
        let mut module = self.check(module)?;
        if let Some(record) = aclspv_dialects::gpu::record(&module).filter(|_| self.options.open_array_length.is_some())
        {
            let record = self.with_array_lengths(record.clone());
            aclspv_dialects::gpu::set_record(&mut module, record);
        }
        Ok(module)
    }

    pub fn reflection(&mut self, words: &[u32]) -> Result<Reflection> {
        self.check(with_deep_stack(|| backend::reflection(words))).map(|record| self.with_array_lengths(record))
    }

    fn with_array_lengths(&self, mut record: Reflection) -> Reflection {
        if let Some(length) = self.options.open_array_length {
            record.size_open_arrays(length);
        }
        record
    }

    pub fn disassemble(&mut self, words: &[u32]) -> Result<String> {
        self.check(backend::disassemble(words))
    }

    pub fn report(&self, diagnostic: &Diagnostic) -> crate::Diagnostic {
        self.cx.sources.report(diagnostic)
    }

    pub fn take_warnings(&mut self) -> Vec<crate::Diagnostic> {
        std::mem::take(&mut self.reports)
    }

    /// Turns the failure of an inner crate into an [`Error`].
    pub fn check<T>(&mut self, outcome: Result<T, Diagnostic>) -> Result<T> {
        outcome.map_err(|error| {
            self.reports.push(self.report(&error));
            Error { diagnostics: self.take_warnings() }
        })
    }

    /// Collects diagnostics, each once, as `-w`, `-Werror` and `-Wno-` say. Fails if one is then an error.
    pub fn add(&mut self, diagnostics: Vec<Diagnostic>) -> Result {
        let Options { no_warnings, warnings_are_errors, muted_warnings, error_overrides, .. } = &self.options;
        for mut diagnostic in diagnostics {
            if diagnostic.severity == Severity::Warning
                && (*no_warnings || muted_warnings.iter().any(|code| code == diagnostic.code))
            {
                continue;
            }
            let own = error_overrides.iter().rfind(|(code, _)| code == diagnostic.code);
            if diagnostic.severity == Severity::Warning && own.map_or(*warnings_are_errors, |&(_, is_error)| is_error) {
                diagnostic.severity = Severity::Error;
            }
            let severity = diagnostic.severity;
            let report = match self.reports.iter().filter(|report| report.severity == severity).count() {
                ..MAX_SHOWN => self.report(&diagnostic),
                MAX_SHOWN => {
                    let message = format!("only the first {MAX_SHOWN} are shown");
                    let mut notice = Diagnostic::error("too-many-diagnostics", Loc::UNKNOWN, message);
                    notice.severity = severity;
                    self.report(&notice)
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

/// What must hold of a binary before anything else reads it: it is valid, and any record in it fits it.
pub(crate) fn check_untrusted(words: &[u32]) -> Result<(), Diagnostic> {
    backend::validate_foreign(words)?;
    backend::check_record(words)
}

/// Ignores the notes, since one fault may be reached through two chains of calls, or on both the host and the device.
pub fn is_same_fault(left: &crate::Diagnostic, right: &crate::Diagnostic) -> bool {
    (&left.code, &left.location, &left.message) == (&right.code, &right.location, &right.message)
}
