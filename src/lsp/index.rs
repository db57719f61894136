//! What the names in one document stand for. It keeps the last meaning of each name, for code that no longer parses.

use crate::Location;
use crate::source::Source;
use aclspv_common::{Loc, Options, Sources};
use aclspv_frontend::preprocess::{self, Files, Symbols};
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
        self.add_macros_and_includes(source, options, files);
    }

    fn add_macros_and_includes(&mut self, source: &Source, options: &Options, files: &dyn Files) {
        let (mut sources, mut symbols) = (Sources::default(), Symbols::default());
        let output = preprocess::preprocess(&mut sources, &mut symbols, &source.name, &source.bytes, options, files);
        for (name, loc) in output.macros {
            let description = format!("```c\n#define {}\n```", definition_at(&sources, loc));
            self.by_name.insert(
                symbols[name].into(),
                Meaning { description, definition: sources.location(loc), parameter_of: None },
            );
        }
        let included = sources.files().iter().filter_map(|file| {
            let directive = sources.position(file.included_from).filter(|at| at.file == source.name)?;
            Some((directive.line, sources.location(file.start())?))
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

/// The text from `loc` to the end of its line, with the lines that continue it.
fn definition_at(sources: &Sources, loc: Loc) -> &str {
    let rest = sources.file_offset(loc).map_or("", |(file, offset)| &file.text[offset..]);
    let end = rest.match_indices('\n').map(|(at, _)| at).find(|&at| !rest[..at].ends_with('\\'));
    &rest[..end.unwrap_or(rest.len())]
}
