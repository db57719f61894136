//! A set of the lanes of a batch.

use aclspv_ir::eval::CHUNK;

/// The most invocations that a work-group may have.
pub const MAX_LANES: usize = 1024;

/// A bit for each lane, in a word for each chunk. The words past the batch's end are 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask {
    words: [u32; MAX_LANES / CHUNK],
    chunks: usize,
}

impl Mask {
    /// The first `count` lanes of a batch that has room for `lanes`.
    pub fn first(count: usize, lanes: usize) -> Mask {
        let word = |index: usize| ((1u64 << count.saturating_sub(index * CHUNK).min(CHUNK)) - 1) as u32;
        Mask { words: std::array::from_fn(word), chunks: lanes.div_ceil(CHUNK) }
    }

    #[inline]
    pub fn none(&self) -> Mask {
        Mask { words: Default::default(), chunks: self.chunks }
    }

    #[inline]
    pub fn words(&self) -> &[u32] {
        &self.words[..self.chunks]
    }

    #[inline]
    pub fn words_mut(&mut self) -> &mut [u32] {
        &mut self.words[..self.chunks]
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.words.iter().fold(0, |any, word| any | word) == 0
    }

    /// Whether the batch is one chunk, and this is one lane of it.
    #[inline]
    pub fn is_single(&self) -> bool {
        self.chunks == 1 && self.words[0].is_power_of_two()
    }

    pub fn count(&self) -> u64 {
        self.words().iter().map(|word| u64::from(word.count_ones())).sum()
    }

    #[inline]
    pub fn contains(&self, lane: usize) -> bool {
        self.words[lane / CHUNK] >> (lane % CHUNK) & 1 != 0
    }

    #[inline]
    pub fn add(&mut self, other: &Mask) {
        self.words.iter_mut().zip(other.words).for_each(|(word, other)| *word |= other);
    }

    #[inline]
    pub fn remove(&mut self, other: &Mask) {
        self.words.iter_mut().zip(other.words).for_each(|(word, other)| *word &= !other);
    }

    #[inline]
    pub fn lanes(&self) -> impl Iterator<Item = usize> {
        self.words().iter().enumerate().flat_map(|(index, &word)| ones(word).map(move |lane| index * CHUNK + lane))
    }

    pub fn filter(&self, mut keep: impl FnMut(usize) -> bool) -> Mask {
        let mut kept = self.none();
        self.lanes().for_each(|lane| kept.words[lane / CHUNK] |= u32::from(keep(lane)) << (lane % CHUNK));
        kept
    }
}

/// The places of the bits that are set.
#[inline]
pub fn ones(mut word: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (word != 0).then(|| word.trailing_zeros() as usize % CHUNK);
        word &= word.wrapping_sub(1);
        lane
    })
}
