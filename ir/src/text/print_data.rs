//! Prints types and attributes. A long dialect type gets an alias, so text is linear in the number of types.
//! A distinct type always gets one, and is defined later, so that printing never follows a cycle.

use super::{DISTINCT, RECORD, is_reserved, is_word, record};
use crate::{Attr, Attrs, Context, Type};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// The longest text of a type that is repeated at each use.
const MAX_INLINE_TYPE: usize = 40;

/// A type as a message should name it.
pub fn type_name(cx: &Context, ty: Type) -> String {
    DataPrinter::new(cx).spell_out(ty)
}

pub(super) struct DataPrinter<'a> {
    pub cx: &'a Context,
    spellings: FxHashMap<Type, String>,
    /// The lines that define aliases, each after those that it uses, unless they are distinct.
    aliases: Vec<String>,
    /// The distinct types that have an alias, but no line yet.
    undefined: VecDeque<Type>,
    alias_count: usize,
}

impl<'a> DataPrinter<'a> {
    pub fn new(cx: &'a Context) -> Self {
        let (spellings, aliases, undefined) = Default::default();
        DataPrinter { cx, spellings, aliases, undefined, alias_count: 0 }
    }

    /// The lines that define the aliases of all that was printed.
    pub fn into_aliases(mut self) -> Vec<String> {
        while let Some(ty) = self.undefined.pop_front() {
            let definition = self.spell_out(ty);
            self.aliases.push(format!("{} = {DISTINCT} {definition}", self.spellings[&ty]));
        }
        self.aliases
    }

    pub fn ty(&mut self, ty: Type) -> String {
        let Some(definition) = self.cx.dialect_type(ty) else { return ty.to_string() };
        if let Some(known) = self.spellings.get(&ty) {
            return known.clone();
        }
        let kind = definition.name.rsplit('.').next();
        let text = if self.cx.is_distinct(ty) {
            self.undefined.push_back(ty);
            // One that starts with a name is called by it.
            self.new_alias(definition.params.first().and_then(Attr::as_str).or(kind))
        } else {
            match self.spell_out(ty) {
                text if text.len() <= MAX_INLINE_TYPE => text,
                text => {
                    let alias = self.new_alias(kind);
                    self.aliases.push(format!("{alias} = {text}"));
                    alias
                }
            }
        };
        self.spellings.insert(ty, text.clone());
        text
    }

    fn new_alias(&mut self, stem: Option<&str>) -> String {
        self.alias_count += 1;
        let stem = stem.filter(|stem| is_word(stem) && !stem.contains('.') && stem.len() <= MAX_INLINE_TYPE);
        format!("!{}_{}", stem.unwrap_or("type"), self.alias_count)
    }

    fn spell_out(&mut self, ty: Type) -> String {
        let Some(definition) = self.cx.dialect_type(ty) else { return ty.to_string() };
        // A bare word without a dot would be an alias.
        let name = if definition.name.contains('.') { name(&definition.name) } else { quote(&definition.name) };
        match self.list(&definition.params) {
            params if params.is_empty() => format!("!{name}"),
            params => format!("!{name}<{params}>"),
        }
    }

    pub fn types(&mut self, types: &[Type]) -> String {
        types.iter().map(|&ty| self.ty(ty)).collect::<Vec<_>>().join(", ")
    }

    /// `flag key=value`, with a space before each.
    pub fn attrs(&mut self, attrs: &Attrs) -> String {
        let mut text = String::new();
        for (key, value) in attrs.iter() {
            text.push(' ');
            text += &if is_reserved(key) { quote(key) } else { name(key) };
            if *value != Attr::Unit {
                text.push('=');
                text += &self.attr(value);
            }
        }
        text
    }

    fn attr(&mut self, attr: &Attr) -> String {
        match attr {
            Attr::Unit => "unit".into(),
            Attr::Int(value) => value.to_string(),
            Attr::Str(text) => quote(text),
            Attr::Symbol(symbol) => format!("@{}", name(symbol)),
            Attr::Type(ty) => self.ty(*ty),
            Attr::Bytes(bytes) => {
                format!("x\"{}\"", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
            }
            Attr::List(list) => format!("[{}]", self.list(list)),
            Attr::Dict(attrs) => format!("{{{}}}", self.attrs(attrs).trim_start()),
            Attr::Record(reflection) => format!("{RECORD}{}", self.attr(&record::to_attr(reflection))),
        }
    }

    fn list(&mut self, list: &[Attr]) -> String {
        list.iter().map(|attr| self.attr(attr)).collect::<Vec<_>>().join(", ")
    }
}

pub(super) fn name(text: &str) -> String {
    if is_word(text) { text.into() } else { quote(text) }
}

/// Escapes as Rust does, so that no text can end its line or hide in a terminal.
pub(super) fn quote(text: &str) -> String {
    format!("{text:?}")
}
