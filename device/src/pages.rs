//! Large buffers in the host's memory. Faulting one in by small pages takes longer than most kernels take to fill it.

use std::mem::MaybeUninit;

/// The size of a huge page on x86-64 and Arm. A smaller buffer has no use for one.
const HUGE_PAGE: usize = 2 << 20;
/// A multiple of every system's small page, since advice is given for whole pages.
const SMALL_PAGES: usize = 64 << 10;

/// Asks the system to back memory that is still untouched with huge pages. It is only advice, and may be ignored.
#[allow(unsafe_code)]
pub fn prefer_huge_pages(memory: &mut [MaybeUninit<u8>]) {
    if memory.len() < HUGE_PAGE {
        return;
    }
    let skipped = memory.as_ptr().align_offset(SMALL_PAGES);
    let length = (memory.len() - skipped) / SMALL_PAGES * SMALL_PAGES;
    let _pages = &mut memory[skipped..][..length];
    #[cfg(target_os = "linux")]
    // SAFETY: the pages are the caller's, and this advice changes none of their bytes.
    unsafe {
        libc::madvise(_pages.as_mut_ptr().cast(), length, libc::MADV_HUGEPAGE);
    }
}
