//! The stack on which the compiler's recursive walks run.

#[cfg(not(all(windows, target_arch = "x86_64")))]
use stacker::maybe_grow;
use std::thread;

/// The limits on nesting keep every recursive walk within this. Pages that are never touched take no memory.
const STACK_SIZE: usize = 256 << 20;

/// Runs `work` on a stack that is deep enough for any input, whatever thread calls it.
///
/// A thread with a shallow stack gets another for the time of the call. A pool of workers saves that with [`deep_thread`].
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    maybe_grow(STACK_SIZE / 2, STACK_SIZE, work)
}

/// Like `stacker`'s function, whose new stack would count in full against Windows's limit of committed memory.
/// This one is only reserved, and is committed page by page as it grows.
#[cfg(all(windows, target_arch = "x86_64"))]
fn maybe_grow<T>(needed: usize, size: usize, work: impl FnOnce() -> T) -> T {
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
    // `stacker` measures only the thread's own stack.
    thread_local!(static HAS_GROWN: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });
    if HAS_GROWN.get() || stacker::remaining_stack().is_some_and(|left| left >= needed) {
        return work();
    }
    let stack = corosensei::stack::DefaultStack::new(size).expect("the address space has room for a stack");
    HAS_GROWN.set(true);
    let outcome = catch_unwind(AssertUnwindSafe(|| corosensei::on_stack(stack, work)));
    HAS_GROWN.set(false);
    outcome.unwrap_or_else(|panic| resume_unwind(panic))
}

/// A thread whose own stack is deep enough.
pub fn deep_thread() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_SIZE)
}
