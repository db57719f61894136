//! The stack of open files, and the search for included ones.
//! The search order is the includer's folder (for quoted names), the `-I` folders, then the runtime headers.

use super::decode::decode;
use super::directive::{Conditional, malformed};
use super::lexer::Lexer;
use super::token::{Symbol, Token};
use super::{MAX_INCLUDE_DEPTH, MAX_INCLUDES, MAX_TOTAL_SOURCE, PragmaKind, Preprocessor, Side, runtime, side};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;
use std::borrow::Cow;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A file counts as one more include for each so many bytes.
const LARGE_FILE: usize = 32 << 10;

pub struct OpenFile {
    pub lexer: Lexer,
    pub conditionals: Vec<Conditional>,
    /// What `__FILE__` gives.
    pub shown_name: Arc<str>,
    /// What the file's own head declares.
    pub declared_side: Option<Side>,
    side: Option<Side>,
    place: Place,
    text: Arc<str>,
    /// An offset of `text` and its line number, so that `__LINE__` counts each line once.
    counted: (usize, i64),
}

/// Where a file was found.
#[derive(Clone, Default)]
pub struct Place {
    pub path: PathBuf,
    pub is_built_in: bool,
    /// The `-I` folder at which `#include_next` goes on.
    next_folder: usize,
}

impl Place {
    pub fn new(path: impl Into<PathBuf>, is_built_in: bool) -> Place {
        Place { path: path.into(), is_built_in, next_folder: 0 }
    }
}

pub struct HeaderName {
    pub name: String,
    pub is_quoted: bool,
}

#[derive(Default)]
pub struct Includes {
    /// The identity of each path that was read.
    pub read: IndexMap<PathBuf, PathBuf>,
    /// The files that need not be read again: `None` after `#pragma once`, or else the macro of their include guard.
    guards: FxHashMap<PathBuf, Option<Symbol>>,
    count: usize,
    bytes: usize,
}

impl OpenFile {
    pub fn line(&mut self) -> i64 {
        let (offset, (from, line)) = (self.lexer.offset(), self.counted);
        let breaks = self.text.as_bytes()[from..offset].iter().filter(|&&byte| byte == b'\n').count();
        self.counted = (offset, line + breaks as i64);
        self.counted.1
    }

    /// Gives the next line this number and file name.
    pub fn renumber(&mut self, name: Arc<str>, line: i64) {
        (self.shown_name, self.counted) = (name, (self.lexer.offset(), line - 1));
    }
}

impl Preprocessor<'_> {
    pub(super) fn file(&mut self) -> &mut OpenFile {
        self.stack.last_mut().expect("directives and macros are read while a file is open")
    }

    pub(super) fn enter_file(&mut self, place: Place, bytes: &[u8], included_from: Loc) -> Result<()> {
        let name: Arc<str> = place.path.to_string_lossy().into();
        let unreadable =
            |why| Diagnostic::error("unreadable-file", included_from, format!("cannot read '{name}': {why}"));
        let text: Arc<str> = decode(bytes).map_err(unreadable)?.into();
        self.includes.bytes += text.len();
        if self.includes.bytes > MAX_TOTAL_SOURCE {
            let message = format!("with '{name}', the source passes the limit of {} MiB", MAX_TOTAL_SOURCE >> 20);
            return Err(Diagnostic::error("limit-exceeded", included_from, message));
        }
        let start = if place.is_built_in {
            self.sources.add_built_in(name.clone(), text.clone())
        } else {
            self.sources.add(name.clone(), text.clone(), included_from)
        };
        let declared_side = side::declared_in(&text);
        let side = declared_side.or(self.side);
        self.set_side(side, start);
        let (lexer, conditionals) = (Lexer::new(&text, start), Vec::new());
        self.stack.push(OpenFile {
            lexer,
            conditionals,
            shown_name: name,
            declared_side,
            side,
            place,
            text,
            counted: (0, 1),
        });
        Ok(())
    }

    pub(super) fn leave_file(&mut self) {
        self.output.end = self.file().lexer.loc();
        if let Some(loc) = self.file().lexer.unclosed_comment {
            self.stop(Diagnostic::error("unclosed-comment", loc, "this comment has no '*/'"));
        } else if let Some(open) = self.file().conditionals.pop() {
            self.stop(Diagnostic::error("unbalanced-conditional", open.loc, "this conditional has no #endif"));
        }
        self.stack.pop();
        if let Some(includer) = self.stack.last() {
            self.set_side(includer.side, self.output.end);
        }
    }

    pub(super) fn set_side(&mut self, side: Option<Side>, loc: Loc) {
        if std::mem::replace(&mut self.side, side) != side {
            self.emit_pragma(PragmaKind::Side(side), loc);
        }
    }

    /// Notes that the current file need not be read again, while `guard` is defined if there is one.
    pub(super) fn guard_file(&mut self, guard: Option<Symbol>) {
        if let Some(file) = self.stack.last() {
            let path = &file.place.path;
            let identity = self.includes.read.get(path).cloned().unwrap_or_else(|| self.files.identity(path));
            let known = self.includes.guards.entry(identity).or_insert(guard);
            // `#pragma once` outweighs an include guard.
            *known = known.and(guard);
        }
    }

    pub(super) fn include_directive(&mut self, directive: Loc, is_next: bool) {
        let header = match self.file().lexer.angled_name() {
            Some(name) => {
                self.rest_of_line();
                Ok(HeaderName { name, is_quoted: false })
            }
            None => {
                let line = self.rest_of_line();
                self.header_name(&line, directive)
            }
        };
        if let Err(error) = header.and_then(|header| self.include(&header, is_next, directive)) {
            self.stop(error);
        }
    }

    /// Reads `"name"` or `<name>`, or macros that give one of them.
    pub(super) fn header_name(&mut self, written: &[Token], loc: Loc) -> Result<HeaderName> {
        let is_angled = written.first().is_some_and(|token| token.text == Symbol::LESS);
        let tokens = if is_angled { written.to_vec() } else { self.expand_line(written) };
        match &tokens[..] {
            [open, name @ .., close] if (open.text, close.text) == (Symbol::LESS, Symbol::GREATER) => {
                Ok(HeaderName { name: self.spell(name, |_, text| text.into()), is_quoted: false })
            }
            _ => match tokens.first().and_then(|token| self.inside_quotes(token)) {
                Some(name) => Ok(HeaderName { name: name.into(), is_quoted: true }),
                None => Err(malformed(loc, "expected \"file\" or <file>")),
            },
        }
    }

    pub(super) fn include(&mut self, header: &HeaderName, is_next: bool, loc: Loc) -> Result<()> {
        let Some((place, bytes)) = self.find(header, is_next, loc)? else { return Err(self.not_found(header, loc)) };
        let Includes { read, guards, count, .. } = &mut self.includes;
        // Even a file that its guard shuts out has been read, and a large one counts for several.
        *count += 1 + bytes.len() / LARGE_FILE;
        if *count > MAX_INCLUDES {
            let message = format!("there are more than {MAX_INCLUDES} includes");
            return Err(Diagnostic::error("limit-exceeded", loc, message));
        }
        let identity = if place.is_built_in {
            &place.path
        } else {
            read.entry(place.path.clone()).or_insert_with(|| self.files.identity(&place.path))
        };
        if let Some(&guard) = guards.get(identity)
            && guard.is_none_or(|guard| self.is_defined(guard))
        {
            return Ok(());
        }
        if self.stack.len() > MAX_INCLUDE_DEPTH {
            let message = format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep");
            let error = Diagnostic::error("limit-exceeded", loc, message);
            return Err(error.help("does a file include itself?"));
        }
        self.enter_file(place, &bytes, loc)
    }

    fn not_found(&self, header: &HeaderName, loc: Loc) -> Diagnostic {
        let error = Diagnostic::error("include-not-found", loc, format!("cannot find '{}'", header.name));
        match runtime::advice(&header.name, self.options) {
            Some(advice) => error.help(advice),
            None => error.help("add its folder with -I"),
        }
    }

    pub(super) fn find(
        &self,
        header: &HeaderName,
        is_next: bool,
        loc: Loc,
    ) -> Result<Option<(Place, Cow<'static, [u8]>)>> {
        // Sources written on Windows name folders with backslashes.
        let name = header.name.replace('\\', "/");
        let includer = self.stack.last().map(|file| &file.place);
        let own_folder = includer.and_then(|place| place.path.parent()).unwrap_or(Path::new(""));
        let looks_beside = header.is_quoted && !is_next || Path::new(&name).is_absolute();
        let beside = looks_beside.then_some((own_folder, 0));
        let first = includer.filter(|_| is_next).map_or(0, |place| place.next_folder);
        let runtime_folders = runtime::folders(self.options);
        let folders = self.options.include_dirs.iter().chain(&runtime_folders).map(PathBuf::as_path);
        for (folder, next_folder) in beside.into_iter().chain(folders.zip(1..).skip(first)) {
            let path = folder.join(&name);
            match self.files.read(&path) {
                Ok(bytes) => return Ok(Some((Place { path, is_built_in: false, next_folder }, bytes.into()))),
                Err(error) if is_absent(&error) => {}
                Err(error) => {
                    let message = format!("cannot read '{}': {error}", path.display());
                    return Err(Diagnostic::error("unreadable-file", loc, message));
                }
            }
        }
        let built_in = runtime::built_in(&name, self.options);
        Ok(built_in.map(|text| (Place::new(format!("<{name}>"), true), text.as_bytes().into())))
    }
}

/// Whether the search may go on in the next folder.
fn is_absent(error: &std::io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::IsADirectory)
}
