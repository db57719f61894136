//! What the names in one file and its headers stand for, on each of its sides, by the places where they are written.
//!
//! The checker resolves the names that it sees. It never sees macros, so a name that it left over counts as a macro
//! if there is one of that name.

use super::directives::{Role, names};
use crate::Result;
use crate::project::Plan;
use crate::source::Source;
use aclspv_common::source::Origin;
use aclspv_common::{Diagnostic, Loc, Options, Sources};
use aclspv_frontend::Unit;
use aclspv_frontend::index::{Entity, EntityKind, Use};
use aclspv_frontend::preprocess::Files;
use std::collections::{BTreeMap, HashSet};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::Arc;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Place {
    /// Its real path.
    pub file: Arc<Path>,
    /// In bytes.
    pub offset: usize,
}

/// An entity, with its places looked up.
#[derive(Clone)]
pub struct Item {
    pub entity: Entity,
    /// Absent for what the compiler or an option defines.
    pub definition: Option<Place>,
    /// Where a local name is visible.
    pub scope: Option<RangeInclusive<Place>>,
    pub body_end: Option<Place>,
}

/// One place where the name of an item is written.
pub struct Mention {
    pub place: Place,
    pub item: usize,
    pub is_declaration: bool,
}

#[derive(Default)]
pub struct Index {
    pub items: Vec<Item>,
    pub mentions: Vec<Mention>,
    /// The other names: keywords, and those in code that is skipped or faulty.
    pub unresolved: Vec<(String, Place)>,
    /// Each `#include` that was carried out, and the file that it read.
    pub includes: Vec<(Place, Arc<Path>)>,
    /// The real paths of the files of its module.
    pub module: Vec<PathBuf>,
    pub shape: Shape,
    pub has_errors: bool,
}

/// All that the checker found, without names and places. A sound renaming leaves it as it is.
#[derive(Default, PartialEq)]
pub struct Shape {
    /// The item of each use, in order.
    items: Vec<usize>,
    diagnostics: usize,
}

/// What the sides leave for the search for macros.
#[derive(Default)]
struct Preprocessing {
    texts: BTreeMap<Arc<Path>, Arc<str>>,
    macros: BTreeMap<String, Item>,
}

impl Index {
    pub fn new(source: &Source, plan: &Plan, files: &dyn Files) -> Result<Index> {
        let paths = plan.fellows().iter().map(PathBuf::as_path).chain([source.name.as_ref()]);
        let mut index = Index { module: paths.map(|path| files.identity(path)).collect(), ..Index::default() };
        let mut preprocessing = Preprocessing::default();
        for flags in plan.flags_of_sides() {
            index.add_side(source, &flags.options()?, files, &mut preprocessing);
        }
        index.add_macros(preprocessing);
        Ok(index)
    }

    /// The item whose name starts at `place`. In a file with two sides, it is the host's.
    pub fn item_at(&self, place: &Place) -> Option<usize> {
        self.mentions.iter().find(|mention| mention.place == *place).map(|mention| mention.item)
    }

    fn add_side(&mut self, source: &Source, options: &Options, files: &dyn Files, rest: &mut Preprocessing) {
        let mut sources = Sources::default();
        let unit = Unit { name: &source.name, bytes: &source.bytes };
        let found = aclspv_frontend::index(&mut sources, unit, options, files);
        let (map, first) = (SourceMap::new(&sources, files), self.items.len());
        for Use { loc, entity, is_declaration } in found.uses {
            let (place, item) = (map.spelling(loc, &found.entities[entity].name), first + entity);
            self.mentions.extend(place.map(|place| Mention { place, item, is_declaration }));
            self.shape.items.push(item);
        }
        self.items.extend(found.entities.into_iter().map(|entity| map.item(entity)));
        self.shape.diagnostics += found.diagnostics.len();
        self.has_errors |= found.diagnostics.iter().any(Diagnostic::is_error);
        for file in sources.files() {
            let Some(start) = map.site(file.start()) else { continue };
            self.includes.extend(map.site(file.included_from).map(|directive| (directive, start.file.clone())));
            rest.texts.insert(start.file, file.text.clone());
        }
        for (name, loc) in found.macros {
            let text = sources.file_offset(loc).map_or("", |(file, offset)| &file.text[offset..]);
            rest.macros.entry(name).or_insert_with_key(|name| macro_item(name, text, map.site(loc)));
        }
    }

    fn add_macros(&mut self, Preprocessing { texts, mut macros }: Preprocessing) {
        let resolved = HashSet::<_>::from_iter(self.mentions.iter().map(|mention| mention.place.clone()));
        let written = texts.iter().flat_map(|(file, text)| {
            let place = |offset| Place { file: file.clone(), offset };
            names(text).into_iter().map(move |(token, role)| (token.text, place(token.offset), role))
        });
        let left_over = Vec::from_iter(written.filter(|(_, place, _)| !resolved.contains(place)));
        // A macro that is undefined again is not among those that the preprocessor ends with, so it is added here.
        let undefined = HashSet::<_>::from_iter(left_over.iter().filter(|it| it.2 == Role::Undefined).map(|it| it.0));
        for (name, place, _) in left_over.iter().filter(|it| it.2 == Role::Defined && undefined.contains(it.0)) {
            let text = &texts[&place.file][place.offset..];
            macros.entry(name.to_string()).or_insert_with(|| macro_item(name, text, Some(place.clone())));
        }
        let first = self.items.len();
        self.items.extend(macros.into_values());
        for (name, place, role) in left_over {
            match self.items[first..].binary_search_by_key(&name, |item| &item.entity.name) {
                Ok(at) => {
                    self.mentions.push(Mention { place, item: first + at, is_declaration: role == Role::Defined })
                }
                Err(_) => self.unresolved.push((name.into(), place)),
            }
        }
    }
}

/// `text` starts at the name in its `#define`.
fn macro_item(name: &str, text: &str, definition: Option<Place>) -> Item {
    let end = text.match_indices('\n').map(|(at, _)| at).find(|&at| !text[..at].ends_with('\\'));
    let description = format!("#define {}", &text[..end.unwrap_or(text.len())]);
    let entity = Entity::new(name, EntityKind::Macro, Loc::UNKNOWN, description);
    Item { entity, definition, scope: None, body_end: None }
}

/// Finds the places of one compile in the user's files, whatever `#line` says.
struct SourceMap<'a> {
    sources: &'a Sources,
    real_paths: BTreeMap<&'a str, Arc<Path>>,
}

impl<'a> SourceMap<'a> {
    fn new(sources: &'a Sources, files: &dyn Files) -> Self {
        let users = sources.files().iter().filter(|file| !file.built_in && !file.name.starts_with('<'));
        let real_paths = users.map(|file| (&*file.name, files.identity(Path::new(&*file.name)).into())).collect();
        SourceMap { sources, real_paths }
    }

    /// For a token that a macro supplies, this is the use of that macro.
    fn site(&self, loc: Loc) -> Option<Place> {
        let (file, offset) = self.sources.file_offset(self.sources.user_site(loc))?;
        Some(Place { file: self.real_paths.get(&*file.name)?.clone(), offset })
    }

    /// Where the letters of `name` stand, which may be in a macro's body. One that `##` has formed stands nowhere.
    fn spelling(&self, mut loc: Loc, name: &str) -> Option<Place> {
        while let Some(Origin::Macro { spelling, .. }) = self.sources.origin(loc) {
            loc = *spelling;
        }
        let (file, offset) = self.sources.file_offset(loc)?;
        self.site(loc).filter(|_| file.text.get(offset..).is_some_and(|text| text.starts_with(name)))
    }

    fn item(&self, entity: Entity) -> Item {
        let site = self.site(entity.definition);
        let [scope_end, body_end] = [entity.scope_end, entity.body_end].map(|end| self.site(end?));
        Item {
            scope: site.clone().zip(scope_end).map(|(start, end)| start..=end),
            definition: self.spelling(entity.definition, &entity.name).or(site),
            body_end,
            entity,
        }
    }
}
