//! What the names in one document stand for. It keeps the last meaning of each name, for code that no longer parses.

use crate::Location;
use crate::source::Source;
use aclspv_common::{Loc, Options, Sources};
use aclspv_frontend::preprocess::{self, Files, Symbols};
use aclspv_frontend::{Reference, Unit, index};
use std::collections::{BTreeMap, HashMap};

#[derive(Clone)]
pub struct Meaning {
    /// In Markdown.
    pub description: String,
    pub definition: Option<Location>,
    /// The function and the index of a parameter.
    pub parameter_of: Option<(String, usize)>,
}

#[derive(Default)]
pub struct Index {
    /// By line and column, from the latest analysis.
    by_place: HashMap<(u32, u32), Meaning>,
    /// From the latest analysis that got through, and from those since.
    pub by_name: BTreeMap<String, Meaning>,
    /// The file that each `#include` line reads.
    includes: HashMap<u32, Location>,
}

impl Index {
    pub fn update(&mut self, source: &Source, options: &Options, files: &dyn Files, is_clean: bool) {
        self.by_place.clear();
        if is_clean {
            self.by_name.clear();
        }
        self.add_references(source, options, files);
        self.add_macros_and_includes(source, options, files);
    }

    fn add_references(&mut self, source: &Source, options: &Options, files: &dyn Files) {
        let mut sources = Sources::default();
        let unit = Unit { name: &source.name, bytes: &source.bytes };
        for Reference { loc, length, definition, hover, parameter_of } in index(&mut sources, unit, options, files) {
            // A name that a macro's body supplies is not written in the document.
            let Some((file, offset)) = sources.file_offset(loc) else { continue };
            let is_here = *file.name == source.name;
            let Some(name) = file.text.get(offset..offset + length).filter(|_| is_here || loc == definition) else {
                continue;
            };
            let meaning =
                Meaning { description: as_code(&hover), definition: written_at(&sources, definition), parameter_of };
            if is_here {
                let at = file.position(offset);
                self.by_place.insert((at.line, at.column), meaning.clone());
            }
            self.by_name.insert(name.into(), meaning);
        }
    }

    fn add_macros_and_includes(&mut self, source: &Source, options: &Options, files: &dyn Files) {
        let (mut sources, mut symbols) = (Sources::default(), Symbols::default());
        let output = preprocess::preprocess(&mut sources, &mut symbols, &source.name, &source.bytes, options, files);
        for (name, loc) in output.macros {
            let description = as_code(&format!("#define {}", definition_at(&sources, loc)));
            let meaning = Meaning { description, definition: written_at(&sources, loc), parameter_of: None };
            self.by_name.insert(symbols[name].into(), meaning);
        }
        let included = sources.files().iter().filter_map(|file| {
            let directive = written_at(&sources, file.included_from).filter(|at| at.file == source.name)?;
            Some((directive.line, file.position(0).location()))
        });
        self.includes = included.collect();
    }

    pub fn meaning(&self, name: &str, line: u32, column: u32) -> Option<&Meaning> {
        self.by_place.get(&(line, column)).or_else(|| self.by_name.get(name))
    }

    pub fn included_on(&self, line: u32) -> Option<&Location> {
        self.includes.get(&line)
    }
}

pub fn as_code(text: &str) -> String {
    format!("```c\n{text}\n```")
}

/// The place in the file as the editor has it, whatever `#line` says.
fn written_at(sources: &Sources, loc: Loc) -> Option<Location> {
    let (file, offset) = sources.file_offset(sources.user_site(loc))?;
    Some(file.position(offset).location())
}

/// The text from `loc` to the end of its line, with the lines that continue it.
fn definition_at(sources: &Sources, loc: Loc) -> &str {
    let rest = sources.file_offset(loc).map_or("", |(file, offset)| &file.text[offset..]);
    let end = rest.match_indices('\n').map(|(at, _)| at).find(|&at| !rest[..at].ends_with('\\'));
    &rest[..end.unwrap_or(rest.len())]
}
