//! Parses types and attributes. They nest, so their depth is counted, through aliases too.

use super::cursor::{past_limit, syntax_error};
use super::parse::Parser;
use super::{DISTINCT, MAX_ATTRIBUTE_DEPTH, RECORD, is_word_character, parse_constant, record};
use crate::{Attr, Attrs, Sign, Space, Type};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use std::collections::BTreeMap;

/// The most lanes that a vector type may have.
const MAX_LANES: u32 = 128;

pub(super) fn scalar_type(word: &str) -> Option<Type> {
    let (stem, digits) = word.split_at(word.find(|character: char| character.is_ascii_digit())?);
    match (stem, digits.parse().ok()?) {
        ("i", 1) => Some(Type::BOOL),
        ("i", bits @ (8 | 16 | 32 | 64)) => Some(Type::int(bits)),
        ("si", bits @ (8 | 16 | 32 | 64)) => Some(Type::int(bits).with_sign(Sign::Signed)),
        ("ui", bits @ (8 | 16 | 32 | 64)) => Some(Type::int(bits).with_sign(Sign::Unsigned)),
        ("f", bits @ (16 | 32 | 64)) => Some(Type::float(bits)),
        _ => None,
    }
}

impl Parser<'_> {
    pub(super) fn sees_type(&self) -> bool {
        let word = self.cursor.peek_word();
        self.cursor.sees("!") || matches!(word, "ptr" | "vector") || scalar_type(word).is_some()
    }

    pub(super) fn ty(&mut self) -> Result<Type> {
        if self.cursor.eat("!") {
            return self.dialect_type();
        }
        let loc = self.cursor.loc();
        let word = self.cursor.word("a type")?;
        if !matches!(word, "ptr" | "vector") {
            return scalar_type(word).ok_or_else(|| syntax_error(loc, format!("unknown type '{word}'")));
        }
        self.cursor.expect("<")?;
        let ty = if word == "ptr" { self.pointer_type() } else { self.vector_type() }?;
        self.cursor.expect(">").map(|()| ty)
    }

    fn pointer_type(&mut self) -> Result<Type> {
        let (loc, word) = (self.cursor.loc(), self.cursor.word("an address space")?);
        Space::ALL.into_iter().find(|space| space.name() == word).map(Type::pointer).ok_or_else(|| {
            syntax_error(loc, format!("unknown address space '{word}'")).suggest(word, Space::ALL.map(Space::name))
        })
    }

    fn vector_type(&mut self) -> Result<Type> {
        let (loc, word) = (self.cursor.loc(), self.cursor.word("a shape such as '4xf32'")?);
        let shape = word.split_once('x').and_then(|(lanes, scalar)| Some((lanes.parse().ok()?, scalar_type(scalar)?)));
        let message = || format!("a vector has 2 to {MAX_LANES} scalar lanes, as in '4xf32'");
        match shape {
            Some((lanes @ 2..=MAX_LANES, scalar)) => Ok(scalar.with_lanes(lanes)),
            Some((lanes, _)) if lanes > MAX_LANES => Err(past_limit(loc, message())),
            _ => Err(syntax_error(loc, message())),
        }
    }

    fn dialect_type(&mut self) -> Result<Type> {
        let (loc, word) = (self.cursor.loc(), self.cursor.peek_word());
        let name = self.cursor.name("the name of a type")?;
        if word.is_empty() || word.contains('.') {
            let params = self.type_parameters()?;
            return Ok(self.cx.intern_type(name, params));
        }
        match self.aliases.get(word) {
            Some(&(ty, depth)) => self.reach_depth(self.depth + depth).map(|()| ty),
            // Within another type it may be a distinct one that is defined further down.
            None if self.depth > 0 => {
                Ok(self.awaited_types.entry(word).or_insert_with(|| (self.cx.declare_type(), loc)).0)
            }
            None => Err(self.unknown_alias(loc, word)),
        }
    }

    fn type_parameters(&mut self) -> Result<Vec<Attr>> {
        if self.cursor.eat("<") { self.nested(|this| this.list(">", Self::attr)) } else { Ok(Vec::new()) }
    }

    pub(super) fn unknown_alias(&self, loc: Loc, name: &str) -> Diagnostic {
        let error = syntax_error(loc, format!("no type is called '!{name}'"));
        match self.aliases.contains_key(name) {
            true => error.help("only a distinct type can be used before its definition"),
            false => error.suggest(name, self.aliases.keys().copied()),
        }
    }

    /// `!name = type` or `!name = distinct type`, after the `!`.
    pub(super) fn alias(&mut self) -> Result<()> {
        let (loc, name) = (self.cursor.loc(), self.cursor.word("the name of a type")?);
        self.cursor.expect("=")?;
        self.deepest = 0;
        let meaning = if self.cursor.eat_word(DISTINCT) {
            self.cursor.expect("!")?;
            let (kind, params) = (self.cursor.name("the name of a type")?, self.type_parameters()?);
            let ty = self.awaited_types.swap_remove(name).map_or_else(|| self.cx.declare_type(), |(ty, _)| ty);
            self.cx.define_type(ty, kind, params);
            // Nothing follows a distinct type by recursion, so it starts the count of depth anew.
            (ty, 0)
        } else {
            (self.ty()?, self.deepest)
        };
        if name.contains('.') || self.aliases.insert(name, meaning).is_some() {
            return Err(syntax_error(loc, "an alias needs a new name, with no dot in it"));
        }
        Ok(())
    }

    pub(super) fn types(&mut self) -> Result<Vec<Type>> {
        self.separated(Self::ty)
    }

    /// One or more, with commas between them.
    pub(super) fn separated<T>(&mut self, mut each: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut all = vec![each(self)?];
        while self.cursor.eat(",") {
            self.cursor.skip_lines();
            all.push(each(self)?);
        }
        Ok(all)
    }

    /// Any number, up to and with `closer`.
    pub(super) fn list<T>(&mut self, closer: &str, each: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let all = if self.cursor.sees(closer) { Vec::new() } else { self.separated(each)? };
        self.cursor.expect(closer).map(|()| all)
    }

    /// Flags and `key=value` pairs, as far as they go.
    pub(super) fn attrs(&mut self) -> Result<Attrs> {
        let mut sorted = BTreeMap::new();
        let starts_key = |first: char| first == '"' || (is_word_character(first) && !first.is_ascii_digit());
        while self.cursor.peek().is_some_and(starts_key) && self.cursor.peek_word() != "loc" {
            let (loc, key) = (self.cursor.loc(), self.cursor.name("an attribute")?);
            let value = if self.cursor.eat("=") { self.attr()? } else { Attr::Unit };
            if sorted.insert(key, value).is_some() {
                return Err(syntax_error(loc, "this attribute is given twice"));
            }
        }
        let mut attrs = Attrs::NONE;
        sorted.into_iter().for_each(|(key, value)| attrs.set(key, value));
        Ok(attrs)
    }

    fn attr(&mut self) -> Result<Attr> {
        if self.cursor.eat("[") {
            self.nested(|this| this.list("]", Self::attr)).map(|list| Attr::List(list.into()))
        } else if self.cursor.eat("{") {
            let attrs = self.nested(Self::attrs)?;
            self.cursor.expect("}").map(|()| Attr::Dict(attrs))
        } else if self.cursor.eat_word(RECORD) {
            let (loc, fields) = (self.cursor.loc(), self.nested(Self::attr)?);
            let refusal = |why| syntax_error(loc, format!("this is no reflection record: {why}"));
            record::from_attr(&fields).map(Attr::from).map_err(refusal)
        } else if self.sees_type() {
            self.ty().map(Attr::Type)
        } else {
            self.flat_attr()
        }
    }

    fn flat_attr(&mut self) -> Result<Attr> {
        let loc = self.cursor.loc();
        if self.cursor.eat("@") {
            Ok(Attr::Symbol(self.cursor.name("a symbol")?.into()))
        } else if self.cursor.sees("\"") {
            Ok(Attr::Str(self.cursor.string()?.into()))
        } else if self.cursor.eat_word("unit") {
            Ok(Attr::Unit)
        } else if self.cursor.eat_word("x") {
            let bytes = decode_hex(&self.cursor.string()?);
            Ok(Attr::Bytes(bytes.ok_or_else(|| syntax_error(loc, "bytes are pairs of hexadecimal digits"))?.into()))
        } else {
            let text = self.cursor.literal("the value of an attribute")?;
            let refusal = || syntax_error(loc, format!("'{text:.40}' is no 64-bit integer, string, symbol or type"));
            parse_constant(Type::I64, text).map(Attr::from).ok_or_else(refusal)
        }
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        self.reach_depth(self.depth)?;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    fn reach_depth(&mut self, depth: usize) -> Result<()> {
        self.deepest = self.deepest.max(depth);
        if depth > MAX_ATTRIBUTE_DEPTH {
            let message = format!("types and attributes nest more than {MAX_ATTRIBUTE_DEPTH} deep");
            return Err(past_limit(self.cursor.loc(), message));
        }
        Ok(())
    }
}

fn decode_hex(digits: &str) -> Option<Vec<u8>> {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    digits.as_bytes().chunks(2).map(|pair| Some((digit(pair[0])? << 4 | digit(*pair.get(1)?)?) as u8)).collect()
}
