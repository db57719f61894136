//! The stack on which the compiler's recursive walks run.

/// The limits on nesting keep every recursive walk within this. Pages that are never touched cost nothing.
const STACK_SIZE: usize = 256 << 20;

/// Runs `work` on a stack that is deep enough for any input, whatever thread calls it.
pub fn with_deep_stack<T>(work: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(STACK_SIZE / 2, STACK_SIZE, work)
}
