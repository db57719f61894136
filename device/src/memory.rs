//! Memory, and views into it. The host's own memory is one more kind, so a copy to or from a device is just a copy.
//! Invariant: a view lies within its memory, and keeps it alive.

#![allow(unsafe_code, reason = "kernels and the host share memory, so it is reached through raw pointers")]

use crate::{code, failure, refusal};
use aclspv_common::diagnostic::Result;
use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::any::Any;
use std::ptr::NonNull;
use std::sync::Arc;

/// A range of bytes in one allocation. Its clones and slices share those bytes.
#[derive(Clone)]
pub struct View {
    memory: Arc<Memory>,
    offset: u64,
    size: u64,
}

struct Memory {
    size: u64,
    /// Where the host sees it, if it does.
    mapped: Option<NonNull<u8>>,
    /// The device's own handle to it. Dropping that frees the memory.
    owner: Box<dyn Any + Send + Sync>,
}

// SAFETY: the pointer is only ever used to copy bytes in and out, and the owner may be shared.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

/// An allocation on the host's heap.
struct Block {
    address: usize,
    layout: Layout,
}

impl Drop for Block {
    fn drop(&mut self) {
        // SAFETY: it was allocated with this layout, and the last view of it is gone.
        unsafe { dealloc(std::ptr::with_exposed_provenance_mut(self.address), self.layout) }
    }
}

impl View {
    /// A buffer that a kernel takes starts at a multiple of this. No Vulkan device asks for more.
    pub const ALIGNMENT: u64 = 256;
    /// A kernel may read a buffer as 16-byte vectors, so every allocation is a multiple of this long.
    pub const GRANULE: u64 = 16;

    /// The whole of a device's new allocation.
    ///
    /// # Safety
    /// `mapped`, if given, can be read and written for `size` bytes until `owner` is dropped.
    pub unsafe fn new(size: u64, mapped: Option<NonNull<u8>>, owner: impl Any + Send + Sync) -> View {
        View { memory: Arc::new(Memory { size, mapped, owner: Box::new(owner) }), offset: 0, size }
    }

    /// The caller's own memory.
    ///
    /// # Safety
    /// It stays valid, and is not used through a reference, until the commands that name this view have finished.
    /// If it may not be written, none of them writes to it.
    pub unsafe fn lent(start: *mut u8, size: usize) -> View {
        // SAFETY: the caller's promise.
        unsafe { View::new(size as u64, Some(NonNull::new(start).unwrap_or(NonNull::dangling())), ()) }
    }

    /// Zeros in the host's memory.
    pub fn on_host(size: u64) -> Result<View> {
        let exhausted = || failure(code::OUT_OF_MEMORY, format!("the host has no room for {size} more bytes"));
        let padded = size.checked_next_multiple_of(View::GRANULE).ok_or_else(exhausted)?;
        // It is aligned by hand: asked for a large alignment, the allocator would touch every page to clear it.
        let total = usize::try_from(padded.saturating_add(View::ALIGNMENT)).map_err(|_| exhausted())?;
        let layout = Layout::from_size_align(total, 1).map_err(|_| exhausted())?;
        // SAFETY: the layout is not empty, and has room for `padded` bytes after the first aligned address.
        unsafe {
            let start = NonNull::new(alloc_zeroed(layout)).ok_or_else(exhausted)?;
            crate::prefer_huge_pages(std::slice::from_raw_parts_mut(start.as_ptr().cast(), total));
            let block = Block { address: start.as_ptr().expose_provenance(), layout };
            let aligned = start.add(start.align_offset(View::ALIGNMENT as usize));
            Ok(View { size, ..View::new(padded, Some(aligned), block) })
        }
    }

    /// A copy of `bytes` in the host's memory.
    pub fn holding(bytes: &[u8]) -> Result<View> {
        let view = View::on_host(bytes.len() as u64)?;
        let start = view.mapped().expect("it is the host's");
        // SAFETY: the memory is new, and as long as `bytes`.
        unsafe { start.as_ptr().copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(view)
    }

    /// A copy of the bytes, if the host sees them.
    pub fn to_vec(&self) -> Option<Vec<u8>> {
        let (start, mut bytes) = (self.mapped()?, vec![0; self.size as usize]);
        // SAFETY: both are this long, and the vector is new.
        unsafe { start.as_ptr().copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
        Some(bytes)
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Where it starts in its allocation.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// The address of its first byte, if the host sees it.
    pub fn mapped(&self) -> Option<NonNull<u8>> {
        // SAFETY: the view lies within the mapping.
        self.memory.mapped.map(|start| unsafe { start.add(self.offset as usize) })
    }

    /// The device's own handle to the allocation, if that is a `T`.
    pub fn owner<T: Any>(&self) -> Option<&T> {
        self.memory.owner.downcast_ref()
    }

    pub fn slice(&self, offset: u64, size: u64) -> Result<View> {
        if offset.checked_add(size).is_none_or(|end| end > self.size) {
            return Err(refusal(format!("{size} bytes at offset {offset} do not fit in a buffer of {}", self.size)));
        }
        Ok(View { memory: self.memory.clone(), offset: self.offset + offset, size })
    }

    /// Its size rounded up to a multiple of `unit`, as far as its allocation goes.
    pub fn padded_size(&self, unit: u64) -> u64 {
        self.size.next_multiple_of(unit).min(self.memory.size - self.offset)
    }

    pub fn shares_memory_with(&self, other: &View) -> bool {
        Arc::ptr_eq(&self.memory, &other.memory)
    }

    pub fn overlaps(&self, other: &View) -> bool {
        self.shares_memory_with(other)
            && self.offset < other.offset + other.size
            && other.offset < self.offset + self.size
    }

    /// Repeats `pattern` through memory that the host sees. Gives whether it does see it.
    pub fn fill_on_host(&self, pattern: &[u8]) -> bool {
        let (Some(start), size) = (self.mapped(), self.size as usize) else { return false };
        let mut done = pattern.len().min(size);
        // SAFETY: every copy ends within the view, and reads only the bytes before those that it writes.
        unsafe {
            if let Some(&byte) = pattern.first().filter(|&&first| pattern.iter().all(|&byte| byte == first)) {
                start.write_bytes(byte, size);
                return true;
            }
            start.as_ptr().copy_from_nonoverlapping(pattern.as_ptr(), done);
            while done > 0 && done < size {
                let more = done.min(size - done);
                start.add(done).copy_from_nonoverlapping(start, more);
                done += more;
            }
        }
        true
    }
}

/// Views are equal if they are the same bytes, not if they hold equal ones.
impl PartialEq for View {
    fn eq(&self, other: &View) -> bool {
        self.shares_memory_with(other) && (self.offset, self.size) == (other.offset, other.size)
    }
}

impl std::fmt::Debug for View {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_struct("View").field("offset", &self.offset).field("size", &self.size).finish_non_exhaustive()
    }
}
