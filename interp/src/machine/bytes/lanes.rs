//! Loads and stores for all lanes of a mask at once. Each lane has a *record*: `N` elements that lie side by side.
//! Invariant: bounds are checked for many lanes at once only to take a faster way. Where that check fails, each element
//! is checked alone. A load may also read for lanes that are not active, within the bounds.
//! A store never writes for them.

use super::records::{Row, fill_squares, into_columns, into_records};
use super::{Bytes, Element};
use crate::machine::linear::{Linear, PIECE};
use crate::machine::mask::{Mask, selectors};
use aclspv_ir::eval::{CHUNK, Word, ones, vectorised};
use std::hint::black_box;

/// Up to this many lanes of a chunk are cheaper to load one by one than all together.
const FEW_LANES: u32 = 8;

impl Bytes<'_> {
    /// Whether `size` bytes are in bounds that lie `skip` past an offset.
    #[inline(always)]
    fn holds(&self, offset: u32, skip: u32, size: usize) -> bool {
        u64::from(offset) + u64::from(skip) + size as u64 <= self.length as u64
    }

    /// Where an access goes. It may be used only after [`Self::holds`].
    #[inline(always)]
    fn unchecked<T>(&self, offset: u32, skip: u32) -> *mut T {
        self.start.wrapping_add(skip as usize).wrapping_add(offset as usize).cast()
    }

    /// The records of a whole chunk, if they follow one another and are in bounds.
    #[inline(always)]
    fn adjacent<T>(&self, offsets: &[u32; CHUNK], skip: u32) -> Option<*mut [T; CHUNK]> {
        let expected = |lane: usize| offsets[0].wrapping_add((lane * size_of::<T>()) as u32);
        if offsets[CHUNK - 1] != expected(CHUNK - 1) || !self.holds(offsets[0], skip, size_of::<[T; CHUNK]>()) {
            return None;
        }
        let mut differences = 0;
        for lane in 0..CHUNK {
            differences |= offsets[lane] ^ expected(lane);
        }
        (differences == 0).then(|| self.unchecked(offsets[0], skip))
    }

    /// Whether the records of the lanes in `word` are in bounds. `kept` is given their offsets, and 0 for the others.
    #[inline(always)]
    fn inside<T>(&self, offsets: &[u32; CHUNK], skip: u32, word: u32, kept: &mut [u32; CHUNK]) -> bool {
        let (mut spare, mut greatest) = ([0; CHUNK], 0);
        let selectors = selectors(word, &mut spare);
        for lane in 0..CHUNK {
            kept[lane] = offsets[lane] & selectors[lane] as u32;
            greatest = kept[lane].max(greatest);
        }
        self.holds(greatest, skip, size_of::<T>())
    }

    /// Whether the element of each lane is in bounds, active or not.
    #[inline(always)]
    fn holds_all<E>(&self, offsets: &Linear, skip: u32) -> bool {
        offsets.is_natural() && self.holds(*offsets.range().end() as u32, skip, size_of::<E>())
    }

    /// Reads an element for each lane. Gives `false`, and does nothing, unless all are in bounds.
    pub fn read_lines<E: Element>(&self, offsets: &Linear, skip: u32, mask: &Mask, out: &mut Row<E>) -> bool {
        if !self.holds_all::<E>(offsets, skip) {
            return false;
        }
        vectorised(
            #[inline(always)]
            move || {
                let (out, step) = (out.as_flattened_mut().as_chunks_mut::<PIECE>().0, offsets.step() as isize);
                let start = self.unchecked::<E>(0, skip);
                offsets.for_each_line(
                    mask,
                    #[inline(always)]
                    |pieces, first| {
                        let mut place = start.wrapping_byte_add(first as usize);
                        for out in &mut out[pieces] {
                            // SAFETY: these are the elements of a piece's lanes, which have all been checked.
                            let piece = unsafe { read_piece(place, step) };
                            for lane in 0..PIECE {
                                out[lane] = Word::truncate(piece[lane].into());
                            }
                            place = place.wrapping_byte_offset(step * PIECE as isize);
                        }
                    },
                );
            },
        );
        true
    }

    /// Writes an element for each lane of `mask`, in their order. Gives `false`, and does nothing, unless the elements
    /// of a line follow one another, and those of all lanes are in bounds.
    pub fn write_lines<E: Element>(&self, offsets: &Linear, skip: u32, mask: &Mask, values: &Row<E>) -> bool {
        if offsets.step() != size_of::<E>() as i32 || !self.holds_all::<E>(offsets, skip) {
            return false;
        }
        vectorised(
            #[inline(always)]
            move || {
                let (values, start) = (values.as_flattened().as_chunks::<PIECE>().0, self.unchecked::<E>(0, skip));
                offsets.for_each_line(
                    mask,
                    #[inline(always)]
                    |pieces, first| {
                        let mut place = start.wrapping_byte_add(first as usize);
                        for (index, values) in (pieces.start..).zip(&values[pieces]) {
                            // SAFETY: as for reading.
                            unsafe { write_piece(place, values, mask.starting_at(index * PIECE) as u8) };
                            place = place.wrapping_add(PIECE);
                        }
                    },
                );
            },
        );
        true
    }

    /// Reads a record for each lane of `mask`, into a row for each of its elements. Gives whether all were in bounds.
    pub fn gather<E: Element, const N: usize>(
        &self,
        offsets: &[[u32; CHUNK]],
        skip: u32,
        mask: &Mask,
        mut out: [&mut Row<E>; N],
    ) -> bool {
        vectorised(
            #[inline(always)]
            move || {
                let (bytes, mut kept, mut is_inside) = (self.borrowed(), [0; CHUNK], true);
                for (index, word) in mask.chunks() {
                    let offsets = &offsets[index];
                    if let Some(records) = bytes.adjacent::<[E; N]>(offsets, skip) {
                        // SAFETY: `adjacent` has checked the whole run.
                        let read = |lane| unsafe { records.cast::<[E; N]>().add(lane).read_unaligned() };
                        into_columns(read, &mut out, index);
                    } else if word.count_ones() > FEW_LANES && bytes.inside::<[E; N]>(offsets, skip, word, &mut kept) {
                        // Offsets are cheaper to read from memory than to take out of vector registers.
                        let offsets = black_box(&kept);
                        // SAFETY: `inside` has checked the greatest offset.
                        let read =
                            |lane: usize| unsafe { bytes.unchecked::<[E; N]>(offsets[lane], skip).read_unaligned() };
                        if N == 1 {
                            let out = &mut out[0][index];
                            for lane in 0..CHUNK {
                                out[lane] = Word::truncate(read(lane)[0].into());
                            }
                        } else if fill_squares::<E, N>() {
                            into_columns(read, &mut out, index);
                        } else {
                            let mut records = [[E::truncate(0); N]; CHUNK];
                            for lane in 0..CHUNK {
                                records[lane] = read(lane);
                            }
                            let records = black_box(&records);
                            into_columns(|lane| records[lane], &mut out, index);
                        }
                    } else {
                        for lane in ones(word) {
                            for part in 0..N {
                                let element = bytes.read::<E>(element_at::<E>(offsets[lane], skip, part));
                                is_inside &= element.is_some();
                                out[part][index][lane] = Word::truncate(element.unwrap_or(0));
                            }
                        }
                    }
                }
                is_inside
            },
        )
    }

    /// Writes a record for each lane of `mask`, in their order. Gives whether all were in bounds.
    pub fn scatter<E: Element, const N: usize>(
        &self,
        offsets: &[[u32; CHUNK]],
        skip: u32,
        mask: &Mask,
        values: [&Row<E>; N],
    ) -> bool {
        vectorised(
            #[inline(always)]
            move || {
                let (bytes, mut kept, mut is_inside) = (self.borrowed(), [0; CHUNK], true);
                for (index, word) in mask.chunks() {
                    let (offsets, columns) = (&offsets[index], values.map(|row| &row[index]));
                    if word == u32::MAX
                        && let Some(run) = bytes.adjacent::<[E; N]>(offsets, skip)
                    {
                        // SAFETY: `adjacent` has checked the whole run.
                        unsafe { run.write_unaligned(into_records(columns)) };
                    } else if word.count_ones() > FEW_LANES && bytes.inside::<[E; N]>(offsets, skip, word, &mut kept) {
                        let (start, records) = (bytes.unchecked::<[E; N]>(0, skip), into_records(columns));
                        for lane in ones(word) {
                            // SAFETY: `inside` has checked the greatest offset.
                            unsafe { start.byte_add(offsets[lane] as usize).write_unaligned(records[lane]) };
                        }
                    } else {
                        for lane in ones(word) {
                            for part in 0..N {
                                let place = element_at::<E>(offsets[lane], skip, part);
                                is_inside &= bytes.write::<E>(place, columns[part][lane].into()).is_some();
                            }
                        }
                    }
                }
                is_inside
            },
        )
    }
}

/// The offset of one element of a record. It wraps around, so a record that starts before its object may end inside.
#[inline(always)]
pub fn element_at<E>(offset: u32, skip: u32, part: usize) -> usize {
    offset.wrapping_add(skip).wrapping_add((part * size_of::<E>()) as u32) as usize
}

/// # Safety
/// The elements at `first`, and at each `step` bytes from there, can be read.
#[inline(always)]
unsafe fn read_piece<E: Element>(first: *mut E, step: isize) -> [E; PIECE] {
    // SAFETY: the caller's promise.
    unsafe {
        if step == size_of::<E>() as isize {
            return first.cast::<[E; PIECE]>().read_unaligned();
        }
        let mut piece = [first.read_unaligned(); PIECE];
        if step != 0 {
            for lane in 1..PIECE {
                piece[lane] = first.byte_offset(step * lane as isize).read_unaligned();
            }
        }
        piece
    }
}

/// Writes the values whose bits are set in `lanes`.
///
/// # Safety
/// A whole piece can be written at `first`.
#[inline(always)]
unsafe fn write_piece<E: Element>(first: *mut E, values: &[E::Word; PIECE], lanes: u8) {
    if lanes == u8::MAX {
        let mut piece = [E::truncate(0); PIECE];
        for lane in 0..PIECE {
            piece[lane] = E::truncate(values[lane].into());
        }
        // SAFETY: the caller's promise.
        return unsafe { first.cast::<[E; PIECE]>().write_unaligned(piece) };
    }
    for lane in ones(lanes.into()) {
        // SAFETY: as above.
        unsafe { first.add(lane).write_unaligned(E::truncate(values[lane].into())) };
    }
}
