//! What a register holds: one value for all lanes, a linear one, or a row. Rows are shared, so a copy costs nothing.
//! Invariant: a row is changed only by its sole owner, and its lanes outside the mask that made it hold any bits.

use super::linear::{Linear, extended};
use super::mask::{Mask, nonzero_lanes, selectors};
use aclspv_ir::eval::{CHUNK, Chunk, Kernel, Operand, Word, vectorised};
use std::rc::Rc;

pub type Row = Rc<[Chunk]>;

#[derive(Clone, Debug)]
pub enum Lanes {
    Same(u64),
    Linear(Linear),
    Row(Row),
}

pub const ZERO: Lanes = Lanes::Same(0);

impl Lanes {
    #[inline]
    pub fn same(&self) -> Option<u64> {
        if let Lanes::Same(bits) = *self { Some(bits) } else { None }
    }

    #[inline]
    pub fn get<W: Word>(&self, lane: usize) -> W {
        match self {
            Lanes::Same(bits) => W::truncate(*bits),
            Lanes::Linear(linear) => linear.at(lane),
            Lanes::Row(row) => W::row(row).as_flattened()[lane],
        }
    }

    #[inline]
    pub fn bits(&self, lane: usize, is_wide: bool) -> u64 {
        if is_wide { self.get(lane) } else { self.get::<u32>(lane).into() }
    }

    /// The lanes of one chunk. `spare` is filled unless they are in a row.
    #[inline(always)]
    pub fn chunk<'a, W: Word>(&'a self, index: usize, spare: &'a mut [W; CHUNK]) -> &'a [W; CHUNK] {
        match self {
            Lanes::Row(row) => &W::row(row)[index],
            Lanes::Same(bits) => {
                *spare = [W::truncate(*bits); CHUNK];
                spare
            }
            Lanes::Linear(linear) => {
                *spare = linear.chunk(index);
                spare
            }
        }
    }

    /// The lanes of `mask` in which the value is not 0.
    pub fn nonzero(&self, mask: &Mask, is_wide: bool) -> Mask {
        match self {
            Lanes::Same(0) => mask.none(),
            Lanes::Same(_) => *mask,
            _ if is_wide => mask.filter(|lane| self.get::<u64>(lane) != 0),
            _ => self.split_off(&mut { *mask }, true),
        }
    }

    /// Takes those lanes out of `mask` in which a narrow value is this truth, and gives them.
    #[inline]
    pub fn split_off(&self, mask: &mut Mask, truth: bool) -> Mask {
        let flip = if truth { 0 } else { u32::MAX };
        let Lanes::Row(row) = self else {
            return mask.split_off(|index, _| nonzero_lanes(self.chunk(index, &mut [0; CHUNK])) ^ flip);
        };
        let row = u32::row(row);
        vectorised(
            #[inline(always)]
            move || {
                mask.split_off(
                    #[inline(always)]
                    |index, _| nonzero_lanes(&row[index]) ^ flip,
                )
            },
        )
    }

    /// No narrow value in any lane, active or not, is greater than the first, or has a bit that the second lacks.
    #[inline]
    pub fn extent(&self) -> (u32, u32) {
        let row = match self {
            Lanes::Same(bits) => return (*bits as u32, *bits as u32),
            Lanes::Linear(_) => return (u32::MAX, u32::MAX),
            Lanes::Row(row) => row,
        };
        vectorised(
            #[inline(always)]
            || {
                let (mut greatest, mut bits) = (0, 0);
                for &lane in u32::row(row).as_flattened() {
                    (greatest, bits) = (lane.max(greatest), bits | lane);
                }
                (greatest, bits)
            },
        )
    }

    /// No wide value in any lane, active or not, is greater than this.
    pub fn greatest_wide(&self) -> u64 {
        match self {
            Lanes::Same(bits) => *bits,
            Lanes::Linear(_) => u64::MAX,
            Lanes::Row(row) => u64::row(row).as_flattened().iter().copied().max().unwrap_or(0),
        }
    }

    /// `None` for a linear value, which a kernel cannot read.
    #[inline(always)]
    fn as_operand(&self) -> Option<Operand<'_>> {
        match self {
            Lanes::Same(bits) => Some(Operand::Same(*bits)),
            Lanes::Linear(_) => None,
            Lanes::Row(row) => Some(Operand::Row(row)),
        }
    }

    /// Each value that the lanes of `mask` hold, with the lanes that hold it.
    pub fn partition(&self, mask: &Mask, is_wide: bool) -> impl Iterator<Item = (u64, Mask)> {
        let mut rest = *mask;
        std::iter::from_fn(move || {
            let bits = self.bits(rest.lanes().next()?, is_wide);
            let part = if self.same().is_some() { rest } else { rest.filter(|lane| self.bits(lane, is_wide) == bits) };
            rest.remove(&part);
            Some((bits, part))
        })
    }
}

/// Makes the rows of one batch size, and keeps the unused ones.
pub struct Rows {
    chunks: usize,
    /// The lanes in use.
    all: Mask,
    /// The narrow and the wide. The last is the likeliest to be in the cache.
    free: [Vec<Row>; 2],
}

impl Rows {
    pub fn new(lanes: usize) -> Rows {
        Rows { chunks: lanes.div_ceil(CHUNK), all: Mask::first(lanes, lanes), free: Default::default() }
    }

    /// From now on, only these lanes of a row are in use. Gives those that were.
    pub fn narrow_to(&mut self, lanes: Mask) -> Mask {
        std::mem::replace(&mut self.all, lanes)
    }

    /// Whether a register holds a row of the other width. That is left from another value, so no lane needs it.
    #[inline]
    pub fn is_stale(&self, register: &Lanes, is_wide: bool) -> bool {
        matches!(register, Lanes::Row(row) if (row.len() > self.chunks) != is_wide)
    }

    #[inline(always)]
    fn take(&mut self, is_wide: bool) -> Row {
        match self.free[usize::from(is_wide)].pop() {
            Some(row) => row,
            None => new_row(self.chunks << usize::from(is_wide)),
        }
    }

    /// A new row, with whatever `fill` writes to it.
    #[inline(always)]
    pub fn build<W: Word>(&mut self, fill: impl FnOnce(&mut [[W; CHUNK]])) -> Lanes {
        let mut row = self.take(W::IS_WIDE);
        fill(W::row_mut(sole(&mut row)));
        Lanes::Row(row)
    }

    /// The same for `N` rows. `fill` may borrow more meanwhile.
    #[inline(always)]
    pub fn build_several<W: Word, const N: usize>(
        &mut self,
        fill: impl FnOnce(&mut Rows, [&mut [[W; CHUNK]]; N]),
    ) -> [Row; N] {
        let mut rows: [Row; N] = std::array::from_fn(|_| self.take(W::IS_WIDE));
        fill(self, rows.each_mut().map(|row| W::row_mut(sole(row))));
        rows
    }

    /// The same value in the lanes of `mask`, in a form that is not linear.
    #[inline(always)]
    fn spell_out(&mut self, lanes: &Lanes, is_wide: bool, mask: &Mask) -> Lanes {
        match lanes {
            Lanes::Linear(linear) if is_wide => self.build(|row| linear.spell_out::<u64>(mask, row)),
            Lanes::Linear(linear) => self.build(|row| linear.spell_out::<u32>(mask, row)),
            _ => lanes.clone(),
        }
    }

    /// Lends `read` a row that has the value in the lanes of `mask`.
    #[inline(always)]
    pub fn with_row<W: Word, R>(&mut self, lanes: &Lanes, mask: &Mask, read: impl FnOnce(&[[W; CHUNK]]) -> R) -> R {
        let row = self.as_row::<W>(lanes, mask);
        let result = read(W::row(&row));
        self.release_row(row);
        result
    }

    /// A row that has the value in the lanes of `mask`.
    #[inline(always)]
    pub fn as_row<W: Word>(&mut self, lanes: &Lanes, mask: &Mask) -> Row {
        if let Lanes::Row(row) = lanes { row.clone() } else { self.new_copy::<W>(lanes, mask) }
    }

    /// A new row that has the value in the lanes of `mask`.
    fn new_copy<W: Word>(&mut self, lanes: &Lanes, mask: &Mask) -> Row {
        let mut row = self.take(W::IS_WIDE);
        let (out, end) = (W::row_mut(sole(&mut row)), mask.end() / CHUNK);
        match lanes {
            Lanes::Same(bits) => vectorised(
                #[inline(always)]
                move || out[..end].fill([W::truncate(*bits); CHUNK]),
            ),
            Lanes::Linear(linear) => linear.spell_out(mask, out),
            Lanes::Row(source) => out[..end].copy_from_slice(&W::row(source)[..end]),
        }
        row
    }

    #[inline(always)]
    pub fn release(&mut self, lanes: Lanes) {
        if let Lanes::Row(row) = lanes {
            self.release_row(row);
        }
    }

    #[inline(always)]
    pub fn release_row(&mut self, row: Row) {
        if Rc::strong_count(&row) == 1 {
            self.free[usize::from(row.len() > self.chunks)].push(row);
        }
    }

    #[inline(always)]
    pub fn set(&mut self, register: &mut Lanes, value: Lanes) {
        self.release(std::mem::replace(register, value));
    }

    /// The value of `lane` for each lane of `mask`. One of them speaks for all if `is_same`.
    #[inline]
    pub fn tabulate(&mut self, mask: &Mask, is_wide: bool, is_same: bool, mut lane: impl FnMut(usize) -> u64) -> Lanes {
        if is_same || mask.is_single() {
            Lanes::Same(mask.lanes().next().map_or(0, lane))
        } else if is_wide {
            self.build(|row| mask.lanes().for_each(|at| row.as_flattened_mut()[at] = lane(at)))
        } else {
            self.build(|row| mask.lanes().for_each(|at| row.as_flattened_mut()[at] = lane(at) as u32))
        }
    }

    /// Applies a kernel to operands, each with whether it is wide.
    #[inline(always)]
    pub fn compute(&mut self, kernel: &Kernel, operands: [(&Lanes, bool); 3], is_wide: bool, mask: &Mask) -> Row {
        let [(a, _), (b, _), (c, _)] = operands;
        let (Some(a), Some(b), Some(c)) = (a.as_operand(), b.as_operand(), c.as_operand()) else {
            return self.compute_spelled_out(kernel, operands, is_wide, mask);
        };
        let mut out = self.take(is_wide);
        if !kernel.rows(sole(&mut out), &[a, b, c], mask.occupied()) {
            lane_by_lane(kernel, operands, is_wide, mask, sole(&mut out));
        }
        out
    }

    #[inline(never)]
    fn compute_spelled_out(
        &mut self,
        kernel: &Kernel,
        operands: [(&Lanes, bool); 3],
        is_wide: bool,
        mask: &Mask,
    ) -> Row {
        let [a, b, c] = operands;
        let (x, y, z) =
            (self.spell_out(a.0, a.1, mask), self.spell_out(b.0, b.1, mask), self.spell_out(c.0, c.1, mask));
        let result = self.compute(kernel, [(&x, a.1), (&y, b.1), (&z, c.1)], is_wide, mask);
        self.release(x);
        self.release(y);
        self.release(z);
        result
    }

    /// Gives a register `value` in the lanes of `mask` only.
    pub fn blend(&mut self, register: &mut Lanes, value: &Lanes, is_wide: bool, mask: &Mask) {
        match (&*register, value) {
            (Lanes::Same(old), Lanes::Same(new)) if old == new => {}
            (Lanes::Linear(old), Lanes::Linear(new)) if old == new => {}
            (Lanes::Row(old), Lanes::Row(new)) if Rc::ptr_eq(old, new) => {}
            _ if self.is_stale(register, is_wide) => self.set(register, value.clone()),
            _ if is_wide => self.blend_words::<u64>(register, value, mask),
            _ => self.blend_words::<u32>(register, value, mask),
        }
    }

    #[inline(always)]
    fn blend_words<W: Word>(&mut self, register: &mut Lanes, value: &Lanes, mask: &Mask) {
        let row = self.own::<W>(register);
        match value.same() {
            Some(bits) => blend(row, &[[W::truncate(bits); CHUNK]], mask),
            None => self.with_row(value, mask, |values| blend(row, values, mask)),
        }
    }

    /// The lanes of a register, to change.
    #[inline]
    pub fn own<'r, W: Word>(&mut self, register: &'r mut Lanes) -> &'r mut [[W; CHUNK]] {
        if !matches!(register, Lanes::Row(row) if Rc::strong_count(row) == 1) {
            *register = Lanes::Row(self.new_copy::<W>(register, &{ self.all }));
        }
        let Lanes::Row(row) = register else { unreachable!("it has just been given a row") };
        W::row_mut(sole(row))
    }
}

#[inline(always)]
fn sole(row: &mut Row) -> &mut [Chunk] {
    Rc::get_mut(row).expect("a row that is new or free has one owner")
}

#[cold]
fn new_row(length: usize) -> Row {
    std::iter::repeat_n(Chunk::ZERO, length).collect()
}

/// What stands for an operand that an operation lacks.
pub const NO_OPERAND: (&Lanes, bool) = (&ZERO, false);

/// For a CPU that cannot run the kernels' row loops.
#[cold]
fn lane_by_lane(kernel: &Kernel, operands: [(&Lanes, bool); 3], is_wide: bool, mask: &Mask, out: &mut [Chunk]) {
    for lane in mask.lanes() {
        let bits = kernel.one(operands.map(|(lanes, is_wide)| lanes.bits(lane, is_wide)));
        if is_wide {
            u64::row_mut(out).as_flattened_mut()[lane] = bits;
        } else {
            u32::row_mut(out).as_flattened_mut()[lane] = bits as u32;
        }
    }
}

/// If `values` is one chunk, that stands for all.
fn blend<W: Word>(row: &mut [[W; CHUNK]], values: &[[W; CHUNK]], mask: &Mask) {
    vectorised(
        #[inline(always)]
        move || {
            let mut spare = [0; CHUNK];
            for (index, word) in mask.chunks() {
                let (old, new) = (&mut row[index], values.get(index).unwrap_or(&values[0]));
                if word == u32::MAX {
                    *old = *new;
                } else {
                    select(old, new, selectors(word, &mut spare));
                }
            }
        },
    );
}

#[inline(always)]
fn select<W: Word>(old: &mut [W; CHUNK], new: &[W; CHUNK], selectors: &[i32; CHUNK]) {
    for lane in 0..CHUNK {
        let changes = (old[lane].into() ^ new[lane].into()) & extended::<u64>(selectors[lane]);
        old[lane] = W::truncate(old[lane].into() ^ changes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cpu_without_vectors_gets_the_same_results() {
        let (mut rows, all) = (Rows::new(40), Mask::first(40, 40));
        let (kernel, odd) =
            (aclspv_ir::eval::binary(|a: u32, b: u64| b - u64::from(a)), all.filter(|lane| lane % 2 == 1));
        let (ids, base) = (rows.tabulate(&all, false, false, |lane| lane as u64), Lanes::Same(1 << 40));
        let operands = [(&ids, false), (&base, true), NO_OPERAND];
        let mut slowly = rows.take(true);
        lane_by_lane(&kernel, operands, true, &odd, sole(&mut slowly));
        for result in [rows.compute(&kernel, operands, true, &odd), slowly].map(Lanes::Row) {
            assert!(odd.lanes().all(|lane| result.get::<u64>(lane) == (1 << 40) - lane as u64));
        }
    }
}
