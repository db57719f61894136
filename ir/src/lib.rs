//! The IR: operations, regions, blocks, values, types and attributes. It names no dialect.

mod attr;
mod body;
mod builder;
mod context;
mod definition;
pub mod eval;
mod ids;
pub mod manager;
mod module;
mod pass;
pub mod text;
mod types;
mod verify;

pub use attr::{Attr, Attrs, Name};
pub use body::{Body, Mapping, Place, Use, ValueDef, Values};
pub use builder::Builder;
pub use context::{Context, DialectType};
pub use definition::{AttrKind, Class, Count, Dialect, OpDef, OpKind, Proposal, Traits};
pub use ids::{Block, Id, Op, Region, SideTable, Value};
pub use module::{Item, Module, Surroundings};
pub use pass::{PassContext, PassDef, PassOption, Run};
pub use types::{Sign, Space, Type, TypeKind};
pub use verify::verify;
