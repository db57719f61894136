//! Private memory, which is a register for each word.
//! An access at an offset that all lanes share only copies a register.

use super::mask::Mask;
use super::rows::{Lanes, Rows};
use super::state::Part;
use aclspv_ir::eval::{CHUNK, Word, ones};

/// The words that a lane's part lies in, and how many bits into the first it starts.
#[inline]
fn covered(offset: &Lanes, lane: usize, part: Part) -> (std::ops::Range<usize>, u32) {
    let start = offset.get::<u32>(lane).wrapping_add(part.skip) as usize;
    (start / 4..(start + part.size as usize).div_ceil(4), start as u32 % 4 * 8)
}

fn low_bytes(size: u32) -> u64 {
    u64::MAX >> (64 - 8 * size)
}

fn are_same(words: &[Lanes]) -> bool {
    words.iter().all(|word| word.same().is_some())
}

/// Gives the value, and whether all lanes were in bounds.
pub fn load(rows: &mut Rows, words: &[Lanes], offset: &Lanes, part: Part, mask: &Mask) -> (Lanes, bool) {
    let (range, shift) = covered(offset, 0, part);
    let shared_words = words.get(range).filter(|_| offset.same().is_some());
    if let (Some([word]), 4, 0) = (shared_words, part.size, shift) {
        return (word.clone(), true);
    }
    if offset.same().is_none() && part.size == 4 {
        let mut is_done = false;
        let [value] = rows.build_several(|rows, [out]| {
            is_done = rows.with_row(offset, mask, |offsets| load_words(words, offsets, part.skip, mask, out));
        });
        if is_done {
            return (Lanes::Row(value), true);
        }
        rows.release_row(value);
    }
    let mut is_inside = true;
    let value = rows.tabulate(mask, part.size == 8, shared_words.is_some_and(are_same), |lane| {
        let (range, shift) = covered(offset, lane, part);
        let joined = match words.get(range) {
            Some([word]) => u64::from(word.get::<u32>(lane) >> shift),
            Some(words) => {
                (words.iter().rfold(0, |joined, word| joined << 32 | u128::from(word.get::<u32>(lane))) >> shift) as u64
            }
            None => {
                is_inside = false;
                0
            }
        };
        joined & low_bytes(part.size)
    });
    (value, is_inside)
}

/// With `is_whole`, no lane outside `mask` will read the object again.
pub fn store(
    rows: &mut Rows,
    words: &mut [Lanes],
    offset: &Lanes,
    part: Part,
    value: &Lanes,
    mask: &Mask,
    is_whole: bool,
) -> bool {
    let (range, shift) = covered(offset, 0, part);
    let merged = |old: u32, bits: u64, shift: u32, index: usize| {
        let [kept, new] = [low_bytes(part.size), bits].map(|bits| (u128::from(bits) << shift >> (32 * index)) as u32);
        old & !kept | new & kept
    };
    match (words.get_mut(range).filter(|_| offset.same().is_some()), value.same()) {
        (Some([word]), _) if part.size == 4 && is_whole => rows.set(word, value.clone()),
        (Some([word]), _) if part.size == 4 => rows.blend(word, value, false, mask),
        (Some(words), Some(bits)) if is_whole && are_same(words) => {
            for (index, word) in words.iter_mut().enumerate() {
                *word = Lanes::Same(merged(word.get(0), bits, shift, index).into());
            }
        }
        _ => {
            if part.size == 4 && store_words(rows, words, offset, part.skip, value, mask) {
                return true;
            }
            return mask.lanes().fold(true, |is_inside, lane| {
                let (range, shift) = covered(offset, lane, part);
                let Some(words) = words.get_mut(range) else { return false };
                for (index, word) in words.iter_mut().enumerate() {
                    let cell = &mut rows.own::<u32>(word).as_flattened_mut()[lane];
                    *cell = merged(*cell, value.bits(lane, part.size == 8), shift, index);
                }
                is_inside
            });
        }
    }
    true
}

/// The index of the word that starts at an offset. If none starts there, the index is beyond any object.
#[inline(always)]
fn word_at(offset: u32) -> usize {
    offset.rotate_right(2) as usize
}

/// Reads a word in each lane, as from an array of `int`. Gives up with `false` at a lane that names no whole word.
fn load_words(words: &[Lanes], offsets: &[[u32; CHUNK]], skip: u32, mask: &Mask, out: &mut [[u32; CHUNK]]) -> bool {
    for (index, lanes) in mask.chunks() {
        let (offsets, out) = (&offsets[index], &mut out[index]);
        for lane in ones(lanes) {
            out[lane] = match words.get(word_at(offsets[lane].wrapping_add(skip))) {
                Some(Lanes::Row(row)) => u32::row(row)[index][lane],
                Some(word) => word.get(index * CHUNK + lane),
                None => return false,
            };
        }
    }
    true
}

/// The same for writing. It does no harm to write again for the lanes that were done before it gave up.
fn store_words(rows: &mut Rows, words: &mut [Lanes], offset: &Lanes, skip: u32, value: &Lanes, mask: &Mask) -> bool {
    let mut spares = ([0; CHUNK], [0; CHUNK]);
    for (index, lanes) in mask.chunks() {
        let (offsets, values) = (offset.chunk::<u32>(index, &mut spares.0), value.chunk(index, &mut spares.1));
        for lane in ones(lanes) {
            let Some(word) = words.get_mut(word_at(offsets[lane].wrapping_add(skip))) else { return false };
            rows.own::<u32>(word)[index][lane] = values[lane];
        }
    }
    true
}
