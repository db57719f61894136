//! The interpreter, as its users see it.

mod checks;
mod debugger;
mod execution;
mod extensions;
mod foreign;
mod inside;
mod lanes;
mod packing;
mod requested;
#[path = "../support/mod.rs"]
mod support;
mod tensors;
mod textures;
mod written;
