//! The files that a command takes as input, so that none of its outputs can replace or delete one.
//! Whatever reads a user's file opens it here, and whatever writes one asks here first.
//! Invariant: a file is known by what it is, not by its path, so links and other spellings lead to the same entry.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};

#[cfg(unix)]
type Identity = (u64, u64);
#[cfg(not(unix))]
type Identity = std::path::PathBuf;

/// `None` in a program that uses the library, whose compiles share nothing.
static INPUTS: Mutex<Option<BTreeSet<Identity>>> = Mutex::new(None);

fn inputs() -> MutexGuard<'static, Option<BTreeSet<Identity>>> {
    INPUTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Starts to keep track of inputs, for the rest of this process.
pub fn protect() {
    inputs().get_or_insert_default();
}

/// Opens an input.
pub fn open(path: &Path) -> io::Result<File> {
    File::open(path).inspect(|_| note(path))
}

/// Records an input that is not read through [`open`].
pub fn note(path: &Path) {
    if let Some(inputs) = &mut *inputs() {
        inputs.extend(identity(path));
    }
}

/// Whether this path leads to one of the inputs.
pub fn contains(path: &Path) -> bool {
    inputs().as_ref().is_some_and(|inputs| identity(path).is_some_and(|file| inputs.contains(&file)))
}

/// Only regular files have an identity, since a terminal or a pipe may well be both read and written.
#[cfg(unix)]
fn identity(path: &Path) -> Option<Identity> {
    use std::os::unix::fs::MetadataExt;
    path.metadata().ok().filter(|file| file.is_file()).map(|file| (file.dev(), file.ino()))
}

#[cfg(not(unix))]
fn identity(path: &Path) -> Option<Identity> {
    path.canonicalize().ok().filter(|path| path.is_file())
}
