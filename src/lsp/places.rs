//! Writes places and diagnostics in the protocol's terms.
//! The index counts bytes, and diagnostics count lines and characters from 1. The protocol names files by URI.

use super::index::Place;
use super::lines::Lines;
use super::uri::uri_of;
use super::workspace::Workspace;
use crate::{Diagnostic, Location, Severity};
use aclspv_frontend::preprocess::Files;
use serde_json::{Value, json};
use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

/// It keeps the lines of each file that it has needed, since a position depends on the text.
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

    /// The location of the `length` bytes from `place` on.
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
