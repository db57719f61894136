//! Source files and places in them. A place is one `u32`, so every token and operation can afford one.

use std::sync::{Arc, OnceLock};

/// A byte of a source file, or an entry of [`Sources`] that says how the code got where it is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loc(u32);

const DERIVED: u32 = 1 << 31;

impl Loc {
    /// The place of code that no source wrote.
    pub const UNKNOWN: Loc = Loc(0);

    /// The place `bytes` further on in the same file. A derived place stays as it is.
    pub fn plus(self, bytes: usize) -> Loc {
        if self == Loc::UNKNOWN || self.0 & DERIVED != 0 { self } else { Loc(self.0 + bytes as u32) }
    }
}

/// How code came to stand somewhere other than where it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// A token written at `spelling`, brought to `site` by the macro `name`.
    Macro { name: Arc<str>, spelling: Loc, site: Loc },
    /// Code at `callee`, inlined into the call at `call`.
    Inlined { callee: Loc, call: Loc },
    /// A place in a file whose text is not at hand, as IR text and SPIR-V record it.
    Named { file: Arc<str>, line: u32, column: u32 },
}

/// One file's text, as decoded for compiling.
#[derive(Debug)]
pub struct File {
    pub name: Arc<str>,
    pub text: Arc<str>,
    /// The `#include` that read it.
    pub included_from: Loc,
    /// Part of the compiler, so that messages point past it to the user's code.
    pub built_in: bool,
    start: u32,
    line_starts: OnceLock<Vec<u32>>,
}

/// A place as people name it. Lines and columns count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
    /// The whole line, where the file's text is at hand.
    pub text: Option<&'a str>,
}

/// The files of one compile, laid end to end in the space of [`Loc`].
#[derive(Debug, Default)]
pub struct Sources {
    files: Vec<File>,
    origins: Vec<Origin>,
}

impl Sources {
    /// Adds a file of the user's, and returns the place of its first byte.
    pub fn add(&mut self, name: impl Into<Arc<str>>, text: impl Into<Arc<str>>, included_from: Loc) -> Loc {
        self.push(name.into(), text.into(), included_from, false)
    }

    /// Adds text that is part of the compiler.
    pub fn add_built_in(&mut self, name: impl Into<Arc<str>>, text: impl Into<Arc<str>>) -> Loc {
        self.push(name.into(), text.into(), Loc::UNKNOWN, true)
    }

    fn push(&mut self, name: Arc<str>, text: Arc<str>, included_from: Loc, built_in: bool) -> Loc {
        let start = self.files.last().map_or(1, |last| last.start + last.text.len() as u32 + 1);
        self.files.push(File { name, text, included_from, built_in, start, line_starts: OnceLock::new() });
        Loc(start)
    }

    pub fn derive(&mut self, origin: Origin) -> Loc {
        self.origins.push(origin);
        Loc(DERIVED | (self.origins.len() - 1) as u32)
    }

    pub fn files(&self) -> &[File] {
        &self.files
    }

    pub fn origin(&self, loc: Loc) -> Option<&Origin> {
        (loc.0 & DERIVED != 0).then(|| self.origins.get((loc.0 & !DERIVED) as usize))?
    }

    /// The file and byte offset of a place that is not derived.
    pub fn file_offset(&self, loc: Loc) -> Option<(&File, usize)> {
        if loc.0 & DERIVED != 0 {
            return None;
        }
        let file = self.files[..self.files.partition_point(|file| file.start <= loc.0)].last()?;
        Some((file, (loc.0 - file.start) as usize))
    }

    /// The place that a message should show: outside macros, and in the innermost function that the user wrote.
    pub fn user_site(&self, mut loc: Loc) -> Loc {
        loop {
            loc = match self.origin(loc) {
                Some(Origin::Macro { site, .. }) => *site,
                Some(Origin::Inlined { callee, call }) => match self.user_site(*callee) {
                    inner if self.is_users(inner) => return inner,
                    _ => *call,
                },
                _ => return loc,
            }
        }
    }

    fn is_users(&self, loc: Loc) -> bool {
        loc != Loc::UNKNOWN && self.file_offset(loc).is_none_or(|(file, _)| !file.built_in)
    }

    /// The file, line and column of [`Self::user_site`].
    pub fn position(&self, loc: Loc) -> Option<Position<'_>> {
        let loc = self.user_site(loc);
        if let Some(Origin::Named { file, line, column }) = self.origin(loc) {
            return Some(Position { file, line: *line, column: *column, text: None });
        }
        let (file, offset) = self.file_offset(loc)?;
        let starts = file.line_starts.get_or_init(|| {
            std::iter::once(0).chain(file.text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect()
        });
        let line = starts.partition_point(|&start| start as usize <= offset);
        let rest = &file.text[starts[line - 1] as usize..];
        let before = offset - starts[line - 1] as usize;
        let column = rest.char_indices().take_while(|&(at, _)| at < before).count() + 1;
        Some(Position { file: &file.name, line: line as u32, column: column as u32, text: rest.lines().next() })
    }
}
