//! Takes what the e-graph found back into the IR, one operation at a time and in place.
//! An operation is replaced only if the new form is cheaper than all that dies with it. A value that the function
//! computes anyway counts as free, so a shared one is not paid for twice.

use super::graph::{Graph, Head, Node};
use aclspv_plugin::analyses::cost;
use aclspv_plugin::{Attrs, Block, Body, Builder, Context, Op, SideTable, Value, Values};
use egg::Id;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// How many levels of operands may be replaced along with an operation.
const MAX_DEPTH: u32 = 4;

pub struct Extraction<'a> {
    pub cx: &'a mut Context,
    pub body: &'a mut Body,
    pub graph: &'a Graph,
    pub classes: &'a SideTable<Value, Option<Id>>,
    /// A value of each class that is visible at this point. Leaving a block truncates it.
    pub visible: IndexMap<Id, Value, FxBuildHasher>,
    /// The results that would lose their last use with the operation at hand.
    pub dying: Values,
    pub replaced: usize,
}

impl Extraction<'_> {
    pub fn block(&mut self, block: Block) {
        let outside = self.visible.len();
        Values::from(self.body.arguments(block)).into_iter().for_each(|argument| self.offer(argument));
        let mut next = self.body.first(block);
        while let Some(op) = next {
            next = self.body.next(op);
            for inner in self.body.inner_blocks(op).collect::<Vec<_>>() {
                self.block(inner);
            }
            if !(super::is_transparent(self.body, op) && self.improve(op)) {
                Values::from(self.body.results(op)).into_iter().for_each(|result| self.offer(result));
            }
        }
        self.visible.truncate(outside);
    }

    fn class_of(&self, value: Value) -> Option<Id> {
        self.classes[value].map(|class| self.graph.find(class))
    }

    fn offer(&mut self, value: Value) {
        if let Some(class) = self.class_of(value) {
            self.visible.entry(class).or_insert(value);
        }
    }

    fn improve(&mut self, op: Op) -> bool {
        let Some(class) = self.class_of(self.body.result(op)) else { return false };
        self.dying.clear();
        let saving = self.mark_dying(op, MAX_DEPTH - 1);
        let has_choices = |&value: &Value| self.class_of(value).is_some_and(|class| self.graph[class].len() > 1);
        let is_promising = self.is_at_hand(class) || self.dying.iter().any(has_choices);
        if !is_promising || self.price(class, saving, MAX_DEPTH).is_none() {
            return false;
        }
        let Some(value) = self.build(op, class, saving, MAX_DEPTH) else { return false };
        self.body.inherit_name(value, self.body.result(op));
        self.body.replace(op, &[value]);
        self.replaced += 1;
        true
    }

    /// Returns the cost of `op` and of the operands that only it needs.
    fn mark_dying(&mut self, op: Op, depth: u32) -> u32 {
        self.dying.push(self.body.result(op));
        let mut saving = cost::of_op(self.body, op);
        for operand in Values::from(self.body.operands(op)) {
            let source = self.body.defining_op(operand).filter(|&source| {
                depth > 0
                    && self.body.has_one_use(operand)
                    && self.body.block_of(source) == self.body.block_of(op)
                    && super::is_transparent(self.body, source)
            });
            saving += source.map_or(0, |source| self.mark_dying(source, depth - 1));
        }
        saving
    }

    fn is_at_hand(&self, class: Id) -> bool {
        self.graph[class].data.constant.is_some()
            || self.visible.get(&class).is_some_and(|value| !self.dying.contains(value))
    }

    /// The cheapest way to a value of `class`, if it is under `budget`. No node means that it is at hand.
    fn price(&self, class: Id, mut budget: u32, depth: u32) -> Option<(u32, Option<&Node>)> {
        if self.is_at_hand(class) {
            return Some((0, None));
        }
        let mut best = None;
        for node in self.graph[class].iter().filter(|_| depth > 0) {
            let Head::Apply(kind) = node.head else { continue };
            let types = node.children.iter().map(|&child| self.graph[child].data.ty).chain([node.ty]);
            let own = cost::of(kind, types.max_by_key(|ty| ty.bits()).unwrap_or(node.ty));
            let add_child =
                |sum: u32, &child: &Id| Some(sum + self.price(child, budget.checked_sub(sum)?, depth - 1)?.0);
            if let Some(total) = node.children.iter().try_fold(own, add_child).filter(|&total| total < budget) {
                (budget, best) = (total, Some((total, Some(node))));
            }
        }
        best
    }

    fn build(&mut self, before: Op, class: Id, budget: u32, depth: u32) -> Option<Value> {
        let facts = self.graph[class].data;
        let Some(Node { head: Head::Apply(kind), children, ty }) = self.price(class, budget, depth)?.1.cloned() else {
            return facts.constant.map(|bits| self.body.constant(facts.ty, bits)).or(self.visible.get(&class).copied());
        };
        let operands =
            children.iter().map(|&child| self.build(before, child, budget, depth - 1)).collect::<Option<Values>>()?;
        let is_same = |op: Op| self.body.operands(op) == &operands[..];
        if let Some(&kept) =
            self.visible.get(&class).filter(|&&old| self.body.defined_by(old, kind).is_some_and(is_same))
        {
            return Some(kept);
        }
        let value = Builder::before(self.cx, self.body, before).value(kind, &operands, ty, Attrs::NONE);
        self.visible.entry(class).or_insert(value);
        Some(value)
    }
}
