//! One input: its name, its bytes, and which of the three formats they are in.

use crate::error::USAGE;
use crate::{Error, Result};
use aclspv_frontend::preprocess::{Disk, Files, MAX_FILE_SIZE, Side, declared_side, decode};
use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const SPIRV_MAGIC: u32 = 0x0723_0203;

#[derive(Clone, Debug)]
pub struct Source {
    /// What diagnostics call it. Quoted includes are looked for beside it.
    pub name: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    C,
    Ir,
    Spirv,
}

impl Source {
    pub fn new(name: impl Into<String>, bytes: impl Into<Vec<u8>>) -> Source {
        Source { name: name.into(), bytes: bytes.into() }
    }

    /// Reads a file, or standard input for `-`.
    pub fn read(path: &Path) -> Result<Source> {
        if path != "-" {
            return Source::read_from(&Disk, path);
        }
        // The shell may have connected it to a file.
        aclspv_common::inputs::note("/dev/stdin".as_ref());
        let mut bytes = Vec::new();
        let read = io::stdin().take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes);
        Source::checked("<stdin>".into(), read.map(|_| bytes))
    }

    pub fn read_from(files: &dyn Files, path: &Path) -> Result<Source> {
        Source::checked(path.to_string_lossy().into(), files.read(path))
    }

    fn checked(name: String, bytes: io::Result<Vec<u8>>) -> Result<Source> {
        let source = Source { bytes: bytes.map_err(|why| unreadable(&name, why))?, name };
        source.check_size().map(|()| source)
    }

    fn check_size(&self) -> Result {
        if self.bytes.len() <= MAX_FILE_SIZE {
            return Ok(());
        }
        Err(Error::new(
            "limit-exceeded",
            format!("'{}' is larger than the limit of {} MiB", self.name, MAX_FILE_SIZE >> 20),
        ))
    }

    /// In whatever encoding it was saved, and with `\n` between its lines. Every reader of text starts from this.
    pub fn text(&self) -> Result<Cow<'_, str>> {
        self.check_size()?;
        decode(&self.bytes).map_err(|why| unreadable(&self.name, why))
    }

    /// Refuses a file that is not C, or whose declared side is not the one being compiled.
    pub fn check_translatable(&self, is_for_host: bool) -> Result {
        let (code, why) = match (self.format(), declared_side(&self.bytes)) {
            (Format::Ir | Format::Spirv, _) => (USAGE, "is not C, and only C files can be linked"),
            (_, Some(Side::Host)) if !is_for_host => ("wrong-side", "declares side(host), so it has no device side"),
            (_, Some(Side::DeviceOnly)) if is_for_host => {
                ("wrong-side", "declares side(device_only), so it has no host side")
            }
            _ => return Ok(()),
        };
        Err(Error::new(code, format!("'{}' {why}", self.name)))
    }

    pub fn extension(&self) -> &str {
        Path::new(&self.name).extension().and_then(|extension| extension.to_str()).unwrap_or_default()
    }

    /// By its extension where that is known, and otherwise by how it starts.
    pub fn format(&self) -> Format {
        match self.extension() {
            _ if self.word_reader().is_some() => Format::Spirv,
            "spv" => Format::Spirv,
            "ir" | "mlir" => Format::Ir,
            "cl" | "c" | "h" => Format::C,
            _ if self.starts_as_ir() => Format::Ir,
            _ => Format::C,
        }
    }

    /// IR text opens with a type alias or with a dotted name, and C never does.
    fn starts_as_ir(&self) -> bool {
        let text = self.text().unwrap_or_default();
        let first =
            text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with("//")).unwrap_or_default();
        let rest = first.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || letter == '_');
        first.starts_with('!') || rest.len() < first.len() && rest.starts_with('.')
    }

    fn word_reader(&self) -> Option<fn([u8; 4]) -> u32> {
        let first = *self.bytes.first_chunk()?;
        [u32::from_le_bytes as fn(_) -> _, u32::from_be_bytes].into_iter().find(|read| read(first) == SPIRV_MAGIC)
    }

    /// The words of a SPIR-V module in either byte order.
    pub fn words(&self) -> Result<Vec<u32>> {
        let why = match (self.word_reader(), self.bytes.as_chunks()) {
            (Some(read), (words, [])) => return Ok(words.iter().copied().map(read).collect()),
            (Some(_), _) => "its size is not a multiple of 4 bytes, so it was cut short",
            (None, _) => "it does not start with the magic number",
        };
        Err(Error::new("invalid-spirv", format!("'{}' is not a SPIR-V module: {why}", self.name)))
    }
}

/// The files that `paths` name, and those with one of `extensions` in the folders that they name, each folder's by name.
/// Links to folders are followed only where the user names them, so that a cycle cannot form.
pub fn find_files(paths: &[PathBuf], extensions: &[&str]) -> Result<Vec<PathBuf>> {
    let is_wanted = |entry: &PathBuf| match entry.is_dir() {
        true => !entry.is_symlink(),
        false => entry.extension().is_some_and(|own| extensions.iter().any(|&wanted| own == wanted)),
    };
    let mut found = Vec::new();
    for path in paths {
        if !path.is_dir() {
            found.push(path.clone());
            continue;
        }
        let entries = path.read_dir().and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let mut entries: Vec<_> = entries.map_err(|why| unreadable(&path.to_string_lossy(), why))?;
        entries.retain(is_wanted);
        entries.sort();
        found.extend(find_files(&entries, extensions)?);
    }
    Ok(found)
}

fn unreadable(name: &str, why: impl std::fmt::Display) -> Error {
    Error::new("unreadable-file", format!("cannot read '{name}': {why}"))
}
