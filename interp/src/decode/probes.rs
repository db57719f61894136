//! Tells the checks what only the source knows, by instructions that change nothing.
//!
//! ```text
//! %row  = mem.offset %m, %i stride=16 within=int[3][4]
//! %cell = mem.offset %row, %j stride=4 within=int[4]       probe: is %j below 4?
//! mem.store %cell, 0                                       store
//! ```

use super::Decoder;
use crate::code::{Action, Probe, Slot, Slots};
use aclspv_dialects::cl::{self, CType};
use aclspv_dialects::{arith, func, keys, mem};
use aclspv_ir::{Op, PointerUse, Type, Value};

/// The name of a built-in function goes on with the types of its parameters.
fn is_group_copy(name: &str) -> bool {
    name.starts_with("async_work_group_copy_") || name.starts_with("async_work_group_strided_copy_")
}

impl<'m> Decoder<'_, 'm> {
    /// Comes before the code of `op`.
    pub(super) fn probe(&mut self, op: Op) {
        let (body, detail) = (self.body, self.request.detail);
        if !detail.is_checked || self.function.is_library {
            return;
        }
        let built_in = self.built_in_callee(op).unwrap_or_default();
        for (index, &operand) in body.operands(op).iter().enumerate().filter(|pair| body.ty(*pair.1).is_pointer()) {
            let verb = match body.pointer_use(op, index as _) {
                _ if index == 0 && built_in.starts_with("atom") => "atomically changes",
                PointerUse::Reads => "reads",
                PointerUse::Writes => "writes",
                PointerUse::Updates => "atomically changes",
                _ => continue,
            };
            self.probe_indices(operand, verb);
        }
        if is_group_copy(built_in) || built_in.starts_with("wait_group_events_") {
            let arguments = self.all_slots(body.operands(op));
            self.emit_probe(if is_group_copy(built_in) { Probe::Copy } else { Probe::Wait }, &arguments);
        }
        let may_overflow = match body.kind(op) {
            arith::ADDI | arith::SUBI | arith::MULI => body.attrs(op).has(keys::SIGNED),
            kind => matches!(kind, arith::DIVSI | arith::REMSI),
        };
        if may_overflow && detail.finds_overflow {
            let [left, right] = body.first_operands(op).map(|operand| self.slots(operand));
            for (&left, &right) in left.iter().zip(&right) {
                self.emit_probe(Probe::Overflow(body.kind(op), body.ty(body.result(op)).scalar()), &[left, right]);
            }
        }
    }

    /// Comes after it. The library's copies are done at once and need no events, but the checks must tell them apart.
    pub(super) fn probe_result(&mut self, op: Op) {
        let is_users = self.request.detail.is_checked && !self.function.is_library;
        if is_users && self.built_in_callee(op).is_some_and(is_group_copy) {
            let &[result] = self.body.results(op) else { return };
            let given = self.slots(result);
            self.values[result] = Slots::from_elem(self.produce(Action::Event, &given, false), 1);
        }
    }

    fn emit_probe(&mut self, probe: Probe, inputs: &[Slot]) {
        self.emit(Action::Probe(Box::new(probe)), inputs, &[]);
    }

    /// The name of the library's function that `op` calls.
    fn built_in_callee(&self, op: Op) -> Option<&'m str> {
        let callee = self.request.module.items.get(func::callee(self.body, op)?)?;
        callee.attrs.has(keys::LIBRARY).then_some(&*callee.name)
    }

    /// Probes each array that the source indexes on its way to `accessed`, back to the first mere pointer.
    fn probe_indices(&mut self, accessed: Value, verb: &'static str) {
        let (body, mut inner) = (self.body, accessed);
        while let Some(op) = body.defined_by(inner, mem::OFFSET) {
            let mem::Offset { pointer, index, .. } = mem::Offset::at(body, op);
            inner = pointer;
            let (array, length) = match self.within(op) {
                Some((array, CType::Array { length: Some(length), .. })) => (array, length),
                None if body.attrs(op).has(keys::TYPE) => return,
                _ => continue,
            };
            let is_known_inside = body.as_signed(index).is_some_and(|index| (index as u64) < length);
            if !is_known_inside && self.has_own_bounds(pointer, length) {
                let mut inputs = self.slots(pointer);
                inputs.extend([self.slots(index)[0], self.slots(accessed)[1]]);
                self.emit_probe(Probe::Index { array, length, index: body.ty(index), verb }, &inputs);
            }
        }
    }

    /// The struct, union or array that an offset leads into.
    fn within(&self, offset: Op) -> Option<(Type, CType)> {
        let (cx, ty) = (self.request.cx, self.body.attrs(offset).ty(keys::WITHIN)?);
        Some((ty, CType::of(cx, cl::underlying(cx, ty))?))
    }

    /// A whole variable has its object's bounds. Two idioms leave an array on purpose: `m[0][i]` walks a matrix as one
    /// row, and a last member `data[1]` stands for all that follows its struct.
    fn has_own_bounds(&self, array: Value, length: u64) -> bool {
        let body = self.body;
        let Some(op) = body.defined_by(array, mem::OFFSET) else {
            return [mem::ALLOCA, mem::ADDRESS].iter().all(|&kind| body.defined_by(array, kind).is_none());
        };
        match self.within(op) {
            Some((_, CType::Aggregate(aggregate))) => {
                let next = body.attrs(op).int(keys::INDEX).and_then(|index| aggregate.member(index as usize + 1));
                length > 1 || next.is_some() && !aggregate.is_union
            }
            _ => body.as_constant(mem::Offset::at(body, op).index) != Some(0),
        }
    }
}
