//! What passes may ask about the IR without changing it.

pub mod address;
pub mod bits;
pub mod call_graph;
pub mod cost;
pub mod counter;
pub mod effects;
