//! The requests that lead from a name to places: its definition, its declarations, and its uses.

use super::document::Query;
use super::index::Place;
use super::places::Places;
use super::search::Search;
use serde_json::{Value, json};
use std::collections::BTreeSet;

impl Query<'_> {
    /// A function's definition is its body, which may be in another file. An `#include` leads to its file.
    pub fn definition(&self) -> Option<Value> {
        let (lines, mut places) = (&self.document.lines, Places::new(self.workspace));
        let is_on_this_line =
            |at: &Place| at.file == self.place.file && lines.position(at.offset).line == self.params.position.line;
        if let Some((_, file)) = self.document.index.includes.iter().find(|(at, _)| is_on_this_line(at)) {
            return Some(places.location(&Place { file: file.clone(), offset: 0 }, 0));
        }
        let item = self.item()?;
        let elsewhere = || {
            let search = Search::new(self, &[self.name])?;
            search.items().find(|(_, item)| item.entity.is_defined)?.1.definition.clone()
        };
        let place = if item.entity.is_defined { None } else { elsewhere() };
        Some(places.location(place.as_ref().or(item.definition.as_ref())?, self.name.len()))
    }

    /// The first declaration that the file sees, which for a function is often a prototype.
    pub fn declaration(&self) -> Option<Value> {
        let index = &self.document.index;
        let item = index.item_at(&self.place);
        let first = index.mentions.iter().find(|mention| Some(mention.item) == item && mention.is_declaration);
        let location = first.map(|first| Places::new(self.workspace).location(&first.place, self.name.len()));
        location.or_else(|| self.definition())
    }

    pub fn references(&self) -> Option<Value> {
        let wants_declarations = self.params.context.as_ref().is_some_and(|context| context.include_declaration);
        let (search, mut places) = (Search::new(self, &[self.name])?, Places::new(self.workspace));
        let wanted = search.places.iter().filter(|&(_, &is_declaration)| wants_declarations || !is_declaration);
        Some(wanted.map(|(place, _)| places.location(place, self.name.len())).collect())
    }

    /// The uses in this file alone.
    pub fn highlights(&self) -> Option<Value> {
        let (index, lines) = (&self.document.index, &self.document.lines);
        let item = index.item_at(&self.place)?;
        let here = index.mentions.iter().filter(|it| it.item == item && it.place.file == self.place.file);
        let offsets = BTreeSet::from_iter(here.map(|mention| mention.place.offset));
        Some(offsets.into_iter().map(|offset| json!({"range": lines.range(offset, self.name.len())})).collect())
    }
}
