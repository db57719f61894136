//! What the passes, the back end and the interpreter may ask about the IR without changing it.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

pub mod address;
pub mod alias;
pub mod bits;
pub mod call_graph;
pub mod cost;
pub mod effects;
pub mod floats;
pub mod loops;
pub mod roots;
pub mod uniformity;
