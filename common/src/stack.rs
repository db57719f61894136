//! The stack on which the compiler's recursive walks run.

use std::thread;

/// The limits on nesting keep every recursive walk within this. Pages that are never touched take no memory.
const STACK_SIZE: usize = 256 << 20;

/// Runs `work` on a stack that is deep enough for any input, whatever thread calls it.
///
/// A thread with a shallow stack gets another for the time of the call. Windows counts all of that one against its
/// limit of committed memory, but only the used part of a thread's own. So a pool of workers uses [`deep_thread`].
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_SIZE / 2, STACK_SIZE, work)
}

/// A thread whose own stack is deep enough.
pub fn deep_thread() -> thread::Builder {
    thread::Builder::new().stack_size(STACK_SIZE)
}
