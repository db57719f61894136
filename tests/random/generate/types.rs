//! Number types, and structs and unions of them.

use super::{Generator, Place};
use crate::shrink::optional;
use std::fmt;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Ty {
    pub kind: Kind,
    pub bits: u32,
    pub lanes: u32,
}

impl Ty {
    pub const UINT: Ty = Ty { kind: Kind::Unsigned, bits: 32, lanes: 1 };
    pub const UCHAR: Ty = Ty { bits: 8, ..Ty::UINT };

    pub fn size(self) -> u32 {
        self.bits / 8 * self.lanes.next_power_of_two()
    }

    pub fn with_lanes(self, lanes: u32) -> Ty {
        Ty { lanes, ..self }
    }

    pub fn with_kind(self, kind: Kind) -> Ty {
        Ty { kind, ..self }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let width = self.bits.ilog2() as usize - 3;
        f.write_str(match self.kind {
            Kind::Signed => ["char", "short", "int", "long"][width],
            Kind::Unsigned => ["uchar", "ushort", "uint", "ulong"][width],
            Kind::Float => ["", "half", "float", "double"][width],
        })?;
        if self.lanes > 1 { write!(f, "{}", self.lanes) } else { Ok(()) }
    }
}

#[derive(Clone, Copy)]
pub enum Member {
    Number(Ty),
    Array(Ty, u32),
    Aggregate(usize),
}

/// A struct or a union. The source calls them `R0`, `R1` and so on, and their members `m0`, `m1` and so on.
#[derive(Clone)]
pub struct Aggregate {
    pub members: Vec<Member>,
    /// A packed struct of at most 24 bytes. It has no padding, so it can be laid over any bytes.
    pub is_packed: bool,
    is_union: bool,
}

impl Generator {
    pub fn integer_type(&mut self) -> Ty {
        let widths = &[8, 16, 32, 32, 64];
        Ty { kind: self.random.pick(&[Kind::Signed, Kind::Unsigned]), bits: self.random.pick(widths), lanes: 1 }
    }

    pub fn scalar_type(&mut self) -> Ty {
        let ty = self.integer_type();
        let has_float = ty.bits == 32 || ty.bits == 64 && !self.fits_webgpu;
        if has_float && self.random.chance(30) { ty.with_kind(Kind::Float) } else { ty }
    }

    pub fn any_type(&mut self) -> Ty {
        let lanes = if self.random.chance(70) { 1 } else { self.random.pick(&[2, 2, 3, 3, 4, 4, 4, 8, 16]) };
        self.scalar_type().with_lanes(lanes)
    }

    /// A type of at most 16 bytes, none of them padding.
    pub fn dense_type(&mut self) -> Ty {
        let ty = self.any_type();
        ty.with_lanes(ty.lanes.next_power_of_two().min(128 / ty.bits))
    }

    pub fn define_aggregate(&mut self) -> String {
        let (is_packed, is_union) = self.random.pick(&[(false, false), (false, false), (true, false), (false, true)]);
        let members = if is_packed {
            self.several(2, 3, |this| Member::Number(this.scalar_type()))
        } else if is_union {
            let whole = |ty: Ty| Member::Array(ty, 16 / ty.size());
            self.several(2, 3, |this| whole(this.dense_type()))
        } else {
            self.several(1, 4, |this| match this.random.below(6) {
                0 if !this.aggregates.is_empty() => {
                    Member::Aggregate(this.random.below(this.aggregates.len() as u32) as usize)
                }
                1 => Member::Array(this.dense_type(), 1 + this.random.below(3)),
                _ => Member::Number(this.any_type()),
            })
        };
        let declare = |(number, member): (usize, &Member)| match member {
            Member::Number(ty) => format!("{ty} m{number}; "),
            Member::Array(ty, length) => format!("{ty} m{number}[{length}]; "),
            Member::Aggregate(aggregate) => format!("R{aggregate} m{number}; "),
        };
        let keyword = if is_union { "union" } else { "struct" };
        let attribute = if is_packed { " __attribute__((packed))" } else { "" };
        let fields: String = members.iter().enumerate().map(declare).collect();
        self.aggregates.push(Aggregate { members, is_packed, is_union });
        optional(format!("typedef {keyword}{attribute} {{ {fields}}} R{};\n", self.aggregates.len() - 1))
    }

    /// Braces for some first members. The rest are zero.
    pub fn aggregate_initializer(&mut self, aggregate: usize) -> String {
        let Aggregate { members, is_union, .. } = self.aggregates[aggregate].clone();
        let given = if is_union { 1 } else { 1 + self.random.below(members.len() as u32) as usize };
        let initialize = |member: &Member| match *member {
            Member::Number(ty) => self.value(ty, 0),
            Member::Array(ty, length) => {
                format!("{{{}}}", self.several(1, length.min(3), |this| this.value(ty, 0)).join(", "))
            }
            Member::Aggregate(inner) => self.aggregate_initializer(inner),
        };
        format!("{{{}}}", members[..given].iter().map(initialize).collect::<Vec<_>>().join(", "))
    }

    pub fn member(&mut self, object: &str, aggregate: usize, depth: u32) -> Place {
        let number = self.random.below(self.aggregates[aggregate].members.len() as u32);
        let text = format!("{object}.m{number}");
        match self.aggregates[aggregate].members[number as usize] {
            Member::Number(ty) => Place { text, ty },
            Member::Array(ty, length) => Place { text: format!("{text}[{}]", self.index(length, depth)), ty },
            Member::Aggregate(inner) => self.member(&text, inner, depth),
        }
    }
}
