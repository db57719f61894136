//! The build of one module, in one configuration and one form. It compiles in memory, and writes as a step of its own.

use super::analysis::is_for_device;
use super::build::{Mode, Outcome};
use super::recipe::{Configuration, Form};
use super::stale::dropped_outputs;
use super::stamp::{ProjectFiles, STAMP_FOLDER};
use crate::flags::Flags;
use crate::session::Session;
use crate::source::Source;
use crate::{Diagnostic, Error, Module, Result, emit, output};
use aclspv_common::{Options, inputs};
use std::path::{Path, PathBuf};

pub struct Job<'a> {
    pub root: &'a Path,
    pub configuration: &'a Configuration,
    pub name: &'a str,
    pub files: &'a [PathBuf],
    pub form: Form,
}

/// What a job leaves to be written.
pub struct Built {
    pub outcome: Outcome,
    files: Outputs,
    /// The files to delete afterwards.
    dropped: Vec<PathBuf>,
}

type Outputs = Vec<(PathBuf, Vec<u8>)>;

impl From<Outcome> for Built {
    fn from(outcome: Outcome) -> Built {
        Built { outcome, files: Vec::new(), dropped: Vec::new() }
    }
}

impl Built {
    pub fn write(self) -> Result<Outcome> {
        for folder in self.files.iter().filter_map(|(path, _)| path.parent()) {
            std::fs::create_dir_all(folder).map_err(|error| output::failure(folder, error))?;
        }
        output::write_all(&Vec::from_iter(self.files.iter().map(|(path, bytes)| (&**path, &**bytes))))?;
        remove_files(&self.dropped)?;
        Ok(self.outcome)
    }
}

impl Job<'_> {
    pub fn path(&self, folder: &str, extension: &str) -> PathBuf {
        self.configuration.output.join(folder).join(format!("{}.{extension}", self.name))
    }

    /// How the names of the record and the stamp end.
    fn record_extension(&self) -> String {
        if self.form == Form::Spv { "json".into() } else { format!("{}.json", self.form.extension()) }
    }

    /// Whether this job could write `path`. GLSL has a file for each entry point, whose names only the compile finds.
    fn is_output(&self, path: &Path) -> bool {
        let name = path.strip_prefix(&self.configuration.output).ok().and_then(Path::to_str);
        let Some(ending) = name.and_then(|name| name.strip_prefix(self.name)?.strip_prefix('.')) else { return false };
        let is_of_entry = self.form == Form::Glsl && ending.split_once('.').is_some_and(|(_, rest)| rest == "glsl");
        is_of_entry || ending == self.form.extension() || ending == self.record_extension()
    }

    pub fn stamp(&self) -> PathBuf {
        self.path(STAMP_FOLDER, &self.record_extension())
    }

    pub fn would_replace_unknown_file(&self) -> bool {
        let folder = &self.configuration.output;
        // The current folder is an empty path here, which cannot be listed.
        let mut present = self.root.join(folder).join(".").read_dir().into_iter().flatten().flatten();
        !self.root.join(self.stamp()).exists() && present.any(|file| self.is_output(&folder.join(file.file_name())))
    }

    /// Gives the warnings, and the files to write with their contents.
    fn compile(
        &self,
        options: Options,
        sources: &[Source],
        files: &ProjectFiles,
    ) -> Result<(Vec<Diagnostic>, Outputs)> {
        let module = Module::build(Session::new(options.clone()), sources, files)?;
        let (mut record, mut outputs) = (module.reflection().clone(), Vec::new());
        let path = self.path("", self.form.extension());
        match options.shading_language {
            None => outputs.push((path, module.to_bytes())),
            Some(language) if self.form == Form::Glsl => {
                for kernel in &module.reflection().kernels {
                    let shader = emit::translate_entry(module.words(), language, Some(&kernel.name))?;
                    shader.describe(&mut record);
                    outputs.push((self.path("", &format!("{}.glsl", kernel.name)), shader.text.into()));
                }
            }
            Some(language) => {
                let shader = emit::translate(module.words(), language)?;
                shader.describe(&mut record);
                outputs.push((path, shader.text.into()));
            }
        }
        outputs.push((self.path("", &self.record_extension()), emit::record(&record).into_bytes()));
        Ok((module.warnings().into(), outputs))
    }

    pub fn run(&self, flags: &Flags, mode: Mode) -> Result<Built> {
        let flags = self.configuration.flags.followed_by(flags);
        let mut options = flags.options_in(self.root)?;
        if let Some(language) = self.form.language() {
            emit::aim_at(language, &mut options);
        }
        options.runtime_headers = options.runtime_headers.map(|folder| std::path::absolute(&folder).unwrap_or(folder));
        let files = ProjectFiles::new(self.root, &format!("{options:?} {:?}", self.files));
        if mode == Mode::Changed && files.is_fresh(&self.stamp(), |path| self.is_output(path)) {
            return Ok(Outcome::Fresh.into());
        }
        let mut sources = self.files.iter().map(|path| Source::read_from(&files, path)).collect::<Result<Vec<_>>>()?;
        sources.retain(is_for_device);
        if sources.is_empty() {
            return Ok(Outcome::NotForDevice.into());
        }
        let compiled = self.compile(options, &sources, &files);
        let (warnings, mut outputs) =
            compiled.map_err(|error| Error { diagnostics: self.seen_from_here(error.diagnostics) })?;
        let outcome = Outcome::Done(self.seen_from_here(warnings));
        if mode == Mode::Verify {
            outputs.iter().try_for_each(|(path, bytes)| verify(&self.root.join(path), bytes))?;
            return Ok(outcome.into());
        }
        let is_kept = |old: &Path| !self.is_output(old) || outputs.iter().any(|(path, _)| path == old);
        let dropped = dropped_outputs(self.root, &self.stamp(), is_kept);
        outputs.push((self.stamp(), files.stamp(&self.configuration.output, &outputs)));
        Ok(Built {
            outcome,
            files: outputs.into_iter().map(|(path, bytes)| (self.root.join(path), bytes)).collect(),
            dropped,
        })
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

/// Deletes files, but never one that the command has read as an input.
pub fn remove_files(paths: &[PathBuf]) -> Result {
    let mut removable = paths.iter().filter(|path| !inputs::contains(path));
    removable.try_for_each(|path| std::fs::remove_file(path).map_err(|error| output::failure(path, error)))
}
