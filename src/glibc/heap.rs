//! Sets glibc's heap up for a process that may live for only a few milliseconds.

const HUGE_PAGE: usize = 2 << 20;
/// The most that glibc would come to by itself. A block below it is taken from the heap, and not mapped apart.
const LARGEST_BLOCK: i32 = 32 << 20;

/// Makes the next allocations lie in one huge page, so that a compile has one page fault where it had hundreds.
/// All of this is advice: a system that does not take it still works.
pub fn prepare() {
    // SAFETY: these settings change only where blocks are placed.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, LARGEST_BLOCK);
        libc::mallopt(libc::M_TRIM_THRESHOLD, 2 * LARGEST_BLOCK);
        // The validator frees thousands of small blocks, which "fast bins" would only go over twice.
        libc::mallopt(libc::M_MXFAST, 0);
    }
    // A huge page starts at a multiple of its size. A block that is never touched fills the heap up to there.
    let mut filler = Vec::<u8>::with_capacity(2 * HUGE_PAGE);
    let gap = HUGE_PAGE - filler.as_ptr().addr() % HUGE_PAGE;
    // SAFETY: the range lies inside the block, and the advice changes none of its bytes.
    unsafe { libc::madvise(filler.as_mut_ptr().add(gap).cast(), HUGE_PAGE, libc::MADV_HUGEPAGE) };
    filler.shrink_to(gap);
    std::mem::forget(filler);
}
