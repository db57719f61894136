//! The parameters of the editor's messages.

use serde::{Deserialize, Serialize};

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
