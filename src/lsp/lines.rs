//! Converts between byte offsets and the protocol's positions, which count lines and UTF-16 units from 0.

use super::protocol::Position;
use serde_json::{Value, json};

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

    /// The offset and the text of a line. One past the end of the file is empty.
    pub fn line(&self, number: usize) -> (usize, &str) {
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
