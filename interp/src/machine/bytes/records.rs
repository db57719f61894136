//! Turns the records of a chunk's lanes into a *column* for each of their elements, and back.

use super::Element;
use aclspv_ir::eval::{CHUNK, Word};
use std::mem::transmute_copy;

/// The chunks of a row of elements.
pub type Row<E> = [[<E as Element>::Word; CHUNK]];

/// Four words of four lanes, as in four `float4`s.
type Square = [[u32; 4]; 4];

/// Whether records are four words. The optimiser finds only slow shuffles for those, so they are moved in squares.
pub const fn fill_squares<E, const N: usize>() -> bool {
    N == 4 && size_of::<E>() == 4
}

/// Writes chunk `index` of each row.
#[inline(always)]
pub fn into_columns<E: Element, const N: usize>(
    record: impl Fn(usize) -> [E; N],
    rows: &mut [&mut Row<E>; N],
    index: usize,
) {
    let columns = rows.each_mut().map(|row| &mut row[index]);
    if fill_squares::<E, N>() {
        for lane in (0..CHUNK).step_by(4) {
            let records = [record(lane), record(lane + 1), record(lane + 2), record(lane + 3)];
            // SAFETY: these are sixteen words.
            let square = transposed(unsafe { transmute_copy(&records) });
            for part in 0..N {
                // SAFETY: an element of four bytes has a word of four.
                columns[part].as_chunks_mut::<4>().0[lane / 4] = unsafe { transmute_copy(&square[part]) };
            }
        }
        return;
    }
    let mut words = [[E::Word::default(); CHUNK]; N];
    for lane in 0..CHUNK {
        for part in 0..N {
            words[part][lane] = Word::truncate(record(lane)[part].into());
        }
    }
    for part in 0..N {
        *columns[part] = words[part];
    }
}

#[inline(always)]
pub fn into_records<E: Element, const N: usize>(columns: [&[E::Word; CHUNK]; N]) -> [[E; N]; CHUNK] {
    let mut records = [[E::truncate(0); N]; CHUNK];
    if fill_squares::<E, N>() {
        for (index, records) in records.as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let words = columns.map(|column| column.as_chunks::<4>().0[index]);
            // SAFETY: both are sixteen words.
            *records = unsafe { transmute_copy(&transposed(transmute_copy(&words))) };
        }
        return records;
    }
    for lane in 0..CHUNK {
        for part in 0..N {
            records[lane][part] = E::truncate(columns[part][lane].into());
        }
    }
    records
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn transposed(square: Square) -> Square {
    use std::arch::x86_64::{__m128, _MM_TRANSPOSE4_PS};
    // SAFETY: a vector is any four words, and every x86-64 CPU has these shuffles, which change no bit.
    unsafe {
        let [mut a, mut b, mut c, mut d] = std::mem::transmute::<Square, [__m128; 4]>(square);
        _MM_TRANSPOSE4_PS(&mut a, &mut b, &mut c, &mut d);
        std::mem::transmute([a, b, c, d])
    }
}

#[cfg(not(target_arch = "x86_64"))]
#[inline(always)]
fn transposed(square: Square) -> Square {
    std::array::from_fn(|column| square.map(|line| line[column]))
}
