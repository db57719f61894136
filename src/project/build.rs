//! Builds a recipe's modules on all cores, or checks that those on disk are what a build gives.
//! Invariant: the outputs depend on neither the project's folder, the current one, nor the order of the jobs.

use super::Recipe;
use super::analysis::is_for_device;
use super::recipe::Configuration;
use super::stale::{Leftover, leftovers};
use super::stamp::{ProjectFiles, STAMP_FOLDER};
use crate::flags::Flags;
use crate::session::Session;
use crate::source::Source;
use crate::{Diagnostic, Error, Module, Result, emit, output, parallel};
use aclspv_common::inputs;
use std::num::NonZero;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Build the modules whose inputs, settings or outputs changed.
    Changed,
    All,
    /// Build all in memory, and compare.
    Verify,
}

pub enum Outcome {
    /// Built or verified, with these warnings.
    Done(Vec<Diagnostic>),
    Fresh,
    /// All its files are host code.
    NotForDevice,
    /// The recipe no longer has this module, so its files were deleted.
    Removed,
}

struct Job<'a> {
    root: &'a Path,
    configuration: &'a Configuration,
    name: &'a str,
    files: &'a [PathBuf],
}

/// Reports each module's path and outcome, in the recipe's order. `flags` come after the recipe's.
pub fn build(
    recipe: &Recipe,
    configurations: &[Configuration],
    flags: &Flags,
    mode: Mode,
    threads: Option<NonZero<usize>>,
    mut report: impl FnMut(PathBuf, Result<Outcome>),
) -> Result {
    let root = &recipe.root;
    let is_elsewhere = root.components().any(|step| step.as_os_str() != ".");
    let here = if is_elsewhere { std::env::current_dir().unwrap_or_default() } else { PathBuf::new() };
    let flags = flags.clone().relative_to(&here);
    let jobs = Vec::from_iter(configurations.iter().flat_map(|configuration| {
        configuration.modules.iter().map(move |(name, files)| Job { root, configuration, name, files })
    }));
    if jobs.is_empty() {
        return Err(Error::new("invalid-recipe", "the recipe lists no 'files' and no 'modules' for a device"));
    }
    recipe.files().for_each(|file| inputs::note(&file));
    // A file that no build wrote may be a later module's header. Then nothing is written until all inputs are known.
    let waits = jobs.iter().any(Job::would_replace_unknown_file);
    let mut waiting = Vec::new();
    let mut current_stamps = Vec::new();
    let mut deliver = |(path, stamp, built): (PathBuf, PathBuf, Result<Built>)| {
        if !matches!(built, Ok(Built { outcome: Outcome::NotForDevice, .. })) {
            current_stamps.push(stamp);
        }
        report(path, built.and_then(Built::write))
    };
    let work = |job: &Job| (root.join(job.path("", "spv")), job.stamp(), job.run(&flags, mode));
    parallel::in_order(&jobs, threads, work, |finished| {
        if waits {
            waiting.push(finished)
        } else {
            deliver(finished)
        }
        Ok(())
    })?;
    waiting.into_iter().for_each(deliver);
    for configuration in configurations {
        for leftover in leftovers(root, &configuration.output, &current_stamps) {
            if mode != Mode::Verify || !leftover.outputs.is_empty() {
                report(leftover.module.clone(), remove(leftover, mode));
            }
        }
    }
    Ok(())
}

fn remove(Leftover { outputs, stamp, .. }: Leftover, mode: Mode) -> Result<Outcome> {
    if mode == Mode::Verify {
        let message = format!("'{}' is left from a module that the recipe no longer builds", outputs[0].display());
        return Err(Error::new("stale-output", message));
    }
    for path in outputs.iter().chain([&stamp]).filter(|path| !inputs::contains(path)) {
        std::fs::remove_file(path).map_err(|error| output::failure(path, error))?;
    }
    Ok(Outcome::Removed)
}

/// What a job leaves to be written.
struct Built {
    outcome: Outcome,
    files: Vec<(PathBuf, Vec<u8>)>,
}

impl From<Outcome> for Built {
    fn from(outcome: Outcome) -> Built {
        Built { outcome, files: Vec::new() }
    }
}

impl Built {
    fn write(self) -> Result<Outcome> {
        for folder in self.files.iter().filter_map(|(path, _)| path.parent()) {
            std::fs::create_dir_all(folder).map_err(|error| output::failure(folder, error))?;
        }
        output::write_all(&Vec::from_iter(self.files.iter().map(|(path, bytes)| (&**path, &**bytes))))?;
        Ok(self.outcome)
    }
}

impl Job<'_> {
    fn path(&self, folder: &str, extension: &str) -> PathBuf {
        self.configuration.output.join(folder).join(format!("{}.{extension}", self.name))
    }

    /// The module and its record.
    fn outputs(&self) -> [PathBuf; 2] {
        ["spv", "json"].map(|extension| self.path("", extension))
    }

    fn stamp(&self) -> PathBuf {
        self.path(STAMP_FOLDER, "json")
    }

    fn would_replace_unknown_file(&self) -> bool {
        !self.root.join(self.stamp()).exists() && self.outputs().iter().any(|path| self.root.join(path).exists())
    }

    fn run(&self, flags: &Flags, mode: Mode) -> Result<Built> {
        let flags = self.configuration.flags.followed_by(flags);
        let mut options = flags.options_in(self.root)?;
        options.runtime_headers = options.runtime_headers.map(|folder| std::path::absolute(&folder).unwrap_or(folder));
        let files = ProjectFiles::new(self.root, &format!("{options:?} {:?}", self.files));
        if mode == Mode::Changed && files.is_fresh(&self.stamp(), &self.outputs()) {
            return Ok(Outcome::Fresh.into());
        }
        let mut sources = self.files.iter().map(|path| Source::read_from(&files, path)).collect::<Result<Vec<_>>>()?;
        sources.retain(is_for_device);
        if sources.is_empty() {
            return Ok(Outcome::NotForDevice.into());
        }
        let module = Module::build(Session::new(options), &sources, &files);
        let module = module.map_err(|error| Error { diagnostics: self.seen_from_here(error.diagnostics) })?;
        let record = emit::record(module.reflection()).into_bytes();
        let outcome = Outcome::Done(self.seen_from_here(module.warnings().into()));
        let mut outputs = Vec::from_iter(self.outputs().into_iter().zip([module.to_bytes(), record]));
        if mode == Mode::Verify {
            outputs.iter().try_for_each(|(path, bytes)| verify(&self.root.join(path), bytes))?;
            return Ok(outcome.into());
        }
        outputs.push((self.stamp(), files.stamp(&self.configuration.output, &outputs)));
        Ok(Built { outcome, files: outputs.into_iter().map(|(path, bytes)| (self.root.join(path), bytes)).collect() })
    }

    /// Turns paths from the project's folder into paths from the current one.
    fn seen_from_here(&self, mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
        for diagnostic in &mut diagnostics {
            let notes = diagnostic.notes.iter_mut().map(|note| &mut note.location);
            for location in notes.chain([&mut diagnostic.location]).flatten().filter(|at| !at.file.starts_with('<')) {
                location.file = self.root.join(&location.file).to_string_lossy().into();
            }
        }
        diagnostics
    }
}

fn verify(path: &Path, rebuilt: &[u8]) -> Result {
    let fault = match std::fs::read(path) {
        Ok(bytes) if bytes == rebuilt => return Ok(()),
        Ok(_) => "differs from what the recipe builds".into(),
        Err(error) => format!("cannot be read: {error}"),
    };
    Err(Error::new("stale-output", format!("'{}' {fault}", path.display())))
}
