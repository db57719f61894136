//! What each operation means, in loops and shuffles. The interpreter runs this, and so does a device that has
//! no matrix units.
//!
//! ```text
//! matrix.fill %m, %x    =>    for slot in 0..length { mem.store %x, %m + slot }
//! ```
//!
//! The elements are numbered row by row, but those of a left factor column by column. So what one step of a product
//! needs of either factor is a run of numbers. Element `n` is in slot `n / size` of lane `n % size`, for a sub-group
//! of `size` lanes. Slots past the last element start again with the first.

use super::{Assignment, Combine, Fill, Load, Matrix, MultiplyAdd, Role, Store};
use crate::{arith, gpu, keys, mem, scf};
use aclspv_ir::{Attrs, Builder, Op, Type, Value, Values};

/// Builds what stands for one of [`ON_FRAGMENTS`](super::ON_FRAGMENTS), and gives the values for its results.
/// With `states_alignment`, the access to the start of each row says what a device would need of its address.
pub fn emulate(b: &mut Builder, op: Op, states_alignment: bool) -> Values {
    let (own, attrs, fragments) = (Matrix::of(b.body, op), b.body.attrs(op).clone(), super::fragments(b.body, op));
    let group = SubGroup { size: b.apply(gpu::SUBGROUP_SIZE, &[]), lane: b.apply(gpu::SUBGROUP_LOCAL_ID, &[]) };
    let length = group.length(b, own);
    if b.body.kind(op) == super::LENGTH {
        return Values::from_elem(length, 1);
    }
    let slots = [word(b, 0), length];
    scf::for_range(b, slots, &[], |b, slot, _| {
        let (target, element) = match b.body.kind(op) {
            super::FILL => {
                let Fill { target, scalar } = Fill::at(b.body, op);
                (target, scalar)
            }
            super::COPY => {
                let (Assignment { target, source }, from) = (Assignment::at(b.body, op), fragments[1].matrix);
                let element = read(b, source, from, slot);
                (target, converted(b, element, from, own.element))
            }
            super::COMBINE => {
                let Combine { target, left, right } = Combine::at(b.body, op);
                let operands = [left, right].map(|operand| read(b, operand, own, slot));
                let operation = own.operation(attrs.str(keys::OPERATION).unwrap_or_default());
                (target, b.apply(operation.expect("the verifier knows the name"), &operands))
            }
            super::LOAD => {
                let Load { pointer, stride, target } = Load::at(b.body, op);
                let place = Stored { pointer, stride, attrs: &attrs, states_alignment };
                let number = group.number(b, own, slot);
                let load = |b: &mut Builder, at, align| Values::from_elem(mem::load(b, at, own.scalar(), align), 1);
                (target, place.access(b, own, number, load)[0])
            }
            super::STORE => {
                let Store { pointer, stride, source } = Store::at(b.body, op);
                group.store(b, Stored { pointer, stride, attrs: &attrs, states_alignment }, source, own, slot);
                return Values::new();
            }
            _ => {
                let types = [fragments[1].matrix, fragments[2].matrix, own];
                let operands = MultiplyAdd::at(b.body, op);
                (operands.target, group.multiply_add(b, operands, types, slot, attrs.has(keys::SATURATES)))
            }
        };
        let place = slot_of(b, target, own, slot);
        mem::store(b, place, element, own.element.size());
        Values::new()
    })
}

#[derive(Clone, Copy)]
struct SubGroup {
    size: Value,
    lane: Value,
}

impl SubGroup {
    fn length(self, b: &mut Builder, matrix: Matrix) -> Value {
        let rounded_up = b.apply_with(arith::ADDI, self.size, (matrix.rows * matrix.columns - 1).into());
        b.apply(arith::DIVUI, &[rounded_up, self.size])
    }

    /// It may be past the last element.
    fn position(self, b: &mut Builder, slot: Value) -> Value {
        let first = b.apply(arith::MULI, &[slot, self.size]);
        b.apply(arith::ADDI, &[first, self.lane])
    }

    /// The number of the element that this lane has in `slot`.
    fn number(self, b: &mut Builder, matrix: Matrix, slot: Value) -> Value {
        let position = self.position(b, slot);
        b.apply_with(arith::REMUI, position, (matrix.rows * matrix.columns).into())
    }

    fn store(self, b: &mut Builder, place: Stored, source: Value, matrix: Matrix, slot: Value) {
        let number = self.position(b, slot);
        let is_own = b.apply_with(arith::ULT, number, (matrix.rows * matrix.columns).into());
        let write = |b: &mut Builder| {
            let element = read(b, source, matrix, slot);
            place.access(b, matrix, number, |b, at, align| {
                mem::store(b, at, element, align);
                Values::new()
            })
        };
        scf::if_else(b, is_own, write, |_| Values::new());
    }

    /// The element of the result in `slot`. Halves are summed as floats, and rounded once.
    fn multiply_add(
        self,
        b: &mut Builder,
        operands: MultiplyAdd,
        [left, right, sum]: [Matrix; 3],
        slot: Value,
        saturates: bool,
    ) -> Value {
        let wide = Matrix { element: if sum.element == Type::F16 { Type::F32 } else { sum.element }, ..sum };
        let [add, multiply] = ["add", "mul"].map(|name| wide.operation(name).expect("both are operations"));
        let number = self.number(b, sum, slot);
        let (row, column) = row_and_column(b, sum, number);
        let addend = read(b, operands.addend, sum, slot);
        let addend = converted(b, addend, sum, wide.element);

        let saturates = saturates && sum.element.is_int();
        let steps = [word(b, 0), word(b, left.columns)];
        let start = if saturates { b.constant(wide.scalar(), 0) } else { addend };
        let total = scf::for_range(b, steps, &[start], |b, step, total| {
            let factors = [(operands.left, left, left.rows, row), (operands.right, right, right.columns, column)];
            let factors = factors.map(|(fragment, matrix, run, index)| {
                let first = b.apply_with(arith::MULI, step, run.into());
                let element = self.fetch(b, fragment, matrix, first, run, index);
                converted(b, element, matrix, wide.element)
            });
            let product = b.apply(multiply, &factors);
            Values::from_elem(b.apply(add, &[total[0], product]), 1)
        })[0];
        if saturates {
            saturating_sum(b, total, addend, sum.is_signed())
        } else {
            converted(b, total, wide, sum.element)
        }
    }

    /// Element `first + index`, where all lanes want one of the `run` elements from `first`.
    /// A shuffle moves one slot for all, so each slot that the run touches has its turn.
    fn fetch(self, b: &mut Builder, fragment: Value, matrix: Matrix, first: Value, run: u32, index: Value) -> Value {
        let (wanted, last) =
            (b.apply(arith::ADDI, &[first, index]), b.apply_with(arith::ADDI, first, (run - 1).into()));
        let [first_slot, wanted_slot, last_slot] =
            [first, wanted, last].map(|n| b.apply(arith::DIVUI, &[n, self.size]));
        let (holder, end) = (b.apply(arith::REMUI, &[wanted, self.size]), b.apply_with(arith::ADDI, last_slot, 1));
        let nothing = b.constant(matrix.scalar(), 0);
        scf::for_range(b, [first_slot, end], &[nothing], |b, slot, found| {
            let own = read(b, fragment, matrix, slot);
            let choices =
                [b.apply(arith::EQ, &[slot, wanted_slot]), b.apply(gpu::SUBGROUP_SHUFFLE, &[own, holder]), found[0]];
            Values::from_elem(b.apply(arith::SELECT, &choices), 1)
        })[0]
    }
}

/// Where a load or a store finds the whole matrix.
#[derive(Clone, Copy)]
struct Stored<'a> {
    pointer: Value,
    stride: Value,
    attrs: &'a Attrs,
    states_alignment: bool,
}

impl Stored<'_> {
    /// Calls `access` with the address of the element that has this number, and with its alignment.
    fn access(
        self,
        b: &mut Builder,
        matrix: Matrix,
        number: Value,
        access: impl Fn(&mut Builder, Value, u32) -> Values,
    ) -> Values {
        let ((row, column), size) = (row_and_column(b, matrix, number), matrix.element.size());
        let (line, within) = if self.attrs.has(keys::COLUMN_MAJOR) { (column, row) } else { (row, column) };
        let bytes = b.apply(arith::MULI, &[line, self.stride]);
        let start = mem::offset(b, self.pointer, bytes, 1);
        let place = mem::offset(b, start, within, size.into());
        if !self.states_alignment {
            return access(b, place, size);
        }
        let (is_first, align) = (b.apply_with(arith::EQ, within, 0), self.attrs.int(keys::ALIGN).unwrap_or(1) as u32);
        scf::if_else(b, is_first, |b| access(b, place, align), |b| access(b, place, size))
    }
}

fn word(b: &mut Builder, number: u32) -> Value {
    b.constant(Type::I32, number.into())
}

fn row_and_column(b: &mut Builder, matrix: Matrix, number: Value) -> (Value, Value) {
    let run = if matrix.role == Role::A { matrix.rows } else { matrix.columns };
    let [line, within] = [arith::DIVUI, arith::REMUI].map(|kind| b.apply_with(kind, number, run.into()));
    if matrix.role == Role::A { (within, line) } else { (line, within) }
}

fn slot_of(b: &mut Builder, fragment: Value, matrix: Matrix, slot: Value) -> Value {
    mem::offset(b, fragment, slot, matrix.element.size().into())
}

fn read(b: &mut Builder, fragment: Value, matrix: Matrix, slot: Value) -> Value {
    let place = slot_of(b, fragment, matrix, slot);
    mem::load(b, place, matrix.scalar(), matrix.element.size())
}

fn converted(b: &mut Builder, element: Value, from: Matrix, to: Type) -> Value {
    from.conversion(to).map_or(element, |kind| b.convert(kind, element, to.signless()))
}

fn saturating_sum(b: &mut Builder, left: Value, right: Value, is_signed: bool) -> Value {
    let (sum, ty) = (b.apply(arith::ADDI, &[left, right]), b.ty(left));
    let (overflows, limit) = if is_signed {
        let changed = [left, right].map(|operand| b.apply(arith::XORI, &[sum, operand]));
        let (both_changed, sign) =
            (b.apply(arith::ANDI, &changed), b.apply_with(arith::SHRSI, right, (ty.bits() - 1).into()));
        (b.apply_with(arith::SLT, both_changed, 0), b.apply_with(arith::XORI, sign, ty.mask() >> 1))
    } else {
        (b.apply(arith::ULT, &[sum, left]), b.constant(ty, ty.mask()))
    };
    b.apply(arith::SELECT, &[overflows, limit, sum])
}
