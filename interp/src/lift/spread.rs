//! How a cooperative matrix is spread over the invocations of a sub-group or of a work-group, and how they see each
//! other's elements.
//!
//! The elements are numbered as `matrix::emulate` numbers them: row by row, but a left factor column by column. With
//! `s` sharers, element `n` is in slot `n / s` of invocation `n % s`.

use super::budget::Work;
use super::function::Function;
use super::term::{Term, Terms};
use crate::bind::checked_size;
use crate::decode::unimplemented;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::matrix::{Matrix, Role};
use aclspv_dialects::{gpu, keys, mem};
use aclspv_ir::{Attrs, Item, Name, Space, Type, Values};

#[derive(Clone, Copy)]
pub struct Spread {
    /// It may be larger than the `matrix` dialect allows.
    pub matrix: Matrix,
    /// A work-group holds it, and not a sub-group.
    pub is_of_group: bool,
    /// How many invocations hold it.
    pub sharers: u32,
}

/// One of the invocation's own elements.
#[derive(Clone, Copy)]
pub struct Element<'t> {
    pub slot: Term<'t>,
    pub row: Term<'t>,
    pub column: Term<'t>,
}

/// In these methods, `near` is any term. It only lends its builder.
impl Spread {
    pub fn rows(self) -> i64 {
        self.matrix.rows.into()
    }

    pub fn columns(self) -> i64 {
        self.matrix.columns.into()
    }

    /// How many slots each invocation has. In some invocations, the last may hold no element.
    pub fn length(self) -> usize {
        (self.matrix.rows * self.matrix.columns).div_ceil(self.sharers) as usize
    }

    pub fn with_element(self, element: Type) -> Spread {
        Spread { matrix: Matrix { element, ..self.matrix }, ..self }
    }

    /// Builds a loop over the invocation's own elements.
    pub fn for_each<'t>(self, near: Term<'t>, visit: impl FnOnce(Element<'t>)) {
        let invocation = near.query(if self.is_of_group { gpu::LOCAL_INDEX } else { gpu::SUBGROUP_LOCAL_ID });
        near.word(self.length() as i64).times(&[], |slot, _| {
            let number = slot * i64::from(self.sharers) + invocation;
            let (row, column) = match self.matrix.role {
                Role::A => (number % self.rows(), number / self.rows()),
                _ => (number / self.columns(), number % self.columns()),
            };
            number.less(self.rows() * self.columns()).only_then(|| visit(Element { slot, row, column }));
            Vec::new()
        });
    }

    /// The invocation's part of a matrix, given a formula for one element.
    pub fn tabulate<'t>(self, near: Term<'t>, element: impl FnOnce(Element<'t>) -> Term<'t>) -> Terms<'t> {
        let zero = near.then(|b| b.constant(self.matrix.scalar(), 0));
        let own = Array::holding(&vec![zero; self.length()]);
        self.for_each(near, |at| own.set(at.slot, element(at)));
        (0..self.length()).map(|slot| own.get(near.word(slot as i64))).collect()
    }

    /// Gathers the `own` elements of all sharers in `room`, which [`Function::room_for`] has given.
    pub fn gather<'t>(self, room: Term<'t>, own: &[Term<'t>]) -> Gathered<'t> {
        let own = Array::holding(own);
        let gathered = Gathered { elements: Array { start: room, ty: own.ty }, columns: self.columns() };
        // Others may still be reading the matrix that was gathered there before.
        self.wait_for_sharers(room);
        self.for_each(room, |at| gathered.set(at.row, at.column, own.get(at.slot)));
        self.wait_for_sharers(room);
        gathered
    }

    pub fn wait_for_sharers(self, near: Term) {
        let kind = if self.is_of_group { gpu::BARRIER } else { gpu::SUBGROUP_BARRIER };
        let flags = near.word(gpu::FENCE_LOCAL as i64);
        near.build(|b| b.create(kind, &[flags.value], &[], Attrs::NONE));
    }
}

/// Scalars side by side in memory, where an index that is no constant can reach them.
#[derive(Clone, Copy)]
pub struct Array<'t> {
    pub start: Term<'t>,
    pub ty: Type,
}

impl<'t> Array<'t> {
    /// A private one.
    pub fn holding(scalars: &[Term<'t>]) -> Array<'t> {
        let (ty, length) = (scalars[0].ty, scalars.len() as u64);
        let array = Array { start: scalars[0].then(|b| mem::alloca(b, length * u64::from(ty.size()), ty.size())), ty };
        for (index, &scalar) in (0..).zip(scalars) {
            array.set(scalar.word(index), scalar);
        }
        array
    }

    pub fn get(self, index: Term<'t>) -> Term<'t> {
        let place = self.start.offset(index, self.ty.size().into());
        place.then(|b| mem::load(b, place.value, self.ty, 1))
    }

    pub fn set(self, index: Term<'t>, scalar: Term<'t>) {
        let place = self.start.offset(index, self.ty.size().into());
        place.build(|b| mem::store(b, place.value, scalar.value, 1));
    }
}

/// A whole matrix, in memory that all of its sharers see.
#[derive(Clone, Copy)]
pub struct Gathered<'t> {
    elements: Array<'t>,
    columns: i64,
}

impl<'t> Gathered<'t> {
    pub fn get(self, row: Term<'t>, column: Term<'t>) -> Term<'t> {
        self.elements.get(row * self.columns + column)
    }

    pub fn set(self, row: Term<'t>, column: Term<'t>, scalar: Term<'t>) {
        self.elements.set(row * self.columns + column, scalar);
    }
}

impl Function<'_, '_> {
    /// The address of work-group memory in which the sharers can gather a matrix of this type.
    pub fn room_for(&mut self, spread: Spread) -> Result<Values> {
        let Matrix { element, rows, columns, role } = spread.matrix;
        let (bytes, rooms) = (rows * columns * element.size(), self.compute_group_size()?.div_ceil(spread.sharers));
        let name = Name::from(format!("{rooms} of {} {element} {rows} by {columns}", role.name()));
        if !self.lifter.lifted.items.contains_key(&name) {
            let size = checked_size(u64::from(bytes) * u64::from(rooms), self.loc)?;
            let global = Item::new(
                self.lifter.scratch.def(mem::GLOBAL),
                name.clone(),
                self.loc,
                vec![Type::pointer(Space::Local)],
            );
            self.lifter.lifted.insert(global.with_attrs(Attrs::of(keys::SIZE, size)));
        }
        self.spend(Work::Building, spread.length() as u64)?;
        let b = &mut self.builder();
        let mut room = mem::address(b, name, Space::Local);
        if !spread.is_of_group {
            let subgroup = b.apply(gpu::SUBGROUP_ID, &[]);
            room = mem::offset(b, room, subgroup, bytes.into());
        }
        Ok(Values::from_elem(room, 1))
    }

    /// Refuses the stages that have no work-groups.
    pub fn compute_group_size(&self) -> Result<u32> {
        self.lifter
            .group_size
            .ok_or_else(|| unimplemented(self.loc, "this use of a cooperative matrix outside a compute shader"))
    }
}
