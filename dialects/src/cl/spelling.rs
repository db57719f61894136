//! C's types as text for people and for the reflection record. Nothing reads it back.

use super::{CType, underlying};
use aclspv_common::reflection::{NumberClass, NumberType};
use aclspv_ir::{Context, Sign, Type};

/// Without typedefs and enums, as in a cast: `const __global uint *`.
pub fn spell(cx: &Context, ty: Type) -> String {
    declare(cx, ty, "", "").trim_end().to_owned()
}

/// With its typedef or enum, and without qualifiers or spaces between signs, as OpenCL reports it: `real*`.
pub fn spell_as_written(cx: &Context, ty: Type) -> String {
    match CType::of(cx, ty) {
        Some(CType::Typedef { name, .. }) => name.to_string(),
        Some(CType::Enum { name, .. }) if !name.is_empty() => format!("enum {name}"),
        Some(CType::Pointer { pointee, .. }) => spell_as_written(cx, pointee) + "*",
        Some(CType::Array { element, length }) => {
            let inner = spell_as_written(cx, element);
            let (base, dimensions) = inner.split_at(inner.find('[').unwrap_or(inner.len()));
            format!("{base}{}{dimensions}", dimension(length))
        }
        _ => spell(cx, ty),
    }
}

/// The number or vector that a built-in type is to a host.
pub fn number_type(ty: Type) -> Option<NumberType> {
    let class = match ty.sign() {
        _ if ty.is_float() => NumberClass::Float,
        Sign::Signed => NumberClass::Signed,
        _ if ty.is_int() => NumberClass::Unsigned,
        _ => return None,
    };
    Some(NumberType { class, size: ty.scalar().size() as u8, lanes: ty.lanes() as u8 })
}

fn dimension(length: Option<u64>) -> String {
    length.map_or("[]".into(), |length| format!("[{length}]"))
}

/// A declaration of `declarator`. `keywords` are the qualifiers of the object, each with a space after it.
fn declare(cx: &Context, ty: Type, keywords: &str, declarator: &str) -> String {
    let number = |ty: Type| number_type(ty).and_then(NumberType::name).unwrap_or_else(|| ty.to_string());
    let base = match CType::of(cx, underlying(cx, ty)) {
        Some(CType::Pointer { pointee, space, qualifiers }) => {
            let pointer = format!("*{keywords}{declarator}");
            let binds_tighter =
                matches!(CType::of(cx, underlying(cx, pointee)), Some(CType::Array { .. } | CType::Function { .. }));
            let keywords = qualifiers.keywords().flat_map(|word| [word, " "]).chain(["__", space.name(), " "]);
            let declarator = if binds_tighter { format!("({pointer})") } else { pointer };
            return declare(cx, pointee, &keywords.collect::<String>(), &declarator);
        }
        Some(CType::Array { element, length }) => {
            return declare(cx, element, keywords, &format!("{declarator}{}", dimension(length)));
        }
        Some(CType::Function { result, parameters }) => {
            return declare(cx, result, "", &format!("{declarator}({parameters})"));
        }
        Some(CType::Void) => "void".into(),
        Some(CType::Number(Type::BOOL)) => "bool".into(),
        Some(CType::Number(ty)) => number(ty),
        Some(CType::Atomic(ty)) => format!("atomic_{}", number(ty)),
        Some(CType::Aggregate(aggregate)) => {
            let name = if aggregate.name.is_empty() { "(unnamed)" } else { &aggregate.name };
            format!("{} {name}", if aggregate.is_union { "union" } else { "struct" })
        }
        Some(CType::Image { name, .. } | CType::Opaque { name, .. }) => name.to_string(),
        Some(CType::Sampler) => "sampler_t".into(),
        Some(CType::Typedef { .. } | CType::Enum { .. }) | None => String::new(),
    };
    let gap = if declarator.starts_with('[') { "" } else { " " };
    format!("{keywords}{base}{gap}{declarator}")
}
