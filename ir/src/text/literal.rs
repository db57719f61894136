//! Constants, which stand inline. One is written bare where its type is the one that a reader would assume.

use crate::eval::{float_from_bits, float_to_bits};
use crate::{Class, OpDef, Sign, Type, TypeKind};

/// The text of one lane. A float reads back to the same bits; a NaN is shown by them.
pub fn format_constant(ty: Type, bits: u64) -> String {
    match ty.kind() {
        TypeKind::Bool => (bits != 0).to_string(),
        TypeKind::Int if ty.sign() != Sign::Unsigned => ty.sign_extend(bits).to_string(),
        TypeKind::Float => match float_from_bits(ty, bits) {
            value if value.is_nan() => format!("{bits:#x}"),
            value if ty.bits() == 64 => format!("{value:?}"),
            value => format!("{:?}", value as f32),
        },
        TypeKind::Pointer if bits == 0 => "null".into(),
        _ => bits.to_string(),
    }
}

/// The bits of one lane, if `text` is a value of that type. Hexadecimal gives the bits of any type.
pub fn parse_constant(ty: Type, text: &str) -> Option<u64> {
    if let Some(digits) = text.strip_prefix("0x") {
        return u64::from_str_radix(digits, 16).ok().filter(|&bits| bits <= ty.mask());
    }
    match (ty.kind(), text) {
        (TypeKind::Bool, "true") => Some(1),
        (TypeKind::Bool, "false") | (TypeKind::Pointer, "null") => Some(0),
        (TypeKind::Float, _) if ty.bits() == 32 => Some(text.parse::<f32>().ok()?.to_bits().into()),
        (TypeKind::Float, _) => Some(float_to_bits(ty, text.parse().ok()?)),
        _ => {
            let (value, most) = (text.parse::<i128>().ok()?, i128::from(ty.mask()));
            (-(most + 1) / 2..=most).contains(&value).then_some(value as u64 & ty.mask())
        }
    }
}

/// The type of the bare constant `text` as operand `index`: what the signature implies, else `i1`, `i32` or `f32`.
/// `known` gives the type of each earlier operand, and of each later one that is no constant.
pub(super) fn assumed_type(
    def: &OpDef,
    index: usize,
    text: &str,
    known: impl Fn(usize) -> Option<Type>,
) -> Option<Type> {
    let leader = |index: usize| if let Some(&Class::Like(other)) = def.operands.get(index) { other } else { index };
    if let Some(&Class::Exactly(ty)) = def.operands.get(leader(index)) {
        return Some(ty);
    }
    let alike = (0..def.operands.len()).filter(|&other| other != index && leader(other) == leader(index));
    alike.filter_map(known).next().or(match text {
        "true" | "false" => Some(Type::BOOL),
        "null" | "undef" => None,
        _ if text.starts_with("0x") || text.parse::<i128>().is_ok() => Some(Type::I32),
        _ => Some(Type::F32),
    })
}
