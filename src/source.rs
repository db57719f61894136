//! One input: its name, its bytes, and which of the three formats they are in.

use crate::error::USAGE;
use crate::{Error, Result};
use aclspv_frontend::preprocess::{Disk, Files, MAX_FILE_SIZE, Side, declared_side, decode};
use std::borrow::Cow;
use std::io::{self, Read};
use std::path::Path;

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
        let mut bytes = Vec::new();
        let read = io::stdin().take(MAX_FILE_SIZE as u64 + 1).read_to_end(&mut bytes);
        Source::checked("<stdin>".into(), read.map(|_| bytes))
    }

    pub fn read_from(files: &dyn Files, path: &Path) -> Result<Source> {
        Source::checked(path.to_string_lossy().into(), files.read(path))
    }

    fn checked(name: String, bytes: io::Result<Vec<u8>>) -> Result<Source> {
        let why = match bytes {
            Ok(bytes) if bytes.len() <= MAX_FILE_SIZE => return Ok(Source { name, bytes }),
            Ok(_) => format!("it is larger than the limit of {} MiB", MAX_FILE_SIZE >> 20),
            Err(error) => error.to_string(),
        };
        Err(unreadable(&name, &why))
    }

    /// In whatever encoding it was saved.
    pub fn text(&self) -> Result<Cow<'_, str>> {
        decode(&self.bytes).map_err(|why| unreadable(&self.name, &why))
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
        let mut lines = self.bytes.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii);
        let first = lines.find(|line| !line.is_empty() && !line.starts_with(b"//")).unwrap_or_default();
        let length = first.iter().take_while(|byte| byte.is_ascii_alphanumeric() || **byte == b'_').count();
        first.starts_with(b"!") || length > 0 && first.get(length) == Some(&b'.')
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

fn unreadable(name: &str, why: &str) -> Error {
    Error::new("unreadable-file", format!("cannot read '{name}': {why}"))
}
