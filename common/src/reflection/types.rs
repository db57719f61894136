//! What the record says of C's types as data, so that no host has to read a type's name.

use super::Reflection;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// What the bytes of an argument, a member or a constant hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum DataType {
    /// A byte that is 0 or 1.
    Bool,
    /// A scalar or a vector.
    Number(NumberType),
    /// A scalar in an `atomic_*` type.
    Atomic(NumberType),
    /// A struct or a union.
    Struct {
        /// Its place in [`Reflection::structs`].
        index: u32,
    },
    /// The `CLK_*` bits of a `sampler_t`.
    Sampler,
    /// Anything else, such as `void`, a pointer or an image.
    #[default]
    #[serde(other)]
    Other,
}

/// A scalar or vector type. Three lanes take the room of four.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NumberType {
    /// How the bits of a lane are read.
    pub class: NumberClass,
    /// The bytes of one lane.
    pub size: u8,
    /// 1 for a scalar.
    pub lanes: u8,
}

/// How the bits of a number are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum NumberClass {
    /// An integer in two's complement.
    Signed,
    /// An integer with no sign.
    Unsigned,
    /// An IEEE 754 float.
    Float,
}

/// A kernel's parameter in the terms of OpenCL's `clGetKernelArgInfo`. No optimisation changes it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Declaration {
    /// With its typedef name and without qualifiers: `uint`, `Particle*`, `struct Node*`, `image2d_t`.
    #[serde(rename = "type")]
    pub type_name: String,
    /// Where a pointer points. An image is global, and a value is private.
    pub address_space: AddressSpace,
    /// Only an image has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub access: Option<AccessQualifier>,
    /// It points to `const` or `__constant` data.
    #[serde(rename = "const", skip_serializing_if = "std::ops::Not::not")]
    pub is_const: bool,
    /// It is a `restrict` pointer.
    #[serde(rename = "restrict", skip_serializing_if = "std::ops::Not::not")]
    pub is_restrict: bool,
    /// It points to `volatile` data.
    #[serde(rename = "volatile", skip_serializing_if = "std::ops::Not::not")]
    pub is_volatile: bool,
}

/// The address spaces that a kernel's parameter can have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum AddressSpace {
    /// `__private`
    #[default]
    Private,
    /// `__global`
    Global,
    /// `__constant`
    Constant,
    /// `__local`
    Local,
}

/// What a kernel may do with an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AccessQualifier {
    /// `__read_only`
    ReadOnly,
    /// `__write_only`
    WriteOnly,
    /// `__read_write`
    ReadWrite,
}

const SCALARS: [(&str, NumberClass, u8); 11] = [
    ("char", NumberClass::Signed, 1),
    ("uchar", NumberClass::Unsigned, 1),
    ("short", NumberClass::Signed, 2),
    ("ushort", NumberClass::Unsigned, 2),
    ("int", NumberClass::Signed, 4),
    ("uint", NumberClass::Unsigned, 4),
    ("long", NumberClass::Signed, 8),
    ("ulong", NumberClass::Unsigned, 8),
    ("half", NumberClass::Float, 2),
    ("float", NumberClass::Float, 4),
    ("double", NumberClass::Float, 8),
];
const LANES: [(&str, u8); 6] = [("", 1), ("2", 2), ("3", 3), ("4", 4), ("8", 8), ("16", 16)];

impl NumberType {
    /// The type with a name such as `uint` or `float4`.
    #[doc(hidden)]
    pub fn named(name: &str) -> Option<NumberType> {
        let (scalar, suffix) = name.split_at(name.trim_end_matches(|letter: char| letter.is_ascii_digit()).len());
        let &(_, class, size) = SCALARS.iter().find(|entry| entry.0 == scalar)?;
        LANES.iter().find(|entry| entry.0 == suffix).map(|&(_, lanes)| NumberType { class, size, lanes })
    }

    /// `None` if OpenCL C has no such type.
    #[doc(hidden)]
    pub fn name(self) -> Option<String> {
        let scalar = SCALARS.iter().find(|entry| (entry.1, entry.2) == (self.class, self.size))?.0;
        LANES.iter().find(|entry| entry.1 == self.lanes).map(|(suffix, _)| [scalar, suffix].concat())
    }
}

impl DataType {
    /// The scalar or vector that it is, atomic or not.
    pub fn number(self) -> Option<NumberType> {
        if let DataType::Number(number) | DataType::Atomic(number) = self { Some(number) } else { None }
    }

    pub(super) fn is_other(&self) -> bool {
        *self == DataType::Other
    }

    /// Reads the name of any type but a struct, for the records and IR text of release 0.1, which have only names.
    #[doc(hidden)]
    pub fn named(name: &str) -> DataType {
        match (name, name.strip_prefix("atomic_")) {
            ("bool", _) => DataType::Bool,
            ("sampler_t", _) => DataType::Sampler,
            (_, Some(scalar)) => NumberType::named(scalar).map_or(DataType::Other, DataType::Atomic),
            _ => NumberType::named(name).map_or(DataType::Other, DataType::Number),
        }
    }
}

impl Reflection {
    /// Completes a record of release 0.1. A name that two structs share is left as `Other`.
    #[doc(hidden)]
    pub fn with_data_types(mut self) -> Reflection {
        let mut structs = HashMap::new();
        for (index, layout) in (0..).zip(&self.structs) {
            let known = structs.entry(layout.name.clone());
            known.and_modify(|known| *known = DataType::Other).or_insert(DataType::Struct { index });
        }
        let complete = |data_type: &mut DataType, name: &str| {
            let element = name.split_once('[').map_or(name, |(element, _)| element);
            if data_type.is_other() {
                *data_type = structs.get(element).copied().unwrap_or_else(|| DataType::named(element));
            }
        };
        for member in self.structs.iter_mut().flat_map(|layout| &mut layout.members) {
            complete(&mut member.data_type, &member.type_name);
        }
        for constant in &mut self.spec_constants {
            complete(&mut constant.data_type, &constant.type_name);
        }
        for kernel in &mut self.kernels {
            complete(&mut kernel.result_data_type, kernel.result_type.as_deref().unwrap_or_default());
            kernel.args.iter_mut().for_each(|argument| complete(&mut argument.data_type, &argument.type_name));
        }
        self
    }
}
