//! Renaming. The edits are first tried in memory, and refused unless every name still means what it meant.

use super::document::Query;
use super::index::Place;
use super::places::Places;
use super::search::Search;
use aclspv_frontend::index::EntityKind;
use aclspv_frontend::preprocess::{TokenKind, written_tokens};
use serde_json::{Value, json};
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// How many places a message lists.
const MAX_PLACES_SHOWN: usize = 5;

pub struct Renaming {
    pub edit: Value,
    /// What the user should look at afterwards.
    pub warning: Option<String>,
}

impl Query<'_> {
    /// The range of the name, or why it cannot be renamed.
    pub fn prepare_rename(&self) -> Result<Value, String> {
        let (index, name) = (&self.document.index, self.name);
        match index.item_at(&self.place).map(|item| &index.items[item]) {
            Some(item) if item.definition.is_some() => Ok(self.document.lines.range(self.place.offset, name.len())),
            Some(_) => Err(format!("'{name}' is defined by the compiler or by an option, so it cannot be renamed")),
            None => Err("there is no name here that the program declares".into()),
        }
    }

    pub fn rename(&self) -> Result<Renaming, String> {
        let (old, new, mut places) = (self.name, &*self.params.new_name, Places::new(self.workspace));
        self.prepare_rename()?;
        if !matches!(written_tokens(new)[..], [only] if only.kind == TokenKind::Identifier && only.text == new) {
            return Err(format!("'{new}' is not a name in C"));
        }
        let search = Search::new(self, &[old, new]).ok_or("the file cannot be checked")?;
        if old != new && (clashes_unseen(&search, new) || self.changes_meaning(&search, new)) {
            return Err(format!(
                "renaming '{old}' to '{new}' would change what the program means: \
                 that name is taken, or a macro forms one of the two"
            ));
        }
        let missed = unresolved_places(&search, old);
        let list = Vec::from_iter(missed.iter().take(MAX_PLACES_SHOWN).map(|place| places.spell(place))).join(", ");
        if !missed.is_empty() && self.document.index.has_errors {
            return Err(format!("errors hide what '{old}' means at {list}; mend them first"));
        }
        let mut changes = BTreeMap::<_, Vec<_>>::new();
        for place in search.places.keys() {
            let range = places.lines(&place.file).range(place.offset, old.len());
            changes.entry(places.uri(&place.file)).or_default().push(json!({"range": range, "newText": new}));
        }
        let warning = format!("'{old}' was left as it is in code that is not compiled, at {list}");
        Ok(Renaming { edit: json!({"changes": changes}), warning: (!missed.is_empty()).then_some(warning) })
    }

    /// Checks each unit again, with the edits made.
    fn changes_meaning(&self, search: &Search, new: &str) -> bool {
        let mut files = self.workspace.files.clone();
        for Place { file, offset } in search.places.keys().rev() {
            let text = files.0.entry(file.to_path_buf()).or_insert_with(|| self.workspace.files.text(file));
            text.replace_range(*offset..offset + self.name.len(), new);
        }
        let is_same = |(path, before): &(std::path::PathBuf, super::index::Index)| {
            self.workspace.index(path, &files).is_ok_and(|after| after.shape == before.shape)
        };
        !search.units.iter().all(is_same)
    }
}

/// Finds what checking one unit at a time would miss: a macro that takes over a word, and a clash in the linker.
fn clashes_unseen(search: &Search, new: &str) -> bool {
    search.items().any(|(index, item)| {
        if item.entity.kind == EntityKind::Macro {
            return index.items.iter().any(|other| other.entity.name == new)
                || index.unresolved.iter().any(|(word, _)| word == new);
        }
        let module = search.units.iter().filter(|(_, other)| other.shares_module_with(index));
        let mut others = module.flat_map(|(_, other)| &other.items).map(|other| &other.entity);
        item.entity.is_external && others.any(|other| other.is_external && other.name == new)
    })
}

/// Where the name could mean the entity, but no unit knows what it means. That is mostly in a skipped `#if`.
fn unresolved_places<'a>(search: &'a Search, name: &str) -> BTreeSet<&'a Place> {
    let mentions = search.units.iter().flat_map(|(_, index)| &index.mentions);
    let resolved = HashSet::<_>::from_iter(mentions.map(|mention| &mention.place));
    let mut missed = BTreeSet::new();
    for (index, item) in search.items() {
        let is_in_scope = |place| item.scope.as_ref().is_none_or(|scope| scope.contains(place));
        let written = index.unresolved.iter().filter(|(word, _)| word == name).map(|(_, place)| place);
        missed.extend(written.filter(|&place| is_in_scope(place) && !resolved.contains(place)));
    }
    missed
}
