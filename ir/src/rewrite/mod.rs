//! Changing a function by local rules: [patterns](Pattern) on a worklist, and the [conversion](TypeConversion) of each
//! value of some type into any number of others.

mod convert;
mod expand;
mod hooks;
mod worklist;

pub use convert::{Converter, TypeConversion, Types, receive, send};
pub use expand::expand;
pub use hooks::{canonicalize, fold, lower};
pub use worklist::{Pattern, Rewrite, apply};
