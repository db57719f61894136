//! Parses the operations of a function, with a stack of open blocks in place of recursion.
//! A name may be used again once the region that defined it has closed.

use super::cursor::{past_limit, syntax_error};
use super::literal::{assumed_type, parse_constant};
use super::parse::Parser;
use super::{MAX_REGION_DEPTH, is_jump, is_reserved, subject, type_name};
use crate::{Attr, Block, Body, Op, OpDef, Place, Region, SideTable, Type, Use, Value, Values};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use indexmap::IndexMap;

/// `%name`, `%name#2` or `%7`.
#[derive(Clone, PartialEq, Eq, Hash)]
struct ValueName {
    /// What the source called it.
    given: Option<String>,
    number: u32,
}

impl std::fmt::Display for ValueName {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (&self.given, self.number) {
            (None, number) => write!(f, "'%{number}'"),
            (Some(given), 1) => write!(f, "'%{}'", given.escape_debug()),
            (Some(given), number) => write!(f, "'%{}#{number}'", given.escape_debug()),
        }
    }
}

enum Operand<'a> {
    Known(Value),
    /// A value that is defined further down.
    Forward(ValueName, Type),
    Literal(&'a str, Option<Type>),
}

/// The operands and successors of one operation, as written.
#[derive(Default)]
struct Mentions<'a> {
    operands: Vec<(Loc, Operand<'a>)>,
    labels: Vec<(Loc, &'a str)>,
}

#[derive(Default)]
pub(super) struct BodyParser<'a> {
    body: Body,
    /// The block being filled in each open region, innermost last.
    open: Vec<Block>,
    is_closed: SideTable<Region, bool>,
    values: IndexMap<ValueName, Value>,
    labels: IndexMap<&'a str, Block>,
    /// Until its definition comes, each of these uses holds an undefined value of the stated type.
    forward_uses: IndexMap<ValueName, Vec<(Loc, Use)>>,
    forward_branches: Vec<(Op, Vec<(Loc, &'a str)>)>,
}

impl<'a> BodyParser<'a> {
    pub fn with_parameters(text: &mut Parser<'a>) -> Result<Self> {
        let mut this = BodyParser { body: Body::with_params(&[]), ..Self::default() };
        this.arguments(text, this.body.entry())?;
        Ok(this)
    }

    /// From the opening brace to its partner.
    pub fn parse(mut self, text: &mut Parser<'a>) -> Result<Body> {
        text.cursor.expect("{")?;
        self.enter(text, self.body.entry())?;
        while let Some(&block) = self.open.last() {
            text.cursor.skip_lines();
            if text.cursor.eat("}") {
                self.open.pop();
                self.is_closed[self.body.region_of(block)] = true;
                if let Some(op) = self.body.parent(block) {
                    self.next_region(text, op)?;
                }
            } else if text.cursor.sees("^") {
                self.open.pop();
                let next = self.body.add_block(self.body.region_of(block), &[]);
                self.enter(text, next)?;
            } else if text.cursor.peek().is_none() {
                return Err(text.cursor.expected("'}'"));
            } else {
                let op = self.operation(text, block)?;
                self.next_region(text, op)?;
            }
        }
        self.finish()
    }

    fn finish(mut self) -> Result<Body> {
        if let Some((name, uses)) = self.forward_uses.first() {
            return Err(self.undefined(uses[0].0, name));
        }
        for (op, labels) in &self.forward_branches {
            let find = |&(loc, label): &(Loc, &str)| {
                self.labels.get(label).copied().ok_or_else(|| {
                    syntax_error(loc, format!("no block is called '^{label}'"))
                        .suggest(label, self.labels.keys().copied())
                })
            };
            self.body.set_successors(*op, &labels.iter().map(find).collect::<Result<Vec<_>>>()?);
        }
        Ok(self.body)
    }

    /// Opens the next region of `op`, or else ends its statement. `{}` is a region without blocks.
    fn next_region(&mut self, text: &mut Parser<'a>, op: Op) -> Result<()> {
        while text.cursor.eat_word("else") || text.cursor.sees("{") {
            let region = self.body.add_region(op);
            text.cursor.expect("{")?;
            if !text.cursor.eat("}") {
                let entry = self.body.add_block(region, &[]);
                return self.enter(text, entry);
            }
        }
        text.cursor.end_statement()
    }

    /// Starts to fill a block, after its `^label(arguments):` if it has one.
    fn enter(&mut self, text: &mut Parser<'a>, block: Block) -> Result<()> {
        if self.open.len() >= MAX_REGION_DEPTH {
            return Err(past_limit(text.cursor.loc(), format!("regions nest more than {MAX_REGION_DEPTH} deep")));
        }
        self.open.push(block);
        text.cursor.skip_lines();
        let loc = text.cursor.loc();
        if !text.cursor.eat("^") {
            return Ok(());
        }
        let label = text.cursor.word("a label")?;
        if self.labels.insert(label, block).is_some_and(|earlier| self.is_open(earlier)) {
            return Err(syntax_error(loc, format!("'^{label}' is defined twice")));
        }
        if text.cursor.sees("(") && block != self.body.entry() {
            self.arguments(text, block)?;
        }
        text.cursor.expect(":")
    }

    fn is_open(&self, block: Block) -> bool {
        !self.is_closed[self.body.region_of(block)]
    }

    fn arguments(&mut self, text: &mut Parser<'a>, block: Block) -> Result<()> {
        text.cursor.expect("(")?;
        let argument = |text: &mut Parser<'a>| {
            let name = value_name(text)?;
            text.cursor.expect(":")?;
            let value = self.body.add_argument(block, text.ty()?);
            self.define(name, value)
        };
        text.list(")", argument).map(drop)
    }

    fn define(&mut self, (loc, name): (Loc, ValueName), value: Value) -> Result<()> {
        for (loc, Use { op, index }) in self.forward_uses.swap_remove(&name).unwrap_or_default() {
            if self.body.ty(self.body.operand(op, index)) != self.body.ty(value) {
                return Err(syntax_error(loc, format!("{name} is defined with another type")));
            }
            self.body.set_operand(op, index, value);
        }
        if let Some(given) = &name.given {
            self.body.set_name(value, given.as_str().into());
        }
        let earlier = self.values.insert(name.clone(), value).and_then(|earlier| self.body.defining_block(earlier));
        if earlier.is_some_and(|block| self.is_open(block)) {
            return Err(syntax_error(loc, format!("{name} is defined twice")));
        }
        Ok(())
    }

    fn undefined(&self, loc: Loc, name: &ValueName) -> Diagnostic {
        let error = syntax_error(loc, format!("{name} is not defined"));
        match &name.given {
            Some(given) => error.suggest(given, self.values.keys().filter_map(|known| known.given.as_deref())),
            None => error,
        }
    }

    /// `results = dialect.name operands attributes : types loc(..)`
    fn operation(&mut self, text: &mut Parser<'a>, block: Block) -> Result<Op> {
        let mut names = Vec::new();
        if text.cursor.sees("%") {
            names = text.separated(value_name)?;
            text.cursor.expect("=")?;
        }
        let (loc, def) = (text.cursor.loc(), text.definition()?);
        let key = subject(def).filter(|_| text.cursor.eat("@"));
        let symbol = key.map(|_| text.cursor.name("a symbol")).transpose()?;
        let is_bracketed = symbol.is_some() && text.cursor.eat("(");
        let mentions = self.mentions(text)?;
        if is_bracketed {
            text.cursor.expect(")")?;
        }
        let operands = self.operands(text, def, &mentions.operands)?;
        let op = self.body.insert(Place::End(block), def, loc, &operands, text.attrs()?);
        if let Some((key, symbol)) = key.zip(symbol) {
            self.body.attrs_mut(op).set(key, Attr::Symbol(symbol.into()));
        }
        self.link(op, mentions);
        self.results(text, op, names)?;
        text.location(Some(op)).map(|()| op)
    }

    fn results(&mut self, text: &mut Parser<'a>, op: Op, names: Vec<(Loc, ValueName)>) -> Result<()> {
        let (def, loc, operands) = (self.body.def(op), self.body.loc(op), self.body.operands(op));
        let implied = def.result_type(|index| Some(self.body.ty(*operands.get(index)?))).filter(|_| !names.is_empty());
        let types = if text.cursor.eat(":") { text.types()? } else { Vec::from_iter(implied) };
        if types.len() != names.len() {
            let message = format!("'{def}' has names for {} results, and types for {}", names.len(), types.len());
            return Err(syntax_error(loc, message).help(format!("types follow a colon: '%x = {def} .. : i32'")));
        }
        for (name, ty) in names.into_iter().zip(types) {
            let result = self.body.add_result(op, ty);
            self.define(name, result)?;
        }
        Ok(())
    }

    fn mentions(&self, text: &mut Parser<'a>) -> Result<Mentions<'a>> {
        let (mut all, word) = (Mentions::default(), text.cursor.peek_word());
        let has_sigil = text.cursor.peek().is_some_and(|first| "%^!-".contains(first) || first.is_ascii_digit());
        if has_sigil || (is_reserved(word) && word != "loc") {
            text.separated(|text| {
                let loc = text.cursor.loc();
                if !text.cursor.eat("^") {
                    return self.operand(text).map(|operand| all.operands.push(operand));
                }
                all.labels.push((loc, text.cursor.word("a label")?));
                if text.cursor.eat("(") {
                    all.operands.extend(text.list(")", |text| self.operand(text))?);
                }
                Ok(())
            })?;
        }
        Ok(all)
    }

    /// A name or a constant, perhaps with its type before it.
    fn operand(&self, text: &mut Parser<'a>) -> Result<(Loc, Operand<'a>)> {
        let stated = if text.sees_type() { Some(text.ty()?) } else { None };
        if !text.cursor.sees("%") {
            return Ok((text.cursor.loc(), Operand::Literal(text.cursor.literal("an operand")?, stated)));
        }
        let (loc, name) = value_name(text)?;
        match (self.values.get(&name), stated) {
            (Some(&value), Some(ty)) if ty != self.body.ty(value) => {
                Err(syntax_error(loc, format!("{name} is defined with another type")))
            }
            (Some(&value), _) => Ok((loc, Operand::Known(value))),
            (None, Some(ty)) => Ok((loc, Operand::Forward(name, ty))),
            (None, None) => {
                Err(self.undefined(loc, &name).help("if it is defined further down, put its type before it"))
            }
        }
    }

    fn operands(&mut self, text: &Parser, def: &OpDef, written: &[(Loc, Operand)]) -> Result<Values> {
        let mut values = Values::new();
        for (index, &(loc, ref operand)) in written.iter().enumerate() {
            let known = |other: usize| match (values.get(other), &written.get(other)?.1) {
                (Some(&value), _) | (_, &Operand::Known(value)) => Some(self.body.ty(value)),
                (_, &Operand::Forward(_, ty)) => Some(ty),
                _ => None,
            };
            let value = match *operand {
                Operand::Known(value) => value,
                Operand::Forward(_, ty) => self.body.undef(ty),
                Operand::Literal(literal, stated) => {
                    let ty = stated.or_else(|| assumed_type(def, index, literal, known));
                    let ty = ty.ok_or_else(|| syntax_error(loc, format!("'{literal}' needs its type before it")))?;
                    self.constant(ty, literal).ok_or_else(|| {
                        syntax_error(loc, format!("'{literal:.40}' is no value of type {}", type_name(text.cx, ty)))
                    })?
                }
            };
            values.push(value);
        }
        Ok(values)
    }

    fn constant(&mut self, ty: Type, literal: &str) -> Option<Value> {
        Some(if literal == "undef" {
            self.body.undef(ty)
        } else {
            self.body.constant(ty, parse_constant(ty, literal)?)
        })
    }

    /// Sets the successors, and notes what is yet to be defined.
    fn link(&mut self, op: Op, mentions: Mentions<'a>) {
        for (index, (loc, operand)) in mentions.operands.into_iter().enumerate() {
            if let Operand::Forward(name, _) = operand {
                self.forward_uses.entry(name).or_default().push((loc, Use { op, index }));
            }
        }
        let find_open = |(_, label): &(Loc, &str)| self.labels.get(label).copied().filter(|&block| self.is_open(block));
        match mentions.labels.iter().map(find_open).collect::<Option<Vec<_>>>() {
            Some(none) if none.is_empty() && is_jump(self.body.def(op)) => {
                self.body.set_successors(op, &[self.body.block_of(op)]);
            }
            Some(blocks) => self.body.set_successors(op, &blocks),
            None => self.forward_branches.push((op, mentions.labels)),
        }
    }
}

fn value_name(text: &mut Parser) -> Result<(Loc, ValueName)> {
    let (loc, cursor) = (text.cursor.loc(), &mut text.cursor);
    cursor.expect("%")?;
    if cursor.peek().is_some_and(|first| first.is_ascii_digit()) {
        return Ok((loc, ValueName { given: None, number: cursor.count("a number or a name")? }));
    }
    let given = Some(cursor.name("the name of a value")?);
    Ok((loc, ValueName { given, number: if cursor.eat("#") { cursor.count("a number")? } else { 1 } }))
}
