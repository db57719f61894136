//! What a definition can ask of an operation's values, attributes, regions and successors.

use crate::{Attr, Type};
use std::fmt;

/// The types that one operand or result may have. The first five take vectors too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Class {
    /// A boolean.
    Bool,
    /// An integer.
    Int,
    /// A float.
    Float,
    /// An integer or a boolean.
    IntOrBool,
    /// An integer or a float.
    Number,
    /// A pointer into any space.
    Pointer,
    /// A vector of anything.
    Vector,
    /// Any one value.
    Any,
    /// This type alone.
    Exactly(Type),
    /// The type of the operand at this index.
    Like(usize),
    /// A boolean for each lane of the operand at this index.
    MaskOf(usize),
    /// Any number of further values. It comes last.
    Rest,
    /// The type of a dialect that has this full name, with any parameters.
    Dialect(&'static str),
}

/// As messages and the manual name it.
impl fmt::Display for Class {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Class::Bool => "a boolean",
            Class::Int => "an integer",
            Class::Float => "a float",
            Class::IntOrBool => "an integer or boolean",
            Class::Number => "a number",
            Class::Pointer => "a pointer",
            Class::Vector => "a vector",
            Class::Any => "any value",
            Class::Rest => "any number of values",
            Class::Exactly(ty) => return write!(f, "{ty}"),
            Class::Dialect(name) => return write!(f, "a !{name}"),
            Class::Like(index) => return write!(f, "the type of operand {index}"),
            Class::MaskOf(index) => return write!(f, "a boolean for each lane of operand {index}"),
        })
    }
}

/// What a required attribute must be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AttrKind {
    /// An integer.
    Int,
    /// A number of bytes, up to 4 GiB.
    Size,
    /// A power of two, up to 1 GiB.
    Alignment,
    /// A string.
    Str,
    /// It names an item that the module has.
    Symbol,
    /// A type.
    Type,
    /// A list of anything.
    List,
}

impl AttrKind {
    /// Whether `attr` is of this kind.
    #[doc(hidden)]
    pub fn admits(self, attr: &Attr) -> bool {
        match (self, attr) {
            (AttrKind::Int, Attr::Int(_))
            | (AttrKind::Size, Attr::Int(0..=0x1_0000_0000))
            | (AttrKind::Str, Attr::Str(_))
            | (AttrKind::Symbol, Attr::Symbol(_))
            | (AttrKind::Type, Attr::Type(_))
            | (AttrKind::List, Attr::List(_)) => true,
            (AttrKind::Alignment, Attr::Int(bytes @ 1..=0x4000_0000)) => bytes.count_ones() == 1,
            _ => false,
        }
    }
}

impl fmt::Display for AttrKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            AttrKind::Int => "an integer",
            AttrKind::Size => "a size of at most 4 GiB",
            AttrKind::Alignment => "a power of two of at most 1 GiB",
            AttrKind::Str => "a string",
            AttrKind::Symbol => "a symbol",
            AttrKind::Type => "a type",
            AttrKind::List => "a list",
        })
    }
}

/// How many regions or successors an operation has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Count {
    /// This many.
    Exactly(usize),
    /// Any number.
    Any,
}
