//! What a register holds: one value for all lanes, or a row. Rows are shared, so a copy costs nothing.
//! Invariant: a row is changed only by its sole owner, and its lanes outside the mask that made it hold any bits.

use super::mask::Mask;
use aclspv_ir::eval::{CHUNK, Chunk, Kernel, Word, vectorised};
use std::rc::Rc;

pub type Row = Rc<[Chunk]>;

#[derive(Clone, Debug)]
pub enum Lanes {
    Same(u64),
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
            Lanes::Row(row) => W::row(row).as_flattened()[lane],
        }
    }

    #[inline]
    pub fn bits(&self, lane: usize, is_wide: bool) -> u64 {
        if is_wide { self.get(lane) } else { self.get::<u32>(lane).into() }
    }

    /// The lanes of one chunk. `spare` is filled if they are all the same.
    #[inline(always)]
    pub fn chunk<'a, W: Word>(&'a self, index: usize, spare: &'a mut [W; CHUNK]) -> &'a [W; CHUNK] {
        match self {
            Lanes::Row(row) => &W::row(row)[index],
            Lanes::Same(bits) => {
                *spare = [W::truncate(*bits); CHUNK];
                spare
            }
        }
    }

    /// The lanes of `mask` in which the value is not 0.
    pub fn nonzero(&self, mask: &Mask, is_wide: bool) -> Mask {
        match self {
            Lanes::Same(0) => mask.none(),
            Lanes::Same(_) => *mask,
            Lanes::Row(_) if is_wide => mask.filter(|lane| self.get::<u64>(lane) != 0),
            Lanes::Row(row) => vectorised(
                #[inline(always)]
                || {
                    let mut found = *mask;
                    for (word, chunk) in found.words_mut().iter_mut().zip(u32::row(row)).filter(|pair| *pair.0 != 0) {
                        let mut bits = 0;
                        for lane in 0..CHUNK {
                            bits |= if chunk[lane] != 0 { LANE_BITS[lane] } else { 0 };
                        }
                        *word &= bits;
                    }
                    found
                },
            ),
        }
    }

    /// The greatest narrow value in any lane, active or not, and the bits that any has.
    #[inline]
    pub fn extent(&self) -> (u32, u32) {
        let Lanes::Row(row) = self else { return (self.get(0), self.get(0)) };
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

    /// The greatest wide value in any lane, active or not.
    pub fn greatest_wide(&self) -> u64 {
        let Lanes::Row(row) = self else { return self.get(0) };
        u64::row(row).as_flattened().iter().copied().max().unwrap_or(0)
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

const LANE_BITS: [u32; CHUNK] = {
    let (mut bits, mut lane) = ([0; CHUNK], 0);
    while lane < CHUNK {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

/// Makes the rows of one batch size, and keeps the unused ones.
pub struct Rows {
    chunks: usize,
    /// The narrow and the wide. The last is the likeliest to be in the cache.
    free: [Vec<Row>; 2],
    /// One chunk for each operand that is the same in all lanes.
    splats: [[Chunk; 2]; 3],
}

impl Rows {
    pub fn new(lanes: usize) -> Rows {
        Rows { chunks: lanes.div_ceil(CHUNK), free: Default::default(), splats: Default::default() }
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

    #[inline(always)]
    pub fn release(&mut self, lanes: Lanes) {
        if let Lanes::Row(row) = lanes
            && Rc::strong_count(&row) == 1
        {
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
    pub fn compute(&mut self, kernel: &Kernel, operands: [(&Lanes, bool); 3], is_wide: bool, mask: &Mask) -> Lanes {
        if let [(&Lanes::Same(a), _), (&Lanes::Same(b), _), (&Lanes::Same(c), _)] = operands {
            return Lanes::Same(kernel.one([a, b, c]));
        }
        let mut out = self.take(is_wide);
        let [a, b, c] = &mut self.splats;
        let rows = [as_row(operands[0], a), as_row(operands[1], b), as_row(operands[2], c)];
        if kernel.rows(sole(&mut out), &rows, mask.words()) {
            return Lanes::Row(out);
        }
        self.release(Lanes::Row(out));
        self.lane_by_lane(kernel, operands, is_wide, mask)
    }

    /// For a CPU that cannot run the kernels' row loops.
    #[cold]
    fn lane_by_lane(&mut self, kernel: &Kernel, operands: [(&Lanes, bool); 3], is_wide: bool, mask: &Mask) -> Lanes {
        self.tabulate(mask, is_wide, false, |lane| {
            kernel.one(operands.map(|(lanes, is_wide)| lanes.bits(lane, is_wide)))
        })
    }

    /// Gives a register `value` in the lanes of `mask` only.
    pub fn blend(&mut self, register: &mut Lanes, value: &Lanes, is_wide: bool, mask: &Mask) {
        match (&*register, value) {
            (Lanes::Same(old), Lanes::Same(new)) if old == new => {}
            (Lanes::Row(old), Lanes::Row(new)) if Rc::ptr_eq(old, new) => {}
            // The register's last value was another's, so no lane needs it.
            (Lanes::Row(old), _) if (old.len() > self.chunks) != is_wide => self.set(register, value.clone()),
            _ if is_wide => blend(self.own::<u64>(register), value, mask),
            _ => blend(self.own::<u32>(register), value, mask),
        }
    }

    /// The lanes of a register, to change.
    #[inline]
    pub fn own<'r, W: Word>(&mut self, register: &'r mut Lanes) -> &'r mut [[W; CHUNK]] {
        match register {
            Lanes::Row(row) if Rc::strong_count(row) == 1 => {}
            Lanes::Row(row) => *register = self.build(|copy| copy.copy_from_slice(W::row(row))),
            Lanes::Same(bits) => *register = self.build(|row| row.as_flattened_mut().fill(W::truncate(*bits))),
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

#[inline(always)]
fn as_row<'a>((lanes, is_wide): (&'a Lanes, bool), splat: &'a mut [Chunk; 2]) -> &'a [Chunk] {
    match *lanes {
        Lanes::Row(ref row) => row,
        Lanes::Same(0) => &ZEROS[..1 + usize::from(is_wide)],
        Lanes::Same(bits) if is_wide => {
            u64::row_mut(splat)[0] = [bits; CHUNK];
            splat
        }
        Lanes::Same(bits) => {
            u32::row_mut(splat)[0] = [bits as u32; CHUNK];
            &splat[..1]
        }
    }
}

static ZEROS: [Chunk; 2] = [Chunk::ZERO; 2];

fn blend<W: Word>(row: &mut [[W; CHUNK]], value: &Lanes, mask: &Mask) {
    #[inline(always)]
    fn select<W: Word>(old: &mut [W; CHUNK], new: &[W; CHUNK], word: u32) {
        for lane in 0..CHUNK {
            let keep = u64::from(word & LANE_BITS[lane] == 0).wrapping_neg();
            old[lane] = W::truncate(old[lane].into() & keep | new[lane].into() & !keep);
        }
    }

    vectorised(
        #[inline(always)]
        || {
            let mut spare = [W::default(); CHUNK];
            for (index, (old, &word)) in row.iter_mut().zip(mask.words()).enumerate().filter(|(_, pair)| *pair.1 != 0) {
                let new = *value.chunk(index, &mut spare);
                select(old, &new, word);
            }
        },
    );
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
        for result in [rows.compute(&kernel, operands, true, &odd), rows.lane_by_lane(&kernel, operands, true, &odd)] {
            assert!(odd.lanes().all(|lane| result.get::<u64>(lane) == (1 << 40) - lane as u64));
        }
    }
}
