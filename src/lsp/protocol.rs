//! The protocol's shapes. It names files by URI, and counts lines and UTF-16 units from 0.
//! The index counts bytes, and diagnostics count lines and characters from 1.

use super::index::Place;
use super::uri::uri_of;
use super::workspace::Workspace;
use crate::{Diagnostic, Location, Severity};
use aclspv_frontend::preprocess::Files;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

/// The parameters of every message that we take. Each message has a few of them.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Params {
    pub text_document: TextDocument,
    pub content_changes: Vec<Change>,
    pub position: Position,
    pub context: Option<Context>,
    pub new_name: String,
    pub query: String,
    pub root_uri: Option<String>,
    pub workspace_folders: Option<Vec<TextDocument>>,
}

#[derive(Default, Deserialize)]
pub struct TextDocument {
    pub uri: String,
    pub version: Option<i64>,
    pub text: Option<String>,
}

#[derive(Deserialize)]
pub struct Change {
    pub text: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Context {
    pub include_declaration: bool,
    /// The character whose typing made the editor ask.
    pub trigger_character: Option<String>,
}

#[derive(Clone, Copy, Default, Deserialize, Serialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

/// A file's text, with `\n` between its lines.
#[derive(Default)]
pub struct Lines {
    pub text: String,
    starts: Vec<usize>,
}

impl Lines {
    pub fn new(text: String) -> Lines {
        let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Lines { text, starts }
    }

    /// Its offset and its text. Past the end of the file, it is empty.
    fn line(&self, number: usize) -> (usize, &str) {
        let start = self.starts.get(number).copied().unwrap_or(self.text.len());
        (start, self.text[start..].lines().next().unwrap_or_default())
    }

    /// A position past the end of its line means that end.
    pub fn offset(&self, Position { line, character }: Position) -> usize {
        let ((start, text), mut units) = (self.line(line), 0);
        let passes_cursor = |letter: char| {
            units += letter.len_utf16();
            units > character
        };
        start + text.find(passes_cursor).unwrap_or(text.len())
    }

    pub fn position(&self, offset: usize) -> Position {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset).saturating_sub(1);
        Position { line, character: self.text[self.line(line).0..offset].encode_utf16().count() }
    }

    pub fn range(&self, offset: usize, length: usize) -> Value {
        json!({"start": self.position(offset), "end": self.position(offset + length)})
    }
}

/// Turns our places into the protocol's, which takes the text of their files.
pub struct Places<'a> {
    workspace: &'a Workspace,
    lines: HashMap<Arc<Path>, Lines>,
}

impl<'a> Places<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Places { workspace, lines: HashMap::new() }
    }

    pub fn lines(&mut self, file: &Arc<Path>) -> &Lines {
        self.lines.entry(file.clone()).or_insert_with(|| Lines::new(self.workspace.files.text(file)))
    }

    /// An open file keeps the editor's own spelling.
    pub fn uri(&self, file: &Path) -> String {
        self.workspace.documents.get(file).map_or_else(|| uri_of(file), |document| document.uri.clone())
    }

    /// Of `length` bytes from `place` on.
    pub fn location(&mut self, place: &Place, length: usize) -> Value {
        json!({"uri": self.uri(&place.file), "range": self.lines(&place.file).range(place.offset, length)})
    }

    /// `FILE:LINE`, for a message.
    pub fn spell(&mut self, place: &Place) -> String {
        let line = self.lines(&place.file).position(place.offset).line + 1;
        format!("{}:{line}", place.file.file_name().unwrap_or_default().display())
    }

    fn file_of(&self, at: &Location) -> Arc<Path> {
        self.workspace.files.identity(at.written_line().0.as_ref()).into()
    }

    fn location_of(&mut self, at: &Location) -> Value {
        let file = self.file_of(at);
        let (start, text) = self.lines(&file).line(at.written_line().1.saturating_sub(1) as usize);
        let offset_of = |column: u32| {
            text.char_indices().nth(column.saturating_sub(1) as usize).map_or(text.len(), |(offset, _)| offset)
        };
        let [first, end] = [at.column, at.column.saturating_add(at.length)].map(offset_of);
        self.location(&Place { file, offset: start + first }, end - first)
    }

    /// A fault in another file is shown where `document` leads to it, or else on its first line.
    pub fn diagnostic(&mut self, diagnostic: &Diagnostic, document: &Path) -> Value {
        let mut message = diagnostic.side.map(|side| format!("[{side}] ")).unwrap_or_default();
        let mut related = Vec::new();
        if let Some(elsewhere) = diagnostic.location.as_ref().filter(|at| *self.file_of(at) != *document) {
            let (file, line) = elsewhere.written_line();
            message += &format!("in {file}:{line}:{}: ", elsewhere.column);
            related.push((elsewhere, &diagnostic.message));
        }
        message += &diagnostic.message;
        for note in &diagnostic.notes {
            match &note.location {
                Some(at) => related.push((at, &note.message)),
                None => message += &format!("\n{}", note.message),
            }
        }
        // The names of the compiler's own texts are in angle brackets.
        related.retain(|(at, _)| !at.written_line().0.starts_with('<'));
        let related = related.iter().map(|(at, text)| json!({"location": self.location_of(at), "message": text}));
        let related = Vec::from_iter(related);
        let mut places = diagnostic.location.iter().chain(diagnostic.notes.iter().flat_map(|note| &note.location));
        let range = match places.find(|at| *self.file_of(at) == *document) {
            Some(at) => self.location_of(at)["range"].take(),
            None => Lines::default().range(0, 0),
        };
        json!({
            "range": range,
            "severity": if diagnostic.severity == Severity::Error { 1 } else { 2 },
            "code": diagnostic.code,
            "source": "aclspv",
            "message": message,
            "relatedInformation": related,
        })
    }
}
