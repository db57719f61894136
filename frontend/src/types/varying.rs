//! Takes a stage's input or output apart into scalars and vectors, each of which has a location of its own.

use super::{Length, Type, Types};
use crate::preprocess::Symbol;
use aclspv_common::Loc;
use aclspv_common::reflection::Interpolation;

/// More than any device has.
const MAX_LOCATIONS: usize = 128;

#[derive(Clone, Copy)]
pub struct VaryingPart {
    pub ty: Type,
    pub offset: u64,
    /// The name of the innermost member that holds it.
    pub name: Option<Symbol>,
    pub interpolation: Interpolation,
}

/// Why a type cannot be an input or output, as the end of a sentence, and the member at fault.
type Fault = (&'static str, Option<Loc>);

impl Types {
    /// In the order of their locations.
    pub fn varying_parts(&self, ty: Type, interpolation: Interpolation) -> Result<Vec<VaryingPart>, Fault> {
        let mut parts = Vec::new();
        self.add_parts(VaryingPart { ty, offset: 0, name: None, interpolation }, &mut parts).map(|()| parts)
    }

    fn add_parts(&self, whole: VaryingPart, parts: &mut Vec<VaryingPart>) -> Result<(), Fault> {
        match whole.ty {
            _ if parts.len() == MAX_LOCATIONS => return Err(("cannot take more than 128 locations", None)),
            ty if ty.element().is_some_and(|scalar| scalar.bits() == 32) && ty.lanes() <= 4 => parts.push(whole),
            Type::Array(id) if let Length::Fixed(count @ 1..) = self[id].length => {
                let ty = self[id].element;
                for offset in (0..count).map(|index| whole.offset + index * self.size_of(ty)) {
                    self.add_parts(VaryingPart { ty, offset, ..whole }, parts)?;
                }
            }
            Type::Record(id) if !self[id].is_union && !self[id].members.is_empty() => {
                for member in &self[id].members {
                    let offset = whole.offset + member.offset;
                    if let Some(loc) = member.placement.misplaced {
                        return Err(("gives each member the next location, and none a place of its own", Some(loc)));
                    } else if member.bits.is_some() || !offset.is_multiple_of(4) {
                        return Err(("needs members of whole words", Some(member.loc)));
                    }
                    let stated = Some(member.placement.interpolation).filter(|&own| own != Interpolation::Smooth);
                    let (name, interpolation) = (member.name.or(whole.name), stated.unwrap_or(whole.interpolation));
                    self.add_parts(VaryingPart { ty: member.ty.ty, offset, name, interpolation }, parts)?;
                }
            }
            _ => return Err(("needs a 32-bit scalar, a vector of up to four, or a matrix or struct of those", None)),
        }
        Ok(())
    }
}
