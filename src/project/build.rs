//! Builds a recipe's modules on all cores, or checks that those on disk are what a build gives.
//! Invariant: the outputs depend on neither the project's folder, the current one, nor the order of the jobs.

use super::Recipe;
use super::job::{Built, Job, remove_files};
use super::recipe::Configuration;
use super::stale::{Leftover, leftovers};
use crate::flags::Flags;
use crate::{Diagnostic, Error, Result, parallel};
use aclspv_common::inputs;
use std::num::NonZero;
use std::path::PathBuf;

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
    // The jobs read paths from the project's folder, but those on the command line are from the current one.
    let is_elsewhere = root.components().any(|step| step.as_os_str() != ".");
    let here = if is_elsewhere { std::env::current_dir().unwrap_or_default() } else { PathBuf::new() };
    let flags = flags.clone().relative_to(&here);
    let jobs = Vec::from_iter(configurations.iter().flat_map(|configuration| {
        configuration.modules.iter().flat_map(move |(name, files)| {
            configuration.forms.iter().map(move |&form| Job { root, configuration, name, files, form })
        })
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
    let work = |job: &Job| (root.join(job.path("", job.form.extension())), job.stamp(), job.run(&flags, mode));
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
    remove_files(&[outputs, vec![stamp]].concat()).map(|()| Outcome::Removed)
}
