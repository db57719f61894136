//! Computes each value once. A table holds the expressions of the blocks around the current one, so all are visible.
//! A load is one more expression. Its key includes the *age* of its memory, which each write there increases.
//!
//! ```text
//! %a = arith.addi %x, %y        %a = arith.addi %x, %y
//! mem.store %p, %a         =>   mem.store %p, %a
//! %b = arith.addi %y, %x        use(%a, %a)
//! use(%b, mem.load %p)
//! ```

use crate::define::function_pass;
use aclspv_plugin::analyses::effects::{self, Memories};
use aclspv_plugin::dialects::{mem, scf};
use aclspv_plugin::{Attrs, Block, Body, Flow, Op, OpKind, PassDef, SideTable, Traits, Type, Value, Values, rewrite};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

pub const PASS: PassDef = function_pass(
    "gvn",
    "Reuses equal values, forwards stores to loads, and applies conditions inside the branches on them.",
    |pass, body, _| {
        let mut numbering = Numbering { changed_inside: effects::changed_inside(body), ..Numbering::default() };
        numbering.block(body, body.entry());
        pass.count("values reused", numbering.reused);
        Ok(())
    },
)
.needs_gone(&["cf"]);

#[derive(PartialEq, Eq, Hash)]
struct Expression {
    kind: OpKind,
    ty: Type,
    operands: Values,
    attrs: Attrs,
    memory_age: u32,
}

#[derive(Default)]
struct Numbering {
    /// The value of each expression so far. Leaving a block forgets those that it added.
    known: IndexMap<Expression, Value, FxBuildHasher>,
    /// The conditions whose values the branches around this place decide.
    conditions: IndexMap<Value, bool, FxBuildHasher>,
    changed_inside: SideTable<Op, Memories>,
    /// When each memory last changed.
    ages: [u32; Memories::COUNT],
    reused: usize,
}

impl Numbering {
    fn block(&mut self, body: &mut Body, block: Block) {
        let mut next = body.first(block);
        while let Some(op) = next {
            next = body.next(op);
            self.apply_conditions(body, op);
            if body.is_construct(op) {
                self.construct(body, op);
            } else if !rewrite::fold(body, op) {
                self.operation(body, op);
            }
        }
    }

    fn apply_conditions(&self, body: &mut Body, op: Op) {
        for index in 0..body.operands(op).len() {
            let operand = body.operand(op, index);
            if body.ty(operand) == Type::BOOL
                && let Some(&holds) = self.conditions.get(&operand)
            {
                let constant = body.constant(Type::BOOL, holds.into());
                body.set_operand(op, index, constant);
            }
        }
    }

    fn construct(&mut self, body: &mut Body, op: Op) {
        // A plug-in's construct may have effects of its own, before and after each of its regions.
        let own = Memories::changed_by(body, op);
        self.age(own);
        if body.flow(op) == Flow::Loop {
            self.age(self.changed_inside[op]);
        }
        let condition = scf::If::of(body, op).map(|it| it.condition).filter(|&it| body.as_constant(it).is_none());
        for arm in 0..body.regions(op).len() {
            let outside = (self.known.len(), self.conditions.len());
            self.conditions.extend(condition.map(|condition| (condition, arm == 0)));
            self.block(body, body.arm(op, arm));
            self.known.truncate(outside.0);
            self.conditions.truncate(outside.1);
        }
        self.age(own);
        // After a guard, the condition is that of the arm that came back.
        if let Some(condition) = condition {
            let comes_back = [0, 1].map(|arm| !body.predecessors(body.arm(op, arm)).is_empty());
            if comes_back[0] != comes_back[1] {
                self.conditions.insert(condition, comes_back[0]);
            }
        }
    }

    fn operation(&mut self, body: &mut Body, op: Op) {
        self.age(Memories::changed_by(body, op) | self.changed_inside[op]);
        let (expression, value) = match (body.kind(op), body.results(op)) {
            _ if mem::is_volatile(body, op) || !body.regions(op).is_empty() => return,
            (mem::LOAD, &[loaded]) => (self.contents(body, op), loaded),
            (mem::STORE, _) => {
                self.known.entry(self.contents(body, op)).or_insert(mem::Store::at(body, op).value);
                return;
            }
            (kind, &[result]) if body.is(op, Traits::PURE.or(Traits::REPEATABLE)) => {
                let mut operands = Values::from_slice(body.operands(op));
                if let Some(pair) = operands.get_mut(..2).filter(|_| body.is(op, Traits::COMMUTATIVE)) {
                    pair.sort_unstable();
                }
                let attrs = body.attrs(op).clone();
                (Expression { kind, ty: body.ty(result), operands, attrs, memory_age: 0 }, result)
            }
            _ => return,
        };
        let earlier = *self.known.entry(expression).or_insert(value);
        if earlier != value {
            body.replace(op, &[earlier]);
            self.reused += 1;
        }
    }

    /// What a load or store finds or leaves at its address.
    fn contents(&self, body: &Body, access: Op) -> Expression {
        let pointer = mem::accessed_pointer(body, access);
        let memory_age = Memories::behind(body, pointer).indices().map(|index| self.ages[index]).max().unwrap_or(0);
        let operands = Values::from_slice(&[pointer]);
        Expression { kind: mem::LOAD, ty: mem::access_type(body, access), operands, attrs: Attrs::NONE, memory_age }
    }

    /// Notes a write, after which earlier loads of these memories no longer match.
    fn age(&mut self, memories: Memories) {
        if memories == Memories::NONE {
            return;
        }
        let now = self.ages.iter().max().map_or(1, |latest| latest + 1);
        memories.indices().for_each(|index| self.ages[index] = now);
    }
}
