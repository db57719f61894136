//! Operands and use lists. Each operand slot is a node in the doubly linked list of its value's uses.

use super::{Body, Values};
use crate::ids::{Id, Slot};
use crate::{Op, Value};

/// One place where a value is an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The operation that takes it.
    pub op: Op,
    /// Which of its operands.
    pub index: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Link {
    op: Op,
    previous: Option<Slot>,
    next: Option<Slot>,
}

impl Body {
    /// Each use of a value, the newest first.
    pub fn uses(&self, value: Value) -> impl Iterator<Item = Use> {
        std::iter::successors(self.values[value].first_use, |&slot| self.links[slot].next).map(|slot| {
            let op = self.links[slot].op;
            Use { op, index: slot.index() - self.ops[op].first_operand as usize }
        })
    }

    /// Whether some operation takes it.
    #[inline]
    pub fn is_used(&self, value: Value) -> bool {
        self.values[value].first_use.is_some()
    }

    /// Whether it is exactly one operand of one operation.
    pub fn has_one_use(&self, value: Value) -> bool {
        self.values[value].first_use.is_some_and(|slot| self.links[slot].next.is_none())
    }

    /// Changes one operand.
    pub fn set_operand(&mut self, op: Op, index: usize, value: Value) {
        let slot = self.slots(op).nth(index).expect("the operation has such an operand");
        self.unlink_use(slot);
        self.link_use(slot, value);
    }

    /// Changes all operands, and their number too.
    pub fn set_operands(&mut self, op: Op, values: &[Value]) {
        self.slots(op).for_each(|slot| self.unlink_use(slot));
        if values.len() > self.ops[op].operand_count as usize {
            self.ops[op].first_operand = self.operands.len() as u32;
            self.operands.extend(values);
            for _ in values {
                self.links.push(Link { op, previous: None, next: None });
            }
        }
        self.ops[op].operand_count = values.len() as u32;
        self.slots(op).zip(values).for_each(|(slot, &value)| self.link_use(slot, value));
    }

    /// Adds operands at the end. That moves those it has, so add many at a time.
    pub fn append_operands(&mut self, op: Op, values: &[Value]) {
        let all: Values = self.operands(op).iter().chain(values).copied().collect();
        self.set_operands(op, &all);
    }

    /// Makes every operation that takes `old` take `new`.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        if old == new {
            return;
        }
        while let Some(slot) = self.values[old].first_use {
            self.unlink_use(slot);
            self.link_use(slot, new);
        }
    }

    fn slots(&self, op: Op) -> impl Iterator<Item = Slot> + use<> {
        let first = self.ops[op].first_operand as usize;
        (first..first + self.ops[op].operand_count as usize).map(Slot::from_index)
    }

    fn link_use(&mut self, slot: Slot, value: Value) {
        let next = self.values[value].first_use.replace(slot);
        self.operands[slot.index()] = value;
        (self.links[slot].previous, self.links[slot].next) = (None, next);
        if let Some(next) = next {
            self.links[next].previous = Some(slot);
        }
    }

    fn unlink_use(&mut self, slot: Slot) {
        let Link { previous, next, .. } = self.links[slot];
        match previous {
            Some(previous) => self.links[previous].next = next,
            None => self.values[self.operands[slot.index()]].first_use = next,
        }
        if let Some(next) = next {
            self.links[next].previous = previous;
        }
    }
}
