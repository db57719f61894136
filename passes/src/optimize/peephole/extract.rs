//! Takes what the e-graph found back into the IR, one operation at a time and in place.
//! An operation is replaced only if the new form is cheaper than all that dies with it. A value that the function
//! computes anyway counts as free, so a shared one is not paid for twice. Each cost is weighed by the rate of its value,
//! and `licm` moves out the parts that were priced as leaving their loop.

use super::graph::{self, Classes, Graph, Head, Node};
use super::rate::{Rate, Rates};
use super::scan::is_transparent;
use super::search::Expressions;
use aclspv_plugin::analyses::cost;
use aclspv_plugin::{Attrs, Block, Body, Builder, Context, Op, Traits, Value, Values};
use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// How many levels of operands may be replaced along with an operation.
const MAX_DEPTH: u32 = 4;

struct Extraction<'a> {
    cx: &'a mut Context,
    body: &'a mut Body,
    graph: &'a Graph,
    classes: Classes,
    rates: &'a Rates,
    /// That of the block of the operation at hand.
    floor: Rate,
    /// A value of each class that is visible at this point, unless it has been erased since.
    visible: FxHashMap<Id, Value>,
    /// The same classes in order, so that leaving a block can forget its own.
    offered: Vec<Id>,
    /// The results that would lose their last use with the operation at hand.
    dying: Values,
    replaced: usize,
}

/// Returns how many operations it replaced.
pub fn cheapest(cx: &mut Context, body: &mut Body, graph: &Graph, classes: Classes, rates: &Rates) -> usize {
    let (floor, visible, offered, dying) = Default::default();
    let mut extraction = Extraction { cx, body, graph, classes, rates, floor, visible, offered, dying, replaced: 0 };
    extraction.block(extraction.body.entry());
    extraction.replaced
}

impl Extraction<'_> {
    fn block(&mut self, block: Block) {
        let outside = self.offered.len();
        (0..self.body.arguments(block).len()).for_each(|index| self.offer(self.body.arguments(block)[index]));
        let mut next = self.body.first(block);
        while let Some(op) = next {
            next = self.body.next(op);
            if !self.body.regions(op).is_empty() {
                self.body.inner_blocks(op).collect::<Vec<_>>().into_iter().for_each(|inner| self.block(inner));
            }
            if self.improve(op).is_none() {
                (0..self.body.results(op).len()).for_each(|index| self.offer(self.body.results(op)[index]));
            }
        }
        self.offered.drain(outside..).for_each(|class| _ = self.visible.remove(&class));
    }

    fn class_of(&self, value: Value) -> Option<Id> {
        self.classes[value].map(|class| self.graph.find(class))
    }

    fn visible(&self, class: Id) -> Option<Value> {
        self.visible.get(&class).copied().filter(|&value| self.body.defining_block(value).is_some())
    }

    fn offer(&mut self, value: Value) {
        if let Some(class) = self.class_of(value).filter(|&class| self.visible(class).is_none()) {
            self.visible.insert(class, value);
            self.offered.push(class);
        }
    }

    /// The class of an operation that was left out of the e-graph, if some rule has built the same.
    fn look_up(&self, op: Op) -> Option<Id> {
        let (body, node) = (&*self.body, |head, ty, children| self.graph.lookup(Node { head, ty, children }));
        let class_of = |&value: &Value| {
            let constant = || node(Head::Constant(body.as_constant(value)?), body.ty(value), SmallVec::new());
            self.classes[value].or_else(constant)
        };
        let operands: SmallVec<[Id; 4]> = body.operands(op).iter().map(class_of).collect::<Option<_>>()?;
        let children = is_transparent(body, op).then(|| graph::in_order(self.graph, body.def(op), &operands))?;
        node(Head::Apply(body.kind(op)), body.ty(body.result(op)), children)
    }

    /// `None` if it stays.
    fn improve(&mut self, op: Op) -> Option<()> {
        let result = *self.body.results(op).first().filter(|_| self.body.is(op, Traits::PURE))?;
        if self.classes[result].is_none() {
            self.classes[result] = Some(self.look_up(op)?);
        }
        let class = self.class_of(result).filter(|_| is_transparent(self.body, op))?;
        self.floor = self.rates.floor(self.body.block_of(op));
        self.dying.clear();
        let saving = self.mark_dying(op, class, MAX_DEPTH - 1);
        let has_choices = |&value: &Value| self.class_of(value).is_some_and(|class| self.graph[class].len() > 1);
        if !self.is_at_hand(class) && !self.dying.iter().any(has_choices) {
            return None;
        }
        let value = self.build(op, class, saving, MAX_DEPTH)?;
        self.body.inherit_name(value, result);
        self.body.replace_uses(result, value);
        self.erase_with_operands(op);
        self.offer(value);
        self.replaced += 1;
        Some(())
    }

    fn erase_with_operands(&mut self, op: Op) {
        let mut pending = SmallVec::<[Op; 8]>::from_elem(op, 1);
        while let Some(op) = pending.pop() {
            let body = &mut *self.body;
            if !body.is_erased(op) && is_transparent(body, op) && !body.is_used(body.result(op)) {
                pending.extend(body.operands(op).iter().filter_map(|&operand| body.defining_op(operand)));
                body.erase(op);
            }
        }
    }

    fn weight(&self, class: Id) -> u64 {
        self.graph.rate(class).with(self.floor).weight()
    }

    /// Returns the cost of `op` and of the operands that only it needs. One that `licm` could not put back is left out.
    fn mark_dying(&mut self, op: Op, class: Id, depth: u32) -> u64 {
        self.dying.push(self.body.result(op));
        let mut saving = u64::from(cost::of_op(self.body, op)) * self.weight(class);
        for operand in Values::from(self.body.operands(op)) {
            if depth > 0
                && self.body.has_one_use(operand)
                && let Some(source) = self.body.defining_op(operand)
                && self.rates.floor(self.body.block_of(source)) == self.floor
                && let Some(class) = self.class_of(operand).filter(|&class| self.graph.forms(class).next().is_some())
                && is_transparent(self.body, source)
            {
                saving += self.mark_dying(source, class, depth - 1);
            }
        }
        saving
    }

    fn is_at_hand(&self, class: Id) -> bool {
        self.graph.constant(class).is_some() || self.visible(class).is_some_and(|value| !self.dying.contains(&value))
    }

    /// The cheapest way to a value of `class`, if it is under `budget`. No node means that it is at hand.
    fn price(&self, class: Id, mut budget: u64, depth: u32) -> Option<(u64, Option<&Node>)> {
        if self.is_at_hand(class) {
            return Some((0, None));
        }
        let mut best = None;
        for node in self.graph[class].iter().filter(|_| depth > 0) {
            let Head::Apply(kind) = node.head else { continue };
            let types = node.children.iter().map(|&child| self.graph.facts(child).ty).chain([node.ty]);
            let own = cost::of(kind, types.max_by_key(|ty| ty.bits()).unwrap_or(node.ty));
            let add_child =
                |sum: u64, &child: &Id| Some(sum + self.price(child, budget.checked_sub(sum)?, depth - 1)?.0);
            let total = node.children.iter().try_fold(u64::from(own) * self.weight(class), add_child);
            if let Some(total) = total.filter(|&total| total < budget) {
                (budget, best) = (total, Some((total, Some(node))));
            }
        }
        best
    }

    fn build(&mut self, before: Op, class: Id, budget: u64, depth: u32) -> Option<Value> {
        let Some(Node { head: Head::Apply(kind), children, ty }) = self.price(class, budget, depth)?.1.cloned() else {
            return self.graph.constant(class).map(|(ty, bits)| self.body.constant(ty, bits)).or(self.visible(class));
        };
        let operands =
            children.iter().map(|&child| self.build(before, child, budget, depth - 1)).collect::<Option<Values>>()?;
        let is_same = |op: Op| self.body.operands(op) == &operands[..];
        if let Some(kept) = self.visible(class).filter(|&old| self.body.defined_by(old, kind).is_some_and(is_same)) {
            return Some(kept);
        }
        let value = Builder::before(self.cx, self.body, before).value(kind, &operands, ty, Attrs::NONE);
        self.classes[value].get_or_insert(class);
        self.offer(value);
        Some(value)
    }
}
