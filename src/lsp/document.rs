//! One file that the editor has open, and the answers about it.
//! Names are described as the host side sees them where the file has one. Bindings come from the device side.

use super::index::{Index, as_code};
use super::protocol::{Places, Position};
use crate::flags::Flags;
use crate::project::{Choice, Plan, Recipe};
use crate::reflection::Reflection;
use crate::source::Source;
use crate::{Diagnostic, Error, Result, emit};
use aclspv_common::Options;
use aclspv_frontend::preprocess::{Files, predefined_definition, predefined_names};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::path::PathBuf;

/// The protocol's kinds of completion.
const FUNCTION: u32 = 3;
const VARIABLE: u32 = 6;
const TYPE: u32 = 7;
const CONSTANT: u32 = 21;

#[derive(Default)]
pub struct Document {
    pub path: PathBuf,
    pub text: String,
    pub version: Option<i64>,
    options: Options,
    index: Index,
    /// Of the last text that compiled.
    record: Reflection,
}

/// The name under the cursor, which may be empty.
pub struct Word<'a> {
    text: &'a str,
    /// The part of it before the cursor.
    typed: &'a str,
    line: u32,
    column: u32,
}

impl Document {
    pub fn new(path: PathBuf) -> Document {
        Document { path, ..Document::default() }
    }

    pub fn analyse(&mut self, flags: &Flags, files: &dyn Files) -> Result<Vec<Diagnostic>> {
        let source = Source::new(self.path.to_string_lossy(), &*self.text);
        let recipe = Recipe::above(self.path.parent().unwrap_or(&self.path), files)?;
        let plan = Plan::new(&source, flags, recipe.as_ref(), Choice::default())?;
        let (diagnostics, record) = plan.analyse(&source, files)?;
        self.options = plan.leading_flags().options()?;
        let outcome = Error::if_any(diagnostics);
        self.index.update(&source, &self.options, files, outcome.is_ok());
        self.record = record.unwrap_or_else(|| std::mem::take(&mut self.record));
        outcome
    }

    pub fn word_at(&self, Position { line, character }: Position) -> Word<'_> {
        let text = self.text.lines().nth(line).unwrap_or_default();
        let mut units = 0;
        let passes_cursor = |letter: char| {
            units += letter.len_utf16();
            units > character
        };
        let (before, after) = text.split_at(text.find(passes_cursor).unwrap_or(text.len()));
        let is_letter = |letter: char| letter.is_alphanumeric() || letter == '_';
        let (start, end) =
            (before.trim_end_matches(is_letter).len(), text.len() - after.trim_start_matches(is_letter).len());
        let column = text[..start].chars().count() as u32 + 1;
        Word { text: &text[start..end], typed: &before[start..], line: (line as u32).saturating_add(1), column }
    }

    pub fn hover(&self, word: Word, _: &dyn Files) -> Option<Value> {
        let text = match self.index.meaning(word.text, word.line, word.column) {
            Some(meaning) => {
                let argument = meaning
                    .parameter_of
                    .as_ref()
                    .and_then(|(kernel, index)| self.record.kernel(kernel)?.args.get(*index));
                let binding =
                    argument.map(|argument| format!("\n\n{}: {}", emit::kind_of(argument), emit::place_of(argument)));
                let table = self
                    .record
                    .kernel(word.text)
                    .map(|kernel| format!("\n\n```text\n{}```", emit::kernel_table(kernel)));
                meaning.description.clone() + &binding.or(table).unwrap_or_default()
            }
            None => as_code(&format!("#define {}{}", word.text, predefined_definition(word.text, &self.options)?)),
        };
        Some(json!({"contents": {"kind": "markdown", "value": text}}))
    }

    pub fn definition(&self, word: Word, files: &dyn Files) -> Option<Value> {
        let declared = || self.index.meaning(word.text, word.line, word.column)?.definition.as_ref();
        Places::new(files).location(self.index.included_on(word.line).or_else(declared)?)
    }

    pub fn completion(&self, word: Word, _: &dyn Files) -> Option<Value> {
        let functions = aclspv_frontend::builtin_names().map(|name| (name.to_string(), FUNCTION));
        let macros = predefined_names(&self.options).map(|name| (name.into(), CONSTANT));
        let scalars = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"];
        let with_widths = |scalar| ["", "2", "3", "4", "8", "16"].map(|width| (format!("{scalar}{width}"), TYPE));
        let types = scalars.into_iter().flat_map(with_widths);
        let own = self.index.by_name.keys().map(|name| (name.clone(), VARIABLE));
        let names: BTreeMap<_, _> =
            functions.chain(types).chain(macros).chain(own).filter(|(name, _)| name.starts_with(word.typed)).collect();
        Some(names.iter().map(|(name, kind)| json!({"label": name, "kind": kind})).collect())
    }
}
