//! The names that a declaration gives to types. The checker sees through typedefs and enums, so a [`Type`] has none.
//! They travel beside it, for the IR and the reflection record.

use super::{EnumId, Scalar, Type, Types};
use crate::preprocess::Symbol;

/// The typedef or enum that a declaration's specifiers name. Its declarator may derive pointers and arrays from that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Alias {
    /// What it stands for.
    pub ty: Type,
    pub typedef: Option<Symbol>,
    /// The enum that it is, or that the typedef means.
    pub enumeration: Option<EnumId>,
}

#[derive(Debug)]
pub struct Enum {
    pub tag: Option<Symbol>,
    pub underlying: Scalar,
    pub enumerators: Vec<(Symbol, i128)>,
}

impl Alias {
    /// An access qualifier changes the type of an image, but not its name.
    pub fn stands_for(self, ty: Type) -> bool {
        self.ty == ty || matches!((self.ty, ty), (Type::Image(_), Type::Image(_)))
    }
}

impl Types {
    pub fn add_enum(&mut self, definition: Enum) -> EnumId {
        self.enums.push(definition);
        EnumId(self.enums.len() as u32 - 1)
    }
}
