//! The outline of a file, and the search for a name in a project. Both list what is declared outside functions.

use super::document::Query;
use super::index::{Index, Item};
use super::places::Places;
use super::workspace::Workspace;
use aclspv_frontend::index::EntityKind;
use indexmap::IndexSet;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::Path;

impl Query<'_> {
    pub fn outline(&self) -> Option<Value> {
        Some(symbols(&self.document.index, &self.place.file, &mut Places::new(self.workspace)).into())
    }
}

impl Workspace {
    /// The symbols whose names hold `text`, in either case. With no text, they are those of the open files.
    pub fn find_symbols(&self, text: &str) -> Value {
        let (wanted, mut places, mut found) = (text.to_lowercase(), Places::new(self), Vec::new());
        let matches = |text: &str| text.to_lowercase().contains(&wanted);
        for path in IndexSet::<_>::from_iter(self.documents.values().flat_map(|open| self.sources_near(open))) {
            if let Some(document) = self.documents.get(&path) {
                found.extend(symbols(&document.index, &path, &mut places));
            } else if !text.is_empty()
                && matches(&self.files.text(&path))
                && let Ok(index) = self.index(&path, &self.files)
            {
                found.extend(symbols(&index, &path, &mut places));
            }
        }
        found.into_iter().filter(|symbol| symbol["name"].as_str().is_some_and(matches)).collect()
    }
}

/// The protocol's number for a kind of symbol.
fn kind_number(kind: EntityKind) -> Option<u32> {
    Some(match kind {
        EntityKind::Typedef => 5,
        EntityKind::Member => 8,
        EntityKind::Enum => 10,
        EntityKind::Function => 12,
        EntityKind::Variable => 13,
        EntityKind::Macro => 14,
        EntityKind::Enumerator => 22,
        EntityKind::Record => 23,
        EntityKind::Label => return None,
    })
}

/// The symbols that `file` defines, in its order. A function's range takes in its body.
fn symbols(index: &Index, file: &Path, places: &mut Places) -> Vec<Value> {
    let mut by_place = BTreeMap::new();
    for Item { entity, definition, body_end, .. } in index.items.iter().filter(|item| item.entity.scope_end.is_none()) {
        let start = definition.as_ref().filter(|place| *place.file == *file);
        let (Some(start), Some(kind)) = (start, kind_number(entity.kind)) else { continue };
        let end = body_end.as_ref().filter(|end| end.file == start.file && end.offset > start.offset);
        let location = places.location(start, end.map_or(entity.name.len(), |end| end.offset + 1 - start.offset));
        // The device's side comes last, and only it has the body of a kernel.
        let symbol =
            json!({"name": entity.name, "kind": kind, "location": location, "containerName": entity.container});
        by_place.insert((start.offset, &entity.name), symbol);
    }
    by_place.into_values().collect()
}
