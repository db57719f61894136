//! Writes the value of some bytes as C would, as in `{place = {1.0, 0.0, 0.0}, mass = 5.0}`.

use super::Types;
use aclspv_dialects::cl::CType;
use aclspv_ir::eval::float_from_bits;
use aclspv_ir::{Sign, Type};

/// The most elements and members that the text of one value shows.
const MAX_SHOWN_PARTS: usize = 64;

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
    /// The text of the value of type `ty` at an offset.
    pub fn show(self, ty: Type, offset: u64, bytes: &dyn Bytes) -> String {
        let mut budget = MAX_SHOWN_PARTS;
        self.show_within(ty, offset, bytes, &mut budget)
    }

    fn show_within(self, ty: Type, offset: u64, bytes: &dyn Bytes, budget: &mut usize) -> String {
        let mut parts = Vec::new();
        let has_room = |parts: &mut Vec<String>, budget: &mut usize| {
            if *budget == 0 {
                parts.push("...".into());
                return false;
            }
            *budget -= 1;
            true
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

/// An integer whose type states no signedness is shown as signed.
pub fn show_number(ty: Type, bits: u64) -> String {
    match ty.bits() {
        1 => (bits != 0).to_string(),
        64 if ty.is_float() => format!("{:?}", f64::from_bits(bits)),
        _ if ty.is_float() => format!("{:?}", float_from_bits(ty, bits) as f32),
        _ if ty.sign() == Sign::Unsigned => (bits & ty.mask()).to_string(),
        _ => ty.sign_extend(bits & ty.mask()).to_string(),
    }
}
