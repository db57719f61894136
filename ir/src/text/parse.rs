//! Parses a module. What it returns is verified, and a fault is reported at its line in the text.

use super::cursor::{Cursor, syntax_error};
use super::parse_body::BodyParser;
use super::{HEADER, MODULE, VERSION};
use crate::{Context, Item, Module, Op, OpDef, Traits, Type, verify};
use aclspv_common::diagnostic::Result;
use aclspv_common::source::Origin;
use aclspv_common::{Diagnostic, Loc};
use indexmap::IndexMap;

/// Adds `text` to the sources as the file `name`, and reads it.
pub fn parse(cx: &mut Context, name: &str, text: &str) -> Result<Module> {
    let start = cx.sources.add(name, text, Loc::UNKNOWN);
    let (module, aliases, awaited_types, stated_locations) = Default::default();
    let cursor = Cursor::new(text, start);
    let mut parser =
        Parser { cx, cursor, module, version: None, aliases, awaited_types, stated_locations, depth: 0, deepest: 0 };
    parser.module()?;
    let Parser { mut module, version, stated_locations, .. } = parser;
    if version != Some(VERSION) {
        for upgrade in cx.upgrades.clone() {
            upgrade(cx, &mut module).map_err(|why| syntax_error(start, why))?;
        }
    }
    verify(cx, &module)?;
    for (item, op, loc) in stated_locations {
        match op {
            Some(op) => module.items[item].body.set_loc(op, loc),
            None => module.items[item].loc = loc,
        }
    }
    Ok(module)
}

pub(super) struct Parser<'a> {
    pub cx: &'a mut Context,
    pub cursor: Cursor<'a>,
    module: Module,
    version: Option<u32>,
    /// The type of each alias, with how deep it nests.
    pub aliases: IndexMap<&'a str, (Type, usize)>,
    /// The distinct types that were named before their definitions, each with its first use.
    pub awaited_types: IndexMap<&'a str, (Type, Loc)>,
    /// Each `loc(..)`, by item and operation. They are set after verifying, so that its errors point into the text.
    stated_locations: Vec<(usize, Option<Op>, Loc)>,
    /// How deep the attribute at hand nests here.
    pub depth: usize,
    /// The greatest `depth` so far in the alias at hand.
    pub deepest: usize,
}

impl Parser<'_> {
    fn module(&mut self) -> Result<()> {
        self.cursor.skip_lines();
        while self.cursor.peek().is_some() {
            if self.cursor.eat_word(HEADER) {
                self.version()?;
            } else if self.cursor.eat_word(MODULE) {
                self.module.attrs = self.attrs()?;
            } else if self.cursor.eat("!") {
                self.alias()?;
            } else {
                self.item()?;
            }
            self.cursor.end_statement()?;
            self.cursor.skip_lines();
        }
        self.awaited_types.first().map_or(Ok(()), |(name, &(_, loc))| Err(self.unknown_alias(loc, name)))
    }

    fn version(&mut self) -> Result<()> {
        match (self.cursor.loc(), self.cursor.count("a version number")?) {
            (_, version @ 1..=VERSION) => {
                self.version = Some(version);
                Ok(())
            }
            (loc, other) => {
                Err(syntax_error(loc, format!("this is IR of version {other}, and aclspv reads 1 to {VERSION}")))
            }
        }
    }

    /// `dialect.name @symbol(parameters) -> results attributes { body }`
    fn item(&mut self) -> Result<()> {
        let (loc, def) = (self.cursor.loc(), self.definition()?);
        if !def.is(Traits::ITEM) && !self.cursor.sees("@") {
            return Err(syntax_error(loc, format!("'{def}' must stand inside a function")));
        }
        self.cursor.expect("@")?;
        let mut item = Item::new(def, self.cursor.name("a symbol")?, loc, Vec::new());
        if let Some(first) = self.module.items.get(&item.name) {
            let error = syntax_error(loc, format!("'@{}' is defined twice", item.name.escape_debug()));
            return Err(error.note(first.loc, "first here"));
        }
        let inside = if self.cursor.sees("(") { Some(BodyParser::with_parameters(self)?) } else { None };
        if self.cursor.eat("->") {
            item.results = self.types()?;
        }
        item.attrs = self.attrs()?;
        self.location(None)?;
        if let Some(inside) = inside {
            item.body = inside.parse(self)?;
        }
        self.module.insert(item);
        Ok(())
    }

    pub(super) fn definition(&mut self) -> Result<&'static OpDef> {
        let (loc, name) = (self.cursor.loc(), self.cursor.word("an operation")?);
        self.cx.find_def(name).ok_or_else(|| {
            let known: Vec<_> = self.cx.all_defs().map(OpDef::to_string).collect();
            let error = Diagnostic::error("unknown-operation", loc, format!("unknown operation '{name:.80}'"));
            error.suggest(name, known.iter().map(String::as_str))
        })
    }

    /// An optional `loc("file":line:column)` or `loc(unknown)`, for the item at hand or an operation in it.
    pub(super) fn location(&mut self, op: Option<Op>) -> Result<()> {
        if !self.cursor.eat_word("loc") {
            return Ok(());
        }
        self.cursor.expect("(")?;
        let mut loc = Loc::UNKNOWN;
        if !self.cursor.eat_word("unknown") {
            let file = self.cursor.string()?.into();
            let line = self.cursor.expect(":").and_then(|()| self.cursor.count("a line number"))?;
            let column = self.cursor.expect(":").and_then(|()| self.cursor.count("a column number"))?;
            loc = self.cx.sources.derive(Origin::Named { file, line, column });
        }
        self.stated_locations.push((self.module.items.len(), op, loc));
        self.cursor.expect(")")
    }
}
