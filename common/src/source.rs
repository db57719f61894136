//! Source files and places in them. A place is one `u32`, so every token and operation can afford one.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// A place in the source: a byte of a file, or a record of the macros and calls that brought code there.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Loc(u32);

/// Set in a [`Loc`] whose other bits are an index into the origins, and not an offset into the files.
const DERIVED: u32 = 1 << 31;

impl Loc {
    /// The place of code that no source wrote.
    pub const UNKNOWN: Loc = Loc(0);

    /// The place `bytes` further on in the same file. A derived place stays as it is.
    #[doc(hidden)]
    pub fn plus(self, bytes: usize) -> Loc {
        if self == Loc::UNKNOWN || self.is_derived() { self } else { Loc(self.0 + bytes as u32) }
    }

    fn is_derived(self) -> bool {
        self.0 & DERIVED != 0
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
    lines: OnceLock<Lines>,
}

#[derive(Debug)]
struct Lines {
    starts: Vec<u32>,
    is_ascii: bool,
}

/// A `#line` directive.
#[derive(Debug)]
struct Renumbering {
    name: Arc<str>,
    line: u32,
}

impl File {
    /// The place of its first byte.
    pub fn start(&self) -> Loc {
        Loc(self.start)
    }

    fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines {
            starts: std::iter::once(0).chain(self.text.match_indices('\n').map(|(at, _)| at as u32 + 1)).collect(),
            is_ascii: self.text.is_ascii(),
        })
    }

    /// The line of a byte offset, from 1.
    fn line_of(&self, offset: u32) -> usize {
        self.lines().starts.partition_point(|&start| start <= offset)
    }

    /// The position of a byte offset in the file as it is, whatever `#line` says.
    pub fn position(&self, offset: usize) -> Position<'_> {
        let (Lines { starts, is_ascii }, line) = (self.lines(), self.line_of(offset as u32));
        let start = starts[line - 1] as usize;
        let text = &self.text[start..starts.get(line).map_or(self.text.len(), |&next| next as usize - 1)];
        let before = &text[..text.floor_char_boundary(offset - start)];
        let column = if *is_ascii { before.len() } else { before.chars().count() } + 1;
        Position { file: &self.name, line: line as u32, column: column as u32, text: Some(text) }
    }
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
    /// The `#line` directives, by the place where each ends.
    renumberings: BTreeMap<Loc, Renumbering>,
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
        self.files.push(File { name, text, included_from, built_in, start, lines: OnceLock::new() });
        Loc(start)
    }

    /// A new place, for code that came to it this way.
    pub fn derive(&mut self, origin: Origin) -> Loc {
        self.origins.push(origin);
        Loc(DERIVED | (self.origins.len() - 1) as u32)
    }

    /// Gives the line after `loc` this file name and number, and counts on from there.
    pub fn renumber(&mut self, loc: Loc, name: Arc<str>, line: u32) {
        self.renumberings.insert(loc, Renumbering { name, line });
    }

    pub fn files(&self) -> &[File] {
        &self.files
    }

    pub fn origin(&self, loc: Loc) -> Option<&Origin> {
        if loc.is_derived() { self.origins.get((loc.0 & !DERIVED) as usize) } else { None }
    }

    /// The file and byte offset of a place that is not derived.
    pub fn file_offset(&self, loc: Loc) -> Option<(&File, usize)> {
        if loc.is_derived() {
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
                    inner if self.is_written_by_user(inner) => return inner,
                    _ => *call,
                },
                _ => return loc,
            }
        }
    }

    /// Whether the code at a place is the compiler's own, wherever it was inlined.
    pub fn is_built_in(&self, mut loc: Loc) -> bool {
        while let Some(Origin::Macro { site: inner, .. } | Origin::Inlined { callee: inner, .. }) = self.origin(loc) {
            loc = *inner;
        }
        self.file_offset(loc).is_some_and(|(file, _)| file.built_in)
    }

    fn is_written_by_user(&self, loc: Loc) -> bool {
        loc != Loc::UNKNOWN && self.file_offset(loc).is_none_or(|(file, _)| !file.built_in)
    }

    /// The file, line and column of [`Self::user_site`].
    pub fn position(&self, loc: Loc) -> Option<Position<'_>> {
        let loc = self.user_site(loc);
        if let Some(Origin::Named { file, line, column }) = self.origin(loc) {
            return Some(Position { file, line: *line, column: *column, text: None });
        }
        let (file, offset) = self.file_offset(loc)?;
        let position = file.position(offset);
        Some(match self.renumberings.range(file.start()..loc).next_back() {
            Some((directive, Renumbering { name, line })) => {
                let lines_after = position.line - file.line_of(directive.0 - file.start) as u32;
                Position { file: name, line: line + lines_after.saturating_sub(1), ..position }
            }
            None => position,
        })
    }
}
