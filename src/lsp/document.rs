//! One file that the editor has open, and a request at a place in it.

use super::index::{Index, Item, Place};
use super::lines::Lines;
use super::protocol::Params;
use super::workspace::Workspace;
use crate::project::Recipe;
use crate::reflection::Reflection;
use crate::{Diagnostic, Error, Result, emit};
use aclspv_common::Options;
use aclspv_driver::profile::RECIPE_NAME;
use aclspv_frontend::builtin_prototypes;
use aclspv_frontend::preprocess::predefined_definition;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Document {
    pub uri: String,
    /// Its path as the editor spells it.
    pub path: PathBuf,
    pub real_path: Arc<Path>,
    pub lines: Lines,
    pub version: Option<i64>,
    /// The options of its host side, or of its device side if it has no other.
    pub options: Options,
    pub index: Index,
    /// The last meaning of each name since the file was last free of errors. It serves code that does not parse.
    pub remembered: BTreeMap<String, Item>,
    /// The reflection record of the last text that compiled.
    record: Reflection,
}

impl Document {
    pub fn new(path: PathBuf, real_path: &Path) -> Document {
        let (uri, lines, options, index, remembered, record) = Default::default();
        Document { uri, path, real_path: real_path.into(), lines, version: None, options, index, remembered, record }
    }

    pub fn is_recipe(&self) -> bool {
        self.path.ends_with(RECIPE_NAME)
    }

    /// Brings what is known of it up to date, and gives its warnings or its errors.
    pub fn analyse(&mut self, workspace: &Workspace) -> Result<Vec<Diagnostic>> {
        let files = &workspace.files;
        if self.is_recipe() {
            return Recipe::read(&self.path, files).map(|_| Vec::new());
        }
        self.index = Index::default();
        let (source, plan) = workspace.plan(&self.path, files)?;
        self.options = plan.flags_of_sides()[0].options()?;
        self.index = Index::new(&source, &plan, files)?;
        if !self.index.has_errors {
            self.remembered.clear();
        }
        let first_meaning_last = self.index.items.iter().rev();
        self.remembered.extend(first_meaning_last.map(|item| (item.entity.name.clone(), item.clone())));
        let (diagnostics, record) = plan.analyse(&source, files)?;
        self.record = record.unwrap_or_else(|| std::mem::take(&mut self.record));
        Error::if_any(diagnostics)
    }
}

/// A request about a document, and the name under its cursor.
pub struct Query<'a> {
    pub workspace: &'a Workspace,
    pub document: &'a Document,
    pub params: &'a Params,
    /// The cursor's offset in bytes.
    pub cursor: usize,
    /// The name under the cursor, which may be empty.
    pub name: &'a str,
    /// Where the name starts.
    pub place: Place,
}

impl<'a> Query<'a> {
    pub fn new(workspace: &'a Workspace, document: &'a Document, params: &'a Params) -> Query<'a> {
        let (text, cursor) = (&document.lines.text, document.lines.offset(params.position));
        let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_' || letter == '$';
        let start = text[..cursor].trim_end_matches(is_letter).len();
        let end = text.len() - text[cursor..].trim_start_matches(is_letter).len();
        let place = Place { file: document.real_path.clone(), offset: start };
        Query { workspace, document, params, cursor, name: &text[start..end], place }
    }

    /// What the name means here, or else what it last meant.
    pub fn item(&self) -> Option<&'a Item> {
        let Document { index, remembered, .. } = self.document;
        let is_code = || index.has_errors || index.unresolved.iter().any(|(_, place)| *place == self.place);
        let resolved = index.item_at(&self.place).map(|item| &index.items[item]);
        resolved.or_else(|| remembered.get(self.name).filter(|_| is_code()))
    }

    pub fn hover(&self) -> Option<Value> {
        let Document { options, record, lines, .. } = self.document;
        let as_code = |text: &str| format!("```c\n{text}\n```");
        let text = if let Some(Item { entity, .. }) = self.item() {
            let parameter = entity.parameter_of.as_ref();
            let argument = parameter.and_then(|(kernel, index)| record.kernel(kernel)?.args.get(*index));
            let binding = argument.map(|it| format!("\n\n{}: {}", emit::kind_of(it), emit::place_of(it)));
            let kernel = record.kernel(self.name).filter(|_| entity.is_external);
            let table = kernel.map(|kernel| format!("\n\n```text\n{}```", emit::kernel_table(kernel)));
            as_code(&entity.description) + &binding.or(table).unwrap_or_default()
        } else if let Some(value) = predefined_definition(self.name, options) {
            as_code(&format!("#define {}{value}", self.name))
        } else {
            as_code(&Some(builtin_prototypes(self.name).join("\n")).filter(|text| !text.is_empty())?)
        };
        let range = lines.range(self.place.offset, self.name.len());
        Some(json!({"contents": {"kind": "markdown", "value": text}, "range": range}))
    }
}
