//! Finds what earlier builds wrote for modules that the recipe no longer has.
//! Invariant: a file counts only if a stamp of this project names it, and it still holds what that build wrote.

use super::stamp::{STAMP_FOLDER, Stamp};
use std::path::{Path, PathBuf};

/// The files of one module that is gone.
pub struct Leftover {
    /// Its main file, which may have been removed already.
    pub module: PathBuf,
    pub outputs: Vec<PathBuf>,
    pub stamp: PathBuf,
}

/// What the last build of a module wrote and its new build will not, such as the GLSL file of a deleted kernel.
pub fn dropped_outputs(root: &Path, stamp: &Path, is_kept: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let Some(old) = Stamp::read(&root.join(stamp)) else { return Vec::new() };
    let dropped = old.outputs.iter().filter(|output| !is_kept(output) && old.wrote(root, output));
    dropped.map(|output| root.join(output)).collect()
}

/// The leftovers in an output `folder`, given the stamps of the modules that are still built. Both are from `root`.
pub fn leftovers(root: &Path, folder: &Path, current: &[PathBuf]) -> Vec<Leftover> {
    let stamps = folder.join(STAMP_FOLDER);
    let entries = root.join(&stamps).read_dir().into_iter().flatten().flatten();
    let others = entries.filter(|entry| !current.contains(&stamps.join(entry.file_name())));
    let mut found = Vec::from_iter(others.filter_map(|entry| {
        let stamp = Stamp::read(&entry.path()).filter(|stamp| stamp.is_of(root, folder))?;
        let untouched = stamp.outputs.iter().filter(|output| stamp.wrote(root, output));
        let outputs = untouched.map(|output| root.join(output)).collect();
        Some(Leftover { module: root.join(stamp.outputs.first()?), outputs, stamp: entry.path() })
    }));
    found.sort_by(|left, right| left.module.cmp(&right.module));
    found
}
