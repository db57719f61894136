//! The lane-batched interpreter.
