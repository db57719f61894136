//! Writes files whole or not at all: each goes to a temporary file beside it, which is then renamed.
//! Invariant: no output is replaced until every output of the same command has been written in full.
//! Invariant: the commands change files only through this module, and it never touches one of their inputs.

use crate::{Error, Result, parallel};
use aclspv_common::inputs;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

/// Writes one file, or standard output for `-`.
pub fn write(path: &Path, bytes: &[u8]) -> Result {
    write_all(&[(path, bytes)])
}

/// Writes to standard output.
pub fn print(text: &str) -> Result {
    write("-".as_ref(), text.as_bytes())
}

pub fn write_all(outputs: &[(&Path, &[u8])]) -> Result {
    outputs.iter().try_for_each(|(path, _)| check(path))?;
    // Streams are written at once, so they must keep their order.
    let has_stream = || outputs.iter().any(|(path, _)| is_stream(path));
    let is_parallel = parallel::are_worth_threads(outputs.iter().map(|(_, bytes)| bytes.len() as u64)) && !has_stream();
    let mut staged = parallel::try_map(outputs, is_parallel, |&(path, bytes)| {
        stage(path, bytes).map_err(|error| failure(path, error))
    })?;
    for file in staged.iter_mut().flatten() {
        file.put_in_place().map_err(|error| failure(&file.target, error))?;
    }
    Ok(())
}

/// Deletes an output that turned out to be of no use.
pub fn remove(path: &Path) -> Result {
    check(path)?;
    fs::remove_file(path).map_err(|error| failure(path, error))
}

/// Refuses an output that is an input. Writing checks this too, so it is called by itself only to fail early.
pub fn check(path: &Path) -> Result {
    if path != "-" && inputs::contains(path) {
        return Err(Error::usage(format!("the output '{}' would replace an input", path.display())));
    }
    Ok(())
}

pub fn failure(path: &Path, error: io::Error) -> Error {
    let name = if path == "-" { "standard output".into() } else { format!("'{}'", path.display()) };
    Error::new("write-failed", format!("cannot write {name}: {error}"))
}

struct Staged {
    temporary: PathBuf,
    target: PathBuf,
    is_renamed: bool,
}

impl Staged {
    /// A rename over another file makes ext4 wait for the disk, for longer than a small compile takes. A swap does not,
    /// and the old file then goes as the temporary one.
    fn put_in_place(&mut self) -> io::Result<()> {
        #[cfg(target_os = "linux")]
        {
            use rustix::fs::{CWD, RenameFlags, renameat_with};
            if renameat_with(CWD, &self.temporary, CWD, &self.target, RenameFlags::EXCHANGE).is_ok() {
                return Ok(());
            }
        }
        fs::rename(&self.temporary, &self.target).map(|()| self.is_renamed = true)
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        if !self.is_renamed {
            _ = fs::remove_file(&self.temporary);
        }
    }
}

/// Whether it is standard output, an open descriptor, a pipe or a device. Those cannot be replaced.
fn is_stream(path: &Path) -> bool {
    ["-", "/dev/stdout", "/dev/stderr"].iter().any(|name| path == *name)
        || path.starts_with("/dev/fd")
        || fs::metadata(path).is_ok_and(|metadata| !metadata.is_file())
}

/// A stream is written at once.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<Option<Staged>> {
    if path == "-" || path == "/dev/stdout" {
        return stream(io::stdout().lock(), bytes).map(|()| None);
    } else if is_stream(path) {
        return stream(File::options().append(true).open(path)?, bytes).map(|()| None);
    }
    let target = if path.is_symlink() { link_target(path)? } else { path.into() };
    let (mut file, temporary) = create_beside(&target)?;
    let staged = Staged { temporary, target, is_renamed: false };
    file.write_all(bytes)?;
    if let Ok(metadata) = fs::metadata(path) {
        // Some file systems have no permissions to keep.
        _ = file.set_permissions(metadata.permissions());
    }
    Ok(Some(staged))
}

fn link_target(link: &Path) -> io::Result<PathBuf> {
    link.canonicalize().or_else(|_| Ok(link.with_file_name("").join(link.read_link()?)))
}

fn create_beside(target: &Path) -> io::Result<(File, PathBuf)> {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    loop {
        let name = format!(".aclspv-{}-{}.tmp", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let temporary = target.with_file_name(name);
        match File::create_new(&temporary) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            created => return Ok((created?, temporary)),
        }
    }
}

/// A reader that closes the pipe, as `head` does, has all that it wants.
fn stream(mut out: impl Write, bytes: &[u8]) -> io::Result<()> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}
