//! What a module was built from, so that the next build can tell whether to build it again.
//! A stamp holds contents, not times. It also holds the places where an include was looked for in vain.

use crate::libraries;
use aclspv_frontend::preprocess::{Disk, Files};
use serde::{Deserialize, Serialize};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

/// Where the stamps are, in an output folder.
pub const STAMP_FOLDER: &str = ".stamps";

#[derive(Deserialize, Serialize)]
pub struct Stamp {
    /// A hash of the options, the compiler and its plug-ins.
    settings: u64,
    /// A hash of each file that was read or written, and `None` for one that was looked for in vain.
    files: BTreeMap<PathBuf, Option<u64>>,
    /// The files that the build wrote.
    #[serde(default)]
    pub outputs: Vec<PathBuf>,
    /// The project's folder, if the output is outside it. Several projects may share such an output folder.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    project: Option<PathBuf>,
}

impl Stamp {
    pub fn read(path: &Path) -> Option<Stamp> {
        serde_json::from_slice(&std::fs::read(path).ok()?).ok()
    }

    /// Whether the project at `root` wrote it, for its output `folder`.
    pub fn is_of(&self, root: &Path, folder: &Path) -> bool {
        self.outputs.iter().all(|output| output.parent() == Some(folder))
            && self.project == project_to_name(root, folder)
    }

    /// Whether `output` is still as that build wrote it.
    pub fn wrote(&self, root: &Path, output: &Path) -> bool {
        std::fs::read(root.join(output)).is_ok_and(|bytes| self.files.get(output) == Some(&Some(digest(&*bytes))))
    }
}

fn project_to_name(root: &Path, output: &Path) -> Option<PathBuf> {
    (output.is_absolute() || output.starts_with("..")).then(|| Disk.identity(&root.join(".")))
}

/// The files of a project by paths from its folder, so that no output depends on where that is. It notes each read.
pub struct ProjectFiles<'a> {
    root: &'a Path,
    settings: u64,
    seen: RefCell<BTreeMap<PathBuf, Option<u64>>>,
}

fn digest(content: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    content.hash(&mut hasher);
    hasher.finish()
}

impl<'a> ProjectFiles<'a> {
    /// `settings` describes all that decides the module but the files, the compiler itself and its plug-ins.
    pub fn new(root: &'a Path, settings: &str) -> Self {
        let programs = std::env::current_exe().into_iter().chain(libraries::loaded());
        let version = |path: PathBuf| path.metadata().ok().map(|file| (file.len(), file.modified().ok()));
        let compiler: Vec<_> = programs.map(version).collect();
        ProjectFiles { root, settings: digest((settings, compiler)), seen: RefCell::default() }
    }

    fn note(&self, path: &Path, content: Option<&[u8]>) {
        self.seen.borrow_mut().insert(path.into(), content.map(digest));
    }

    /// The bytes of the stamp for a build that wrote these files to `folder`.
    pub fn stamp(self, folder: &Path, written: &[(PathBuf, Vec<u8>)]) -> Vec<u8> {
        written.iter().for_each(|(path, bytes)| self.note(path, Some(bytes)));
        let outputs = written.iter().map(|(path, _)| path.clone()).collect();
        let project = project_to_name(self.root, folder);
        // A path that JSON cannot hold gives an empty stamp, which is never fresh.
        serde_json::to_vec(&Stamp { settings: self.settings, files: self.seen.into_inner(), outputs, project })
            .unwrap_or_default()
    }

    pub fn is_fresh(&self, stamp: &Path, is_output: impl Fn(&Path) -> bool) -> bool {
        // What `Disk` reads counts as an input, which the build could then not write.
        let read = |path: &Path| match is_output(path) {
            true => std::fs::read(self.root.join(path)).ok(),
            false => Disk.read(&self.root.join(path)).ok(),
        };
        Stamp::read(&self.root.join(stamp)).is_some_and(|Stamp { settings, files, .. }| {
            settings == self.settings && files.iter().all(|(path, known)| read(path).as_deref().map(digest) == *known)
        })
    }
}

impl Files for ProjectFiles<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let content = Disk.read(&self.root.join(path));
        self.note(path, content.as_deref().ok());
        content
    }

    fn identity(&self, path: &Path) -> PathBuf {
        Disk.identity(&self.root.join(path))
    }
}
