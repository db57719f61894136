//! A dialect, and the types that it defines.

use crate::{Attr, OpDef, Type};

/// A named set of operations and types, which [`ops!`](crate::ops) defines.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Dialect {
    /// What the names of its operations start with.
    pub name: &'static str,
    /// Its manual.
    pub doc: &'static str,
    /// Its operations.
    pub ops: &'static [OpDef],
    /// Its types. A dialect that lists none may use any, and they are not checked.
    pub types: &'static [TypeDef],
}

impl Dialect {
    #[doc(hidden)]
    pub const fn new(name: &'static str, doc: &'static str, ops: &'static [OpDef]) -> Dialect {
        Dialect { name, doc, ops, types: &[] }
    }

    #[doc(hidden)]
    pub const fn with_types(self, types: &'static [TypeDef]) -> Dialect {
        Dialect { types, ..self }
    }
}

/// The definition of a family of types, which differ in their parameters.
///
/// A value of such a type is *carried* by a number or a vector. That is what memory holds, what the interpreter computes
/// with, and what is left once the dialect is lowered.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TypeDef {
    /// With its dialect, as in `complex.number`.
    pub name: &'static str,
    /// Its manual.
    pub doc: &'static str,
    pub(crate) carrier: fn(&[Attr]) -> Result<Type, String>,
}

impl TypeDef {
    /// `carrier` is also the verifier: it gives the carrier for some parameters, or else says what is wrong with them.
    pub const fn new(name: &'static str, doc: &'static str, carrier: fn(&[Attr]) -> Result<Type, String>) -> TypeDef {
        TypeDef { name, doc, carrier }
    }
}
