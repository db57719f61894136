//! The IR: operations, regions, blocks, values, types and attributes. It names no dialect.
//!
//! `aclspv-plugin` re-exports much of this crate. What is documented on those types is a promise to plug-ins, so a
//! member that only the compiler needs, or that shows another crate's type, is `#[doc(hidden)]`.

#![warn(missing_docs)]

mod attr;
mod body;
mod builder;
mod context;
mod definition;
mod dialect;
pub mod eval;
mod ids;
mod interface;
mod macros;
#[doc(hidden)]
pub mod manager;
mod module;
mod pass;
pub mod rewrite;
mod signature;
pub mod text;
mod traits;
mod types;
mod verify;

pub use attr::{Attr, Attrs, Name};
pub use body::{Body, Mapping, Place, Use, ValueDef, Values};
pub use builder::Builder;
pub use context::{Context, DialectType};
pub use definition::{OpDef, OpKind, Proposal};
pub use dialect::{Dialect, TypeDef};
pub use ids::{Block, Id, Op, Region, SideTable, Value};
pub use interface::{Flow, Join, PointerUse};
pub use macros::FromAttr;
pub use module::{Item, Module, Surroundings};
pub use pass::{PassContext, PassDef, PassOption, Run};
pub use signature::{AttrKind, Class, Count};
pub use traits::Traits;
pub use types::{Sign, Space, Type, TypeKind};
pub use verify::verify;
