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

#[derive(Deserialize, Serialize)]
struct Stamp {
    settings: u64,
    files: BTreeMap<PathBuf, Option<u64>>,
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

    pub fn note(&self, path: &Path, content: Option<&[u8]>) {
        self.seen.borrow_mut().insert(path.into(), content.map(digest));
    }

    pub fn stamp(self) -> Vec<u8> {
        // A path that JSON cannot hold gives an empty stamp, which is never fresh.
        serde_json::to_vec(&Stamp { settings: self.settings, files: self.seen.into_inner() }).unwrap_or_default()
    }

    pub fn is_fresh(&self, stamp: &Path, outputs: &[PathBuf]) -> bool {
        // What `Disk` reads counts as an input, which the build could then not write.
        let read = |path: &Path| match path == stamp || outputs.iter().any(|output| output == path) {
            true => std::fs::read(self.root.join(path)).ok(),
            false => Disk.read(&self.root.join(path)).ok(),
        };
        read(stamp).and_then(|bytes| serde_json::from_slice(&bytes).ok()).is_some_and(|Stamp { settings, files }| {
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
