//! Memory as the source sees it: the name of a place, such as `p[3].mass`, and the text of a value.

use crate::code::{Shape, Variable};
use aclspv_dialects::cl::{self, Aggregate, CType, Member};
use aclspv_ir::eval::float_from_bits;
use aclspv_ir::{Context, Module, Sign, Type};

/// The elements and members that the text of one value shows.
const MAX_SHOWN_PARTS: usize = 64;
/// The members that the search for one place looks into. Unions of unions could make it endless.
const MAX_SEARCHED: u32 = 256;

#[derive(Clone, Copy)]
pub struct Types<'a> {
    pub cx: &'a Context,
    pub module: &'a Module,
}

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

/// Where the text of a value gets its bytes.
pub trait Bytes {
    fn byte(&self, offset: u64) -> u8;
    /// The text of a pointer with this address.
    fn pointer(&self, address: u64, pointee: Type) -> String;

    fn bits(&self, offset: u64, size: u64) -> u64 {
        (0..size).rfold(0, |bits, index| bits << 8 | u64::from(self.byte(offset.wrapping_add(index))))
    }

    /// The value of a bit-field that starts at bit `shift` of the byte at `offset`.
    fn field(&self, offset: u64, (shift, width): (u32, u32), is_signed: bool) -> u64 {
        let wide = u128::from(self.bits(offset, 8)) | u128::from(self.byte(offset.wrapping_add(8))) << 64;
        let spare = 64 - width.clamp(1, 64);
        let top = ((wide >> (shift % 8)) as u64) << spare;
        if is_signed { (top as i64 >> spare) as u64 } else { top >> spare }
    }
}

impl Types<'_> {
    /// Without its typedefs and enums.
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

    /// The value at an offset, as in `{place = {1.0, 0.0, 0.0}, mass = 5.0}`.
    pub fn show(self, ty: Type, offset: u64, bytes: &dyn Bytes) -> String {
        let mut budget = MAX_SHOWN_PARTS;
        self.show_within(ty, offset, bytes, &mut budget)
    }

    fn show_within(self, ty: Type, offset: u64, bytes: &dyn Bytes, budget: &mut usize) -> String {
        let mut parts = Vec::new();
        let has_room = |parts: &mut Vec<String>, budget: &mut usize| {
            parts.extend((*budget == 0).then(|| "...".into()));
            std::mem::replace(budget, budget.saturating_sub(1)) > 0
        };
        match self.of(ty) {
            Some(CType::Number(number)) if number.is_vector() => {
                let size = u64::from(number.scalar().size().max(1));
                let lane = |lane| show_number(number.scalar(), bytes.bits(offset + u64::from(lane) * size, size));
                return format!("({})", Vec::from_iter((0..number.lanes()).map(lane)).join(", "));
            }
            Some(CType::Pointer { pointee, .. }) => {
                return bytes.pointer(bytes.bits(offset, self.size(ty).unwrap_or(0)), pointee);
            }
            Some(CType::Array { element, length }) => {
                for index in 0..length.unwrap_or(0) {
                    if !has_room(&mut parts, budget) {
                        break;
                    }
                    let at = offset + index * self.size(element).unwrap_or(0);
                    parts.push(self.show_within(element, at, bytes, budget));
                }
            }
            Some(CType::Aggregate(aggregate)) => {
                for member in aggregate.members().filter(|member| member.bits.is_none() || !member.name.is_empty()) {
                    if !has_room(&mut parts, budget) {
                        break;
                    }
                    let at = offset + member.offset;
                    let value = match member.bits {
                        Some(bits) => self.show_scalar(member.ty, bytes.field(at, bits, self.is_signed(member.ty))),
                        None => self.show_within(member.ty, at, bytes, budget),
                    };
                    parts.push(if member.name.is_empty() { value } else { format!("{} = {value}", member.name) });
                }
            }
            _ => return self.show_scalar(ty, bytes.bits(offset, self.size(ty).unwrap_or(0).min(8))),
        }
        format!("{{{}}}", parts.join(", "))
    }

    pub fn is_signed(self, ty: Type) -> bool {
        matches!(self.of(ty), Some(CType::Number(ty) | CType::Atomic(ty)) if ty.sign() == Sign::Signed)
    }

    /// An enum's value is its enumerator, if it has one.
    pub fn show_scalar(self, ty: Type, bits: u64) -> String {
        match CType::of(self.cx, ty) {
            Some(CType::Typedef { meaning, .. }) => self.show_scalar(meaning, bits),
            Some(CType::Enum { underlying, enumerators, .. }) => {
                let named = enumerators.iter().find(|(_, value)| (*value as u64 ^ bits) & underlying.mask() == 0);
                named.map_or_else(|| show_number(underlying, bits), |(name, _)| name.to_string())
            }
            Some(CType::Number(ty) | CType::Atomic(ty)) => show_number(ty, bits),
            _ => bits.to_string(),
        }
    }
}

/// `x` to `w`, or `s0` to `sf` in a vector of more than four.
pub fn lane_name(lane: u32, lanes: u32) -> String {
    match "xyzw".chars().nth(lane as usize) {
        Some(letter) if lanes <= 4 => letter.into(),
        _ => format!("s{lane:x}"),
    }
}

/// An integer that has no sign is shown as signed.
pub fn show_number(ty: Type, bits: u64) -> String {
    match ty.bits() {
        1 => (bits != 0).to_string(),
        64 if ty.is_float() => format!("{:?}", f64::from_bits(bits)),
        _ if ty.is_float() => format!("{:?}", float_from_bits(ty, bits) as f32),
        _ if ty.sign() == Sign::Unsigned => (bits & ty.mask()).to_string(),
        _ => ty.sign_extend(bits & ty.mask()).to_string(),
    }
}
