//! Memory that invocations share, on any thread.
//! Invariant: every access is checked against the length. One that misses reads 0, writes nothing, and says so.

// Kernels may race, so the bytes are reached through a raw pointer and never through a reference, and one lane's access
// is a relaxed atomic. Rust has no such access to a vector, so the accesses of many lanes at once are plain copies.
// A race gives some bits to a lane, where they are checked like any others before they can index anything.
#![allow(unsafe_code)]

mod lanes;
mod records;

pub use lanes::element_at;

use aclspv_device::View;
use aclspv_ir::eval::Word;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};
use std::sync::atomic::{AtomicU8, AtomicU16, AtomicU32, AtomicU64};

#[derive(Clone)]
pub struct Bytes<'a> {
    start: *mut u8,
    length: usize,
    _owner: Option<Arc<Vec<AtomicU64>>>,
    _lender: PhantomData<&'a View>,
}

// SAFETY: it is a shared slice of cells that are only ever copied in and out.
unsafe impl Send for Bytes<'_> {}
// SAFETY: as above.
unsafe impl Sync for Bytes<'_> {}

/// An unsigned integer in memory.
pub trait Element: Copy + Into<u64> + 'static {
    type Word: Word;
    fn truncate(bits: u64) -> Self;
    /// # Safety
    /// `place` can be read. It need not be aligned.
    unsafe fn load(place: *mut Self) -> Self;
    /// # Safety
    /// `place` can be written. It need not be aligned.
    unsafe fn store(self, place: *mut Self);
}

macro_rules! elements {
    ($($element:ty: $word:ty, $atomic:ty);*) => {$(
        impl Element for $element {
            type Word = $word;

            #[inline(always)]
            fn truncate(bits: u64) -> Self {
                bits as $element
            }

            #[inline(always)]
            unsafe fn load(place: *mut Self) -> Self {
                // SAFETY: the caller's promise, and each atomic is aligned.
                unsafe {
                    if place.is_aligned() {
                        return <$atomic>::from_ptr(place).load(Relaxed);
                    }
                    let byte = |index| AtomicU8::from_ptr(place.cast::<u8>().add(index)).load(Relaxed);
                    Self::from_ne_bytes(std::array::from_fn(byte))
                }
            }

            #[inline(always)]
            unsafe fn store(self, place: *mut Self) {
                // SAFETY: as for `load`.
                unsafe {
                    if place.is_aligned() {
                        return <$atomic>::from_ptr(place).store(self, Relaxed);
                    }
                    for (index, byte) in self.to_ne_bytes().into_iter().enumerate() {
                        AtomicU8::from_ptr(place.cast::<u8>().add(index)).store(byte, Relaxed);
                    }
                }
            }
        }
    )*};
}

elements!(u8: u32, AtomicU8; u16: u32, AtomicU16; u32: u32, AtomicU32; u64: u64, AtomicU64);

/// Evaluates an expression with `$element` as the [`Element`] of `$size` bytes.
macro_rules! with_element {
    ($element:ident = $size:expr => $body:expr) => {
        with_element!($element, $size, $body, 1 => u8, 2 => u16, 4 => u32, _ => u64)
    };
    ($element:ident, $size:expr, $body:expr, $($bytes:pat => $ty:ty),*) => {
        match $size {
            $($bytes => {
                type $element = $ty;
                $body
            })*
        }
    };
}
pub(crate) use with_element;

impl<'a> Bytes<'a> {
    /// At most `length` bytes from the start of a view, if the host sees it.
    pub fn of(view: &'a View, length: u64) -> Option<Self> {
        let length = length.min(view.padded_size(View::GRANULE)) as usize;
        Some(Bytes { start: view.mapped()?.as_ptr(), length, _owner: None, _lender: PhantomData })
    }

    /// `length` bytes of its own, which begin with as much of `first` as fits and go on with zeros.
    pub fn owned(first: &[u8], length: usize) -> Self {
        let owner = Arc::new(std::iter::repeat_with(AtomicU64::default).take(length.div_ceil(8)).collect::<Vec<_>>());
        let start = owner.as_ptr().cast_mut().cast::<u8>();
        // SAFETY: the new cells hold at least `length` bytes.
        unsafe { start.copy_from_nonoverlapping(first.as_ptr(), first.len().min(length)) };
        Bytes { start, length, _owner: Some(owner), _lender: PhantomData }
    }

    /// At most `length` of them, from `offset` on.
    pub fn part(self, offset: usize, length: usize) -> Self {
        let offset = offset.min(self.length);
        Bytes { start: self.start.wrapping_add(offset), length: length.min(self.length - offset), ..self }
    }

    /// The same bytes. A loop that has this on its stack need not read their start and length again after each store.
    #[inline(always)]
    fn borrowed(&self) -> Bytes<'_> {
        Bytes { start: self.start, length: self.length, _owner: None, _lender: PhantomData }
    }

    /// Whether both start at the same byte.
    pub fn is_same_as(&self, other: &Bytes) -> bool {
        self.start == other.start
    }

    pub fn len(&self) -> usize {
        self.length
    }

    pub fn fill(&self, byte: u8) {
        // SAFETY: exactly the bytes that it stands for.
        unsafe { self.start.write_bytes(byte, self.length) }
    }

    /// Fills as much of `out` as there are bytes from `offset` on.
    pub fn copy_to(&self, offset: usize, out: &mut [u8]) {
        if let Some(rest) = self.length.checked_sub(offset) {
            // SAFETY: within both, which differ since `out` is borrowed alone.
            unsafe { self.start.add(offset).copy_to_nonoverlapping(out.as_mut_ptr(), out.len().min(rest)) }
        }
    }

    /// Writes as much of `first` as fits at their start.
    pub fn copy_from(&self, first: &[u8]) {
        // SAFETY: within both, which differ since these bytes are never borrowed.
        unsafe { self.start.copy_from_nonoverlapping(first.as_ptr(), first.len().min(self.length)) }
    }

    #[inline(always)]
    fn place<E>(&self, offset: usize) -> Option<*mut E> {
        (offset.checked_add(size_of::<E>())? <= self.length).then(|| self.start.wrapping_add(offset).cast())
    }

    #[inline(always)]
    pub fn read<E: Element>(&self, offset: usize) -> Option<u64> {
        // SAFETY: `place` has checked the bounds.
        self.place::<E>(offset).map(|place| unsafe { E::load(place) }.into())
    }

    #[inline(always)]
    pub fn write<E: Element>(&self, offset: usize, bits: u64) -> Option<()> {
        // SAFETY: `place` has checked the bounds.
        self.place::<E>(offset).map(|place| unsafe { E::truncate(bits).store(place) })
    }

    /// Changes an element, and gives the old value. If `is_contended`, no thread comes between, given 4 or 8 aligned bytes.
    #[inline(always)]
    pub fn update<E: Element>(&self, offset: usize, is_contended: bool, change: impl Fn(u64) -> u64) -> Option<u64> {
        let place = self.place::<E>(offset)?;
        if !is_contended || size_of::<E>() < 4 || place.addr() % size_of::<E>() != 0 {
            let old = self.read::<E>(offset)?;
            return self.write::<E>(offset, change(old)).map(|()| old);
        }
        // SAFETY: it is in bounds, and aligned to its size.
        Some(unsafe {
            if size_of::<E>() == 8 {
                AtomicU64::from_ptr(place.cast()).update(AcqRel, Acquire, change)
            } else {
                AtomicU32::from_ptr(place.cast()).update(AcqRel, Acquire, |old| change(old.into()) as u32).into()
            }
        })
    }
}
