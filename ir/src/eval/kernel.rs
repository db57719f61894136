//! Turns a closure on scalars into a [`Kernel`]: a loop that applies it to a *row*, which is one value in each of many
//! invocations. The interpreter runs that loop on a work-group, and constant folding runs the closure on one lane.

#![allow(unsafe_code)] // To see a row as lanes, and to use the vector extensions that the CPU reports.

use half::f16;
use std::sync::LazyLock;

/// The lanes that are worked on together. A mask has one `u32` for them.
pub const CHUNK: usize = 32;

/// The storage of a row. [`CHUNK`] lanes of 32 bits or fewer take one of these, and as many 64-bit lanes take two.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C, align(64))]
pub struct Chunk([u32; CHUNK]);

impl Chunk {
    /// Every lane is 0.
    pub const ZERO: Chunk = Chunk([0; CHUNK]);
}

/// What holds a lane's bits, zero-extended: `u32` or `u64`.
///
/// # Safety
/// It is an integer of 4 or 8 bytes.
pub unsafe trait Word: Copy + Default + PartialEq + Into<u64> + 'static {
    /// Whether [`CHUNK`] of them take two chunks.
    const IS_WIDE: bool = size_of::<Self>() == 8;

    /// The low bits of a lane.
    fn truncate(bits: u64) -> Self;

    /// A row's storage, as its lanes.
    #[inline(always)]
    fn row(row: &[Chunk]) -> &[[Self; CHUNK]] {
        // SAFETY: no more bytes than the row has, which are plain bits and aligned for any word.
        unsafe { std::slice::from_raw_parts(row.as_ptr().cast(), row.len() >> usize::from(Self::IS_WIDE)) }
    }

    /// The same, to change.
    #[inline(always)]
    fn row_mut(row: &mut [Chunk]) -> &mut [[Self; CHUNK]] {
        // SAFETY: as above.
        unsafe { std::slice::from_raw_parts_mut(row.as_mut_ptr().cast(), row.len() >> usize::from(Self::IS_WIDE)) }
    }
}

// SAFETY: an integer.
unsafe impl Word for u32 {
    #[inline(always)]
    fn truncate(bits: u64) -> u32 {
        bits as u32
    }
}

// SAFETY: an integer.
unsafe impl Word for u64 {
    #[inline(always)]
    fn truncate(bits: u64) -> u64 {
        bits
    }
}

/// A Rust type that stands for one lane.
pub trait Lane: Copy + 'static {
    /// What holds its bits.
    type Word: Word;
    /// The lane with these bits.
    fn read(word: Self::Word) -> Self;
    /// Its bits, zero-extended.
    fn write(self) -> Self::Word;
}

macro_rules! lanes {
    ($($ty:ty: |$word:ident: $holder:ty| $read:expr, |$value:ident| $write:expr;)*) => {$(
        impl Lane for $ty {
            type Word = $holder;

            #[inline(always)]
            fn read($word: $holder) -> Self {
                $read
            }

            #[inline(always)]
            fn write(self) -> $holder {
                let $value = self;
                $write
            }
        }
    )*};
}

lanes! {
    bool: |word: u32| word != 0, |value| value as u32;
    u8: |word: u32| word as u8, |value| value as u32;
    i8: |word: u32| word as i8, |value| value as u8 as u32;
    u16: |word: u32| word as u16, |value| value as u32;
    i16: |word: u32| word as i16, |value| value as u16 as u32;
    u32: |word: u32| word, |value| value;
    i32: |word: u32| word as i32, |value| value as u32;
    u64: |word: u64| word, |value| value;
    i64: |word: u64| word as i64, |value| value as u64;
    f16: |word: u32| f16::from_bits(word as u16), |value| value.to_bits() as u32;
    f32: |word: u32| f32::from_bits(word), |value| value.to_bits();
    f64: |word: u64| f64::from_bits(word), |value| value.to_bits();
}

/// What a [`Kernel`] reads in many lanes.
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    /// These bits in each lane.
    Same(u64),
    /// A value for each lane.
    Row(&'a [Chunk]),
}

/// Finds the chunks of an [`Operand`] with no branch, whichever kind it is.
struct Source<'a, W> {
    chunks: &'a [[W; CHUNK]],
    /// Is and-ed with an index. It is 0 where one chunk stands for all.
    index_mask: usize,
}

/// One chunk that is aligned like those of a row.
#[repr(align(64))]
struct Repeated<W>([W; CHUNK]);

/// An element-wise operation of up to three operands, on certain types. [`unary`], [`binary`] and [`ternary`] make one.
pub struct Kernel(Box<dyn Stamp>);

/// A closure on scalars, with its types erased.
trait Stamp: Send + Sync {
    fn one(&self, a: u64, b: u64, c: u64) -> u64;

    /// # Safety
    /// [`has_vectors`] holds.
    unsafe fn rows(&self, out: &mut [Chunk], operands: &[Operand; 3], chunks: u32);
}

impl Kernel {
    /// The bits of the result in one lane. Operands that the operation lacks are ignored.
    #[inline]
    #[doc(hidden)]
    pub fn one(&self, [a, b, c]: [u64; 3]) -> u64 {
        self.0.one(a, b, c)
    }

    /// Fills those chunks of `out` whose bits are set in `chunks`.
    /// On a CPU without the vector extensions it does nothing, and returns `false`.
    #[inline]
    #[must_use]
    #[doc(hidden)]
    pub fn rows(&self, out: &mut [Chunk], operands: &[Operand; 3], chunks: u32) -> bool {
        if !has_vectors() {
            return false;
        }
        // SAFETY: just checked.
        unsafe { self.0.rows(out, operands, chunks) };
        true
    }
}

/// Whether the CPU runs the row loops. They are compiled once, which on x86-64 is for AVX2.
#[inline]
fn has_vectors() -> bool {
    static HAS_VECTORS: LazyLock<bool> = LazyLock::new(|| {
        #[cfg(target_arch = "x86_64")]
        return is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("popcnt");
        #[cfg(not(target_arch = "x86_64"))]
        true
    });
    *HAS_VECTORS
}

/// The places of the bits that are set, from the lowest up.
#[inline(always)]
pub fn ones(word: u32) -> Ones {
    Ones(word)
}

/// What [`ones`] gives.
pub struct Ones(u32);

impl Iterator for Ones {
    type Item = usize;

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        let place = std::num::NonZero::new(self.0)?.trailing_zeros();
        self.0 &= self.0 - 1;
        Some(place as usize)
    }
}

/// Runs `work`, which should be inlined, with the CPU's vector extensions where it has them.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,popcnt"))]
    unsafe fn with_vectors<R>(work: impl FnOnce() -> R) -> R {
        work()
    }

    // SAFETY: the CPU has just reported the features.
    if has_vectors() { unsafe { with_vectors(work) } } else { work() }
}

macro_rules! stamps {
    ($($name:ident($($row:ident: $lane:ident = $index:literal),*);)*) => {$(
        /// The kernel that applies `meaning` to each lane. Lanes are `bool`, integers of 8 to 64 bits, `f32` or `f64`.
        pub fn $name<$($lane: Lane,)* R: Lane>(meaning: impl Fn($($lane),*) -> R + Send + Sync + 'static) -> Kernel {
            struct Stamped<F, Signature>(F, std::marker::PhantomData<Signature>);

            impl<$($lane: Lane,)* R: Lane, F> Stamp for Stamped<F, fn($($lane),*) -> R>
            where
                F: Fn($($lane),*) -> R + Send + Sync,
            {
                fn one(&self, a: u64, b: u64, c: u64) -> u64 {
                    self.0($($lane::read(Word::truncate([a, b, c][$index]))),*).write().into()
                }

                #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2,fma,bmi1,popcnt"))]
                unsafe fn rows(&self, out: &mut [Chunk], operands: &[Operand; 3], chunks: u32) {
                    let end = chunks.checked_ilog2().map_or(0, |last| last as usize + 1);
                    let out = &mut R::Word::row_mut(out)[..end];
                    $(
                        let repeated;
                        let $row = match operands[$index] {
                            Operand::Row(row) => {
                                Source { chunks: &$lane::Word::row(row)[..end], index_mask: usize::MAX }
                            }
                            Operand::Same(bits) => {
                                repeated = Repeated([$lane::Word::truncate(bits); CHUNK]);
                                Source { chunks: std::slice::from_ref(&repeated.0), index_mask: 0 }
                            }
                        };
                    )*
                    for at in ones(chunks) {
                        // SAFETY: `at` is below `end`, and each row has just been cut to that length.
                        let (out, $($row),*) =
                            unsafe { (out.get_unchecked_mut(at), $($row.chunks.get_unchecked(at & $row.index_mask)),*) };
                        for lane in 0..CHUNK {
                            out[lane] = self.0($($lane::read($row[lane])),*).write();
                        }
                    }
                }
            }

            Kernel(Box::new(Stamped(meaning, std::marker::PhantomData::<fn($($lane),*) -> R>)))
        }
    )*};
}

stamps! {
    unary(a: A = 0);
    binary(a: A = 0, b: B = 1);
    ternary(a: A = 0, b: B = 1, c: C = 2);
}
