//! Changing a function by local rules: [patterns](Pattern) on a worklist, and the [conversion](TypeConversion) of each
//! value of some type into any number of others.

mod convert;

mod hooks;
mod worklist;

pub use convert::{Converter, TypeConversion, Types, receive, send};
pub use hooks::{canonicalize, expand, fold, lower};
pub use worklist::{Pattern, Rewrite, apply};
