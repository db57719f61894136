//! A set of the lanes of a batch.

use aclspv_ir::eval::{CHUNK, ones, vectorised};
use std::hint::black_box;

/// The most invocations that a work-group may have.
pub const MAX_LANES: usize = 1024;
const MAX_CHUNKS: usize = MAX_LANES / CHUNK;

/// A bit for each lane, in a word for each chunk. The words past the batch's end are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask {
    words: [u32; MAX_CHUNKS],
    /// A bit for each word that is not 0, so that a few lanes cost little however large their batch is.
    occupied: u32,
    /// How many chunks the batch has.
    length: u32,
}

impl Mask {
    /// The first `count` lanes of a batch that has room for `lanes`.
    pub fn first(count: usize, lanes: usize) -> Mask {
        let low_bits = |count: usize| ((1u64 << count.min(32)) - 1) as u32;
        let words = std::array::from_fn(|index| low_bits(count.saturating_sub(index * CHUNK)));
        Mask { words, occupied: low_bits(count.div_ceil(CHUNK)), length: lanes.div_ceil(CHUNK) as u32 }
    }

    #[inline]
    pub fn none(&self) -> Mask {
        Mask { words: Default::default(), occupied: 0, length: self.length }
    }

    /// The lanes that the batch has room for, in whole chunks.
    #[inline]
    pub fn capacity(&self) -> usize {
        self.length as usize * CHUNK
    }

    /// A bit for each chunk that has any of its lanes.
    #[inline]
    pub fn occupied(&self) -> u32 {
        self.occupied
    }

    /// The index of each of those chunks, with a bit for each of its lanes.
    #[inline(always)]
    pub fn chunks(&self) -> impl Iterator<Item = (usize, u32)> {
        ones(self.occupied).map(
            #[inline(always)]
            |index| (index, self.words[index]),
        )
    }

    /// The lane that follows the last of those chunks.
    #[inline]
    pub fn end(&self) -> usize {
        (u32::BITS - self.occupied.leading_zeros()) as usize * CHUNK
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.occupied == 0
    }

    /// Whether the batch is one chunk, and this is one lane of it.
    #[inline]
    pub fn is_single(&self) -> bool {
        self.length == 1 && self.words[0].is_power_of_two()
    }

    pub fn count(&self) -> u64 {
        vectorised(
            #[inline(always)]
            || {
                let mut count = 0;
                for word in self.words {
                    count += word.count_ones();
                }
                count.into()
            },
        )
    }

    #[inline]
    pub fn contains(&self, lane: usize) -> bool {
        self.starting_at(lane) & 1 != 0
    }

    /// The bits of the lanes from this one to the end of its chunk.
    #[inline(always)]
    pub fn starting_at(&self, lane: usize) -> u32 {
        self.words[lane / CHUNK] >> (lane % CHUNK)
    }

    #[inline]
    pub fn add(&mut self, other: &Mask) {
        other.chunks().for_each(|(index, word)| self.words[index] |= word);
        self.occupied |= other.occupied;
    }

    #[inline]
    pub fn remove(&mut self, other: &Mask) {
        self.split_off(|index, _| other.words[index]);
    }

    /// Takes lanes out, and gives them. `leaving` is given the index and the word of each chunk, and names those lanes.
    #[inline(always)]
    pub fn split_off(&mut self, mut leaving: impl FnMut(usize, u32) -> u32) -> Mask {
        let (mut gone, mut occupied) = (self.none(), [0; 2]);
        for index in ones(self.occupied) {
            let word = self.words[index];
            let leaves = word & leaving(index, word);
            (self.words[index], gone.words[index]) = (word ^ leaves, leaves);
            occupied[0] |= u32::from(leaves != word) << index;
            occupied[1] |= u32::from(leaves != 0) << index;
        }
        [self.occupied, gone.occupied] = occupied;
        gone
    }

    #[inline]
    pub fn lanes(&self) -> impl Iterator<Item = usize> {
        self.chunks().flat_map(|(index, word)| ones(word).map(move |lane| index * CHUNK + lane))
    }

    pub fn last(&self) -> Option<usize> {
        let index = self.occupied.checked_ilog2()? as usize;
        Some(index * CHUNK + self.words[index].ilog2() as usize)
    }

    /// It asks `keep` about its lanes in their order.
    pub fn filter(&self, mut keep: impl FnMut(usize) -> bool) -> Mask {
        let mut rest = *self;
        rest.split_off(|index, word| ones(word).map(|lane| u32::from(keep(index * CHUNK + lane)) << lane).sum())
    }
}

// The next two hide an array from the optimiser. Where it sees through them, it picks masked stores or one
// instruction for each lane, and either takes several times as long.

/// All ones for each lane that a chunk's word has, and 0 for the others.
#[inline(always)]
pub fn selectors(word: u32, spare: &mut [i32; CHUNK]) -> &[i32; CHUNK] {
    for lane in 0..CHUNK {
        spare[lane] = (word << (CHUNK - 1 - lane)) as i32 >> 31;
    }
    black_box(spare)
}

/// The word of the lanes that are not 0.
#[inline(always)]
pub fn nonzero_lanes(chunk: &[u32; CHUNK]) -> u32 {
    let (mut flags, mut word) = ([0; CHUNK], 0);
    for lane in 0..CHUNK {
        flags[lane] = u32::from(chunk[lane] != 0);
    }
    let flags = black_box(&flags);
    for lane in 0..CHUNK {
        word |= flags[lane] << lane;
    }
    word
}
