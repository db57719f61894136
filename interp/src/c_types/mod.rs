//! Memory as the source sees it: the name of a place, such as `p[3].mass`, and the text of a value.

mod place;
mod show;

pub use place::{Goal, Place};
pub use show::{Bytes, show_number};

use crate::code::{Shape, Variable};
use aclspv_dialects::cl::{self, CType};
use aclspv_ir::{Context, Module, Sign, Type};

#[derive(Clone, Copy)]
pub struct Types<'a> {
    pub cx: &'a Context,
    pub module: &'a Module,
}

impl Types<'_> {
    /// The C type, seen through typedefs and enums.
    pub fn of(self, ty: Type) -> Option<CType> {
        CType::of(self.cx, cl::underlying(self.cx, ty))
    }

    pub fn size(self, ty: Type) -> Option<u64> {
        cl::size_of(self.cx, self.module, ty).filter(|&size| size > 0)
    }

    /// The type of the elements of a buffer or an array.
    pub fn element(self, variable: &Variable) -> Option<Type> {
        match variable.shape {
            Shape::Many(element) => Some(element),
            Shape::One(ty) if let Some(CType::Array { element, .. }) = self.of(ty) => Some(element),
            _ => None,
        }
    }

    pub fn is_signed(self, ty: Type) -> bool {
        matches!(self.of(ty), Some(CType::Number(ty) | CType::Atomic(ty)) if ty.sign() == Sign::Signed)
    }
}

/// `x` to `w`, or `s0` to `sf` in a vector of more than four.
pub fn lane_name(lane: u32, lanes: u32) -> String {
    match "xyzw".chars().nth(lane as usize) {
        Some(letter) if lanes <= 4 => letter.into(),
        _ => format!("s{lane:x}"),
    }
}
