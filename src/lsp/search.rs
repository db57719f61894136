//! Follows one entity through a project.
//!
//! Each file is checked on its own, so it has its own item for the entity. Two items are the same entity if one place
//! names both, as a prototype in a shared header does, or if the linker would join them.

use super::document::Query;
use super::index::{Index, Item, Place};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

/// An index into the units, and one into the items of that.
type ItemId = (usize, usize);

pub struct Search {
    /// The files that were checked, starting with the document of the request.
    pub units: Vec<(PathBuf, Index)>,
    found: BTreeSet<ItemId>,
    /// Where the entity's name is written, and whether that declares it.
    pub places: BTreeMap<Place, bool>,
}

impl Search {
    /// It checks the files that hold one of `words`. The result is `None` if the cursor is on no name that is known.
    pub fn new(query: &Query, words: &[&str]) -> Option<Search> {
        let (workspace, document) = (query.workspace, query.document);
        let own = workspace.index(&document.path, &workspace.files).ok()?;
        let first = (0, own.item_at(&query.place)?);
        let units = vec![(document.path.clone(), own)];
        let mut search = Search { units, found: BTreeSet::new(), places: BTreeMap::new() };
        search.spread_from(first, query.name);
        // A local name goes beyond its scope only where the body of a macro uses it.
        let scope = search.item(first).scope.as_ref();
        if scope.is_some_and(|scope| search.places.keys().all(|place| scope.contains(place))) {
            return Some(search);
        }
        for path in workspace.sources_near(document).into_iter().filter(|path| **path != *document.real_path) {
            let text = workspace.files.text(&path);
            if words.iter().any(|word| text.contains(word))
                && let Ok(index) = workspace.index(&path, &workspace.files)
            {
                search.units.push((path, index));
            }
        }
        search.spread_from(first, query.name);
        Some(search)
    }

    /// The entity, as each unit knows it. That of the request's document comes first.
    pub fn items(&self) -> impl Iterator<Item = (&Index, &Item)> {
        self.found.iter().map(|&id| (&self.units[id.0].1, self.item(id)))
    }

    fn item(&self, (unit, item): ItemId) -> &Item {
        &self.units[unit].1.items[item]
    }

    /// Finds all the items that are the same entity as `first`.
    fn spread_from(&mut self, first: ItemId, name: &str) {
        let mut candidates = BTreeMap::<ItemId, Vec<(Place, bool)>>::new();
        for (unit, (_, index)) in self.units.iter().enumerate() {
            for mention in index.mentions.iter().filter(|mention| index.items[mention.item].entity.name == name) {
                let places = candidates.entry((unit, mention.item)).or_default();
                places.push((mention.place.clone(), mention.is_declaration));
            }
        }
        let mut next = candidates.remove_entry(&first);
        while let Some((id, places)) = next {
            self.found.insert(id);
            for (place, is_declaration) in places {
                *self.places.entry(place).or_default() |= is_declaration;
            }
            let is_same = |id: &ItemId, places: &mut Vec<(Place, bool)>| {
                places.iter().any(|(place, _)| self.places.contains_key(place))
                    || self.found.iter().any(|&known| self.are_linked(known, *id))
            };
            next = candidates.extract_if(.., is_same).next();
        }
    }

    /// Whether two items of the same name are one entity: the linker would join them, or the compiler defines both.
    fn are_linked(&self, left: ItemId, right: ItemId) -> bool {
        let [first, second] = [left, right].map(|id| &self.item(id).entity);
        let is_built_in = |id| self.item(id).definition.is_none();
        let needs_link = first.is_external && second.is_external && !(first.is_defined && second.is_defined);
        let share_module = left.0 != right.0 && self.units[left.0].1.shares_module_with(&self.units[right.0].1);
        first.kind == second.kind && (needs_link && share_module || is_built_in(left) && is_built_in(right))
    }
}

impl Index {
    pub fn shares_module_with(&self, other: &Index) -> bool {
        self.module.iter().any(|file| other.module.contains(file))
    }
}
