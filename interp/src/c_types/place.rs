//! Names the part of a variable that lies at a byte offset, as in `p[3].mass`.

use super::{Types, lane_name};
use crate::code::{Shape, Variable};
use aclspv_dialects::cl::{self, Aggregate, CType, Member};
use aclspv_ir::Type;

/// The most members that the search for one place looks into. Nested unions would make it exponential.
const MAX_SEARCHED: u32 = 256;

/// What is looked for at an offset. A struct, its first member and that one's first element all start at the same one.
#[derive(Clone, Copy)]
pub enum Goal {
    /// A number, vector or pointer of this many bytes.
    Number { size: u32, is_float: bool },
    /// The outermost part that fits in this many bytes.
    Block(u32),
    /// A part of this type.
    Typed(Type),
}

#[derive(Clone)]
pub struct Place {
    pub path: String,
    pub ty: Type,
    /// Where it starts in its variable.
    pub start: i64,
    /// It is what was looked for, and not just the innermost part at that offset.
    pub is_exact: bool,
}

impl Types<'_> {
    /// The part of a variable at an offset, which may be outside a buffer or an array.
    pub fn place(self, variable: &Variable, offset: i64, goal: Goal) -> Option<Place> {
        let (Shape::One(ty) | Shape::Many(ty)) = variable.shape else { return None };
        let whole = Place { path: variable.name.as_ref()?.to_string(), ty, start: 0, is_exact: false };
        let outermost = match variable.shape {
            Shape::Many(_) => self.element_at(&whole, ty, offset)?,
            _ if self.element(variable).is_some() || (0..self.size(ty)? as i64).contains(&offset) => whole,
            _ => return None,
        };
        let mut budget = MAX_SEARCHED;
        Some(self.descend(outermost, offset, goal, &mut budget))
    }

    fn element_at(self, array: &Place, element: Type, offset: i64) -> Option<Place> {
        let size = i64::try_from(self.size(element)?).ok()?;
        let index = (offset - array.start).div_euclid(size);
        let (path, start) = (format!("{}[{index}]", array.path), array.start + index * size);
        Some(Place { path, ty: element, start, is_exact: false })
    }

    fn is_goal(self, place: &Place, goal: Goal) -> bool {
        let size = self.size(place.ty).unwrap_or(u64::MAX);
        match (goal, self.of(place.ty)) {
            (Goal::Typed(wanted), _) => cl::underlying(self.cx, wanted) == cl::underlying(self.cx, place.ty),
            (Goal::Block(wanted), _) => size == u64::from(wanted),
            (Goal::Number { size: wanted, is_float }, Some(CType::Number(ty) | CType::Atomic(ty))) => {
                size == u64::from(wanted.next_power_of_two()) && ty.is_float() == is_float
            }
            (Goal::Number { .. }, Some(CType::Array { .. } | CType::Aggregate(_))) => false,
            (Goal::Number { size: wanted, .. }, _) => size == u64::from(wanted),
        }
    }

    fn descend(self, place: Place, offset: i64, goal: Goal, budget: &mut u32) -> Place {
        if place.start == offset && self.is_goal(&place, goal) {
            return Place { is_exact: true, ..place };
        }
        let Some(left) = budget.checked_sub(1) else { return place };
        *budget = left;
        let inner = match self.of(place.ty) {
            Some(CType::Array { element, .. }) => self.element_at(&place, element, offset),
            Some(CType::Aggregate(aggregate)) => return self.member_at(place, &aggregate, offset, goal, budget),
            Some(CType::Number(ty)) if ty.is_vector() => {
                let size = i64::from(ty.scalar().size().max(1));
                let lane = (offset - place.start) / size;
                let path = format!("{}.{}", place.path, lane_name(lane as u32, ty.lanes()));
                Some(Place { path, ty: ty.scalar(), start: place.start + lane * size, is_exact: false })
            }
            _ => None,
        };
        inner.map_or(place, |inner| self.descend(inner, offset, goal, budget))
    }

    /// Of a union's members, the first that has what is looked for.
    fn member_at(self, whole: Place, aggregate: &Aggregate, offset: i64, goal: Goal, budget: &mut u32) -> Place {
        let mut first = None;
        for Member { name, ty, offset: at, bits } in aggregate.members() {
            let start = whole.start + at as i64;
            let size = bits.map_or(self.size(ty), |(shift, width)| Some((shift + width).div_ceil(8).into()));
            if offset < start || size.is_some_and(|size| (offset - start) as u64 >= size) {
                continue;
            } else if bits.is_some() {
                // Several bit-fields share a byte, and an access does not say which it is for.
                return Place { is_exact: true, ..whole };
            }
            let path = if name.is_empty() { whole.path.clone() } else { format!("{}.{name}", whole.path) };
            let found = self.descend(Place { path, ty, start, is_exact: false }, offset, goal, budget);
            if found.is_exact {
                return found;
            }
            first.get_or_insert(found);
        }
        first.unwrap_or(whole)
    }
}
