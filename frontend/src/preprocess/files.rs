//! Where included files come from.

use std::collections::BTreeMap;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

/// The largest source file, in bytes.
pub const MAX_FILE_SIZE: usize = 64 << 20;

/// A store of files to include.
pub trait Files {
    /// The bytes of a file. `NotFound` lets the search go on to the next folder.
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// A name that all paths to one file share.
    fn identity(&self, path: &Path) -> PathBuf {
        without_dots(path)
    }
}

/// The file system.
pub struct Disk;

impl Files for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let file = aclspv_common::inputs::open(path)?;
        let limit = MAX_FILE_SIZE as u64 + 1;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize);
        file.take(limit).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn identity(&self, path: &Path) -> PathBuf {
        path.canonicalize().unwrap_or_else(|_| without_dots(path))
    }
}

/// Files in memory. They hide those of the same name on disk.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    files: BTreeMap<PathBuf, Vec<u8>>,
    /// Whether other names are looked for on disk.
    pub reads_disk: bool,
}

impl Memory {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn insert(&mut self, path: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) {
        self.files.insert(without_dots(path.as_ref()), bytes.into());
    }
}

impl Files for Memory {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.files.get(&without_dots(path)) {
            Some(bytes) => Ok(bytes.clone()),
            None if self.reads_disk => Disk.read(path),
            None => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn identity(&self, path: &Path) -> PathBuf {
        if self.reads_disk { Disk.identity(path) } else { without_dots(path) }
    }
}

/// The path with its `.` and `..` steps resolved by their spelling alone.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for step in path.components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            _ => plain.push(step),
        }
    }
    plain
}
