//! The built-in functions, on the interpreter and on Vulkan, against references computed here.

mod accuracy;
mod conversions;
mod division;
mod facts;
mod images;
mod integers;
mod overloads;
mod printf;
mod probe;
mod references;
mod scopes;
#[path = "../support/mod.rs"]
mod support;
mod wide;
