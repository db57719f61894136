//! Integers that rise evenly from lane to lane, as ids do, and the indices and offsets that are made of them.
//! A few numbers stand for a whole row, so arithmetic on them and the check of their bounds cost as much as one lane.
//! Invariant: each lane's value fits in an `i32`. So nothing has wrapped around, and the same numbers serve for
//! registers of 32 and of 64 bits.

use super::mask::Mask;
use aclspv_ir::eval::{CHUNK, Word, vectorised};
use std::ops::{Range, RangeInclusive};

/// The lanes that are read or written as one vector. A piece never lies across two lines of a [`Block`].
pub const PIECE: usize = 8;

/// The lanes of a batch, seen as a block of three dimensions in which x varies fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(align(4))]
pub struct Block {
    /// The length of a line along x.
    pieces: u8,
    height: u8,
    depth: u8,
}

/// The lane at (x, y, z) of the block holds `first + x * steps[0] + y * steps[1] + z * steps[2]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Linear {
    first: i32,
    steps: [i32; 3],
    /// No lane's value is outside these two, whether it is active or not.
    least: i32,
    greatest: i32,
    block: Block,
}

impl Block {
    /// `None` unless its lines are whole pieces. It has at most [`MAX_LANES`](super::mask::MAX_LANES).
    pub fn new([width, height, depth]: [usize; 3]) -> Option<Block> {
        let block = Block { pieces: (width / PIECE) as u8, height: height as u8, depth: depth as u8 };
        width.is_multiple_of(PIECE).then_some(block)
    }

    #[inline(always)]
    fn extents(self) -> [u32; 3] {
        [u32::from(self.pieces) * PIECE as u32, self.height.into(), self.depth.into()]
    }
}

impl Linear {
    /// `None` if some lane's value does not fit.
    #[inline(always)]
    pub fn new(first: i32, steps: [i32; 3], block: Block) -> Option<Linear> {
        let (mut least, mut greatest) = (i64::from(first), i64::from(first));
        for axis in 0..3 {
            let rise = i64::from(steps[axis]) * i64::from(block.extents()[axis] - 1);
            (least, greatest) = (least + rise.min(0), greatest + rise.max(0));
        }
        Some(Linear { first, steps, least: least.try_into().ok()?, greatest: greatest.try_into().ok()?, block })
    }

    /// `value` in each lane of the same block.
    #[inline(always)]
    pub fn filled_with(&self, value: i32) -> Linear {
        Linear { first: value, steps: [0; 3], least: value, greatest: value, block: self.block }
    }

    /// The value, if all lanes have the same.
    #[inline(always)]
    pub fn same(&self) -> Option<i32> {
        (self.steps[0] | self.steps[1] | self.steps[2] == 0).then_some(self.first)
    }

    /// It holds the values of all lanes, active or not.
    #[inline(always)]
    pub fn range(&self) -> RangeInclusive<i32> {
        self.least..=self.greatest
    }

    /// Whether no lane is negative, so that it means the same as a signed and as an unsigned number.
    #[inline(always)]
    pub fn is_natural(&self) -> bool {
        self.least >= 0
    }

    /// A step wraps around only between a negative and a positive lane, and then still gives the right 32 bits.
    #[inline(always)]
    pub fn plus(&self, other: &Linear) -> Option<Linear> {
        let step = |axis: usize| self.steps[axis].wrapping_add(other.steps[axis]);
        let (least, greatest) = (self.least.checked_add(other.least)?, self.greatest.checked_add(other.greatest)?);
        Some(Linear { first: self.first + other.first, steps: [step(0), step(1), step(2)], least, greatest, ..*self })
    }

    #[inline(always)]
    pub fn times(&self, factor: i32) -> Option<Linear> {
        let step = |axis: usize| self.steps[axis].wrapping_mul(factor);
        let ends = [self.least.checked_mul(factor)?, self.greatest.checked_mul(factor)?];
        let (least, greatest) = (ends[0].min(ends[1]), ends[0].max(ends[1]));
        Some(Linear { first: self.first * factor, steps: [step(0), step(1), step(2)], least, greatest, ..*self })
    }

    /// The quotient and the remainder, if both rise evenly. They do where the remainder never reaches the divisor:
    /// `64 + x + 32 * y` by 32 gives `2 + y` and `x`, as long as x stays below 32.
    #[inline(always)]
    pub fn divide(&self, divisor: i32) -> Option<(Linear, Linear)> {
        if divisor <= 0 || !self.is_natural() {
            return None;
        } else if self.greatest < divisor {
            return Some((self.filled_with(0), *self));
        }
        let [x, y, z] = self.steps;
        let left_over = [x.rem_euclid(divisor), y.rem_euclid(divisor), z.rem_euclid(divisor)];
        let remainder = Linear::new(self.first % divisor, left_over, self.block).filter(|it| it.greatest < divisor)?;
        let whole = [x.div_euclid(divisor), y.div_euclid(divisor), z.div_euclid(divisor)];
        Some((Linear::new(self.first / divisor, whole, self.block)?, remainder))
    }

    /// What it rises by from one lane to the next within a line.
    #[inline(always)]
    pub fn step(&self) -> i32 {
        self.steps[0]
    }

    /// One lane's value. A lane beyond the block has some value.
    pub fn at<W: Word>(&self, lane: usize) -> W {
        let (lane, [width, height, _]) = (lane as u32, self.block.extents());
        let place = [lane % width, lane / width % height, lane / width / height];
        let rises = place.into_iter().zip(self.steps).map(|(along, step)| step.wrapping_mul(along as i32));
        extended(rises.fold(self.first, i32::wrapping_add))
    }

    /// The lanes of one chunk.
    #[inline(never)]
    pub fn chunk<W: Word>(&self, index: usize) -> [W; CHUNK] {
        let starts: [u32; CHUNK / PIECE] = std::array::from_fn(|piece| self.at(index * CHUNK + piece * PIECE));
        let rise = |lane: usize| self.step().wrapping_mul((lane % PIECE) as i32);
        std::array::from_fn(|lane| extended((starts[lane / PIECE] as i32).wrapping_add(rise(lane))))
    }

    /// Calls `visit` with the pieces of each line and the value in its first lane, as far as `mask` reaches.
    #[inline(always)]
    pub fn for_each_line(&self, mask: &Mask, mut visit: impl FnMut(Range<usize>, i32)) {
        let (Block { pieces, height, depth }, [_, y_step, z_step]) = (self.block, self.steps);
        let (length, end) = (usize::from(pieces), mask.end() / PIECE);
        let (mut piece, mut in_plane) = (0, self.first);
        for _ in 0..depth {
            let mut in_line = in_plane;
            for _ in 0..height {
                if piece >= end {
                    return;
                }
                visit(piece..end.min(piece + length), in_line);
                (piece, in_line) = (piece + length, in_line.wrapping_add(y_step));
            }
            in_plane = in_plane.wrapping_add(z_step);
        }
    }

    /// Writes at least the lanes of `mask` to a row.
    pub fn spell_out<W: Word>(&self, mask: &Mask, row: &mut [[W; CHUNK]]) {
        vectorised(
            #[inline(always)]
            move || {
                let (out, step) = (row.as_flattened_mut().as_chunks_mut::<PIECE>().0, self.step());
                let mut rises = [0; PIECE];
                for lane in 0..PIECE {
                    rises[lane] = step.wrapping_mul(lane as i32);
                }
                self.for_each_line(
                    mask,
                    #[inline(always)]
                    |pieces, mut first| {
                        for out in &mut out[pieces] {
                            for lane in 0..PIECE {
                                out[lane] = extended(first.wrapping_add(rises[lane]));
                            }
                            first = first.wrapping_add(step.wrapping_mul(PIECE as i32));
                        }
                    },
                );
            },
        );
    }
}

/// The bits of a signed number in a lane of either width.
#[inline(always)]
pub fn extended<W: Word>(value: i32) -> W {
    W::truncate(i64::from(value) as u64)
}
