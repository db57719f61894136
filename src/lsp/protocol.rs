//! The protocol's shapes. It names files by URI and counts columns in UTF-16 units from 0; we count characters from 1.

use crate::{Diagnostic, Location, Severity};
use aclspv_frontend::preprocess::{Files, decode, without_dots};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_').remove(b'~');

/// The parameters of every message that we take.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DocumentParams {
    pub text_document: TextDocument,
    #[serde(default)]
    pub content_changes: Vec<Change>,
    #[serde(default)]
    pub position: Position,
}

#[derive(Deserialize)]
pub struct TextDocument {
    pub uri: String,
    pub version: Option<i64>,
    pub text: Option<String>,
}

#[derive(Deserialize)]
pub struct Change {
    pub text: String,
}

#[derive(Clone, Copy, Default, Deserialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

pub fn path_of(uri: &str) -> PathBuf {
    let path = percent_decode_str(uri.strip_prefix("file://").unwrap_or(uri)).decode_utf8_lossy();
    without_dots(Path::new(if cfg!(windows) { path.trim_start_matches('/') } else { &path }))
}

fn uri_of(path: &str) -> String {
    let path = without_dots(&std::path::absolute(path).unwrap_or_default()).to_string_lossy().replace('\\', "/");
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED))
}

/// Turns our places into the protocol's, which takes the text of their lines.
pub struct Places<'a> {
    files: &'a dyn Files,
    lines: RefCell<HashMap<String, Vec<String>>>,
}

impl<'a> Places<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Places { files, lines: RefCell::default() }
    }

    fn range(&self, at: &Location) -> Value {
        let mut lines = self.lines.borrow_mut();
        let lines = lines.entry(at.file.clone()).or_insert_with(|| {
            let bytes = self.files.read(at.file.as_ref()).unwrap_or_default();
            decode(&bytes).unwrap_or_default().lines().map(String::from).collect()
        });
        let line = at.line.saturating_sub(1) as usize;
        let position = |column: u32| {
            let before = column.saturating_sub(1) as usize;
            let letters = lines.get(line).into_iter().flat_map(|text| text.chars()).take(before);
            let character = before + letters.filter(|letter| letter.len_utf16() == 2).count();
            json!({"line": line, "character": character})
        };
        json!({"start": position(at.column), "end": position(at.column.saturating_add(at.length))})
    }

    /// `None` for text that is part of the compiler.
    pub fn location(&self, at: &Location) -> Option<Value> {
        (!at.file.starts_with('<')).then(|| json!({"uri": uri_of(&at.file), "range": self.range(at)}))
    }

    /// A fault in another file is shown where `document` leads to it, or else on its first line.
    pub fn diagnostic(&self, diagnostic: &Diagnostic, document: &Path) -> Value {
        let is_here = |at: &&Location| without_dots(at.file.as_ref()) == document;
        let mut message = diagnostic.side.map(|side| format!("[{side}] ")).unwrap_or_default();
        let mut related = Vec::new();
        let mut relate = |at: &Location, text: &str| {
            related.extend(self.location(at).map(|location| json!({"location": location, "message": text})));
        };
        if let Some(elsewhere) = diagnostic.location.as_ref().filter(|at| !is_here(at)) {
            message += &format!("in {elsewhere}: ");
            relate(elsewhere, &diagnostic.message);
        }
        message += &diagnostic.message;
        for note in &diagnostic.notes {
            match &note.location {
                Some(at) => relate(at, &note.message),
                None => message += &format!("\n{}", note.message),
            }
        }
        let mut places = diagnostic.location.iter().chain(diagnostic.notes.iter().flat_map(|note| &note.location));
        let top = json!({"line": 0, "character": 0});
        json!({
            "range": places.find(is_here).map_or(json!({"start": top, "end": top}), |at| self.range(at)),
            "severity": if diagnostic.severity == Severity::Error { 1 } else { 2 },
            "code": diagnostic.code,
            "source": "aclspv",
            "message": message,
            "relatedInformation": related,
        })
    }
}
