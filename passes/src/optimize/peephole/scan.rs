//! Chooses the operations that go into the e-graph: those around the places where a rule applies already.
//! Where there is no such place, no e-graph is built.

use super::parse;
use super::rate::{Rate, Rates};
use super::search::{Expressions, Search};
use aclspv_plugin::analyses::bits::{Facts, KnownBits};
use aclspv_plugin::dialects::arith;
use aclspv_plugin::{Body, Op, OpKind, SideTable, Type, Value};
use std::cell::{Cell, RefCell};

/// A function, with what is known of its values.
pub struct Code<'a> {
    pub body: &'a Body,
    /// In the order of the text, those that rules can see into.
    pub ops: Vec<Op>,
    pub rates: Rates,
    sources: SideTable<Value, Option<Op>>,
    known: RefCell<KnownBits>,
    /// That of the place which is being searched.
    floor: Cell<Rate>,
}

/// Whether rules can see into it.
pub fn is_transparent(body: &Body, op: Op) -> bool {
    let is_scalar = |&value: &Value| body.ty(value).bits() > 0 && !body.ty(value).is_vector() && !body.is_undef(value);
    parse::is_rewritable(body.def(op)) && body.attrs(op).is_empty() && body.operands(op).iter().all(is_scalar)
}

impl<'a> Code<'a> {
    pub fn new(body: &'a Body) -> Code<'a> {
        let (mut ops, mut sources) = (body.walk(), SideTable::default());
        let rates = Rates::new(body, &ops);
        ops.retain(|&op| is_transparent(body, op));
        ops.iter().for_each(|&op| sources[body.result(op)] = Some(op));
        Code { body, ops, rates, sources, known: Default::default(), floor: Default::default() }
    }

    /// The operations where something can be gained.
    pub fn openings(&self, search: &Search) -> Vec<Op> {
        let openings = self.ops.iter().copied().filter(|&op| self.is_opening(search, op)).collect();
        self.floor.take();
        openings
    }

    fn is_opening(&self, search: &Search, op: Op) -> bool {
        let body = self.body;
        let (kind, result, mut has_match) = (body.kind(op), body.result(op), false);
        self.floor.set(self.rates.floor(body.block_of(op)));
        search.at(self, (kind, body.operands(op)), body.ty(result), |_| has_match = true);
        // These are the commonest, and have no known result unless an operand has.
        let may_be_known = !matches!(kind, arith::ADDI | arith::SUBI | arith::XORI | arith::BITCAST | arith::MULI);
        has_match || may_be_known && body.ty(result).is_int() && self.facts(result).constant.is_some()
    }

    /// The operations that so many iterations can bring into a match, if they start at `openings`.
    pub fn around(&self, openings: &[Op], iterations: u32) -> Vec<Op> {
        let reach = iterations.min(u32::from(u8::MAX) - 1) as u8;
        let mut cone = Cone { code: self, below: SideTable::default(), above: SideTable::default() };
        for &op in openings {
            cone.add_operands(op, reach + 1);
            cone.add_users(op, reach);
        }
        self.ops.iter().copied().filter(|&op| cone.below[op] > 0).collect()
    }
}

/// For each operation, how many levels are taken in from it downwards, itself included, and from it upwards.
struct Cone<'a> {
    code: &'a Code<'a>,
    below: SideTable<Op, u8>,
    above: SideTable<Op, u8>,
}

impl Cone<'_> {
    fn add_operands(&mut self, op: Op, levels: u8) {
        if levels > self.below[op] {
            self.below[op] = levels;
            let code = self.code;
            let sources = code.body.operands(op).iter().filter_map(|&operand| code.sources[operand]);
            sources.for_each(|source| self.add_operands(source, levels - 1));
        }
    }

    fn add_users(&mut self, op: Op, levels: u8) {
        if levels > self.above[op] {
            self.above[op] = levels;
            let Code { body, sources, .. } = self.code;
            for user in body.uses(body.result(op)).filter_map(|used| sources[*body.results(used.op).first()?]) {
                self.add_operands(user, 2);
                self.add_users(user, levels - 1);
            }
        }
    }
}

impl Expressions for Code<'_> {
    type Item = Value;

    fn forms(&self, value: Value) -> impl Iterator<Item = (OpKind, &[Value])> {
        self.sources[value].map(|op| (self.body.kind(op), self.body.operands(op))).into_iter()
    }

    fn constant(&self, value: Value) -> Option<(Type, u64)> {
        self.body.as_constant(value).map(|bits| (self.body.ty(value), bits))
    }

    fn facts(&self, value: Value) -> Facts {
        self.known.borrow_mut().of(self.body, value)
    }

    fn rate(&self, value: Value) -> Rate {
        self.rates.of(value).with(self.floor.get())
    }
}
