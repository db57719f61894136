//! The interpreter, as its users see it.

mod checks;
mod execution;
mod extensions;
mod foreign;
mod inside;
#[path = "../support/mod.rs"]
mod support;
mod textures;
mod written;
