//! C's conversions, and the moving of lanes, in signless operations.
//!
//! ```text
//! cl.convert %small : si32   // from ui8   =>   arith.extui %small : i32
//! cl.convert %x : i1         // from f32        arith.fne %x, 0.0
//! ```

use aclspv_dialects::{arith, mem, vector};
use aclspv_ir::{Builder, Sign, Space, Type, TypeKind, Value, Values};

/// `from` and `to` have their signs.
pub fn convert(b: &mut Builder, value: Value, from: Type, to: Type) -> Value {
    let (target, is_signed) = (to.signless().with_lanes(from.lanes()), from.sign() != Sign::Unsigned);
    let zero = b.constant(from.signless(), 0);
    let lanes = match (from.kind(), to.kind()) {
        _ if from.signless() == target => value,
        (TypeKind::Bool, TypeKind::Pointer) => {
            let number = arith::resize(b, value, Type::I32, false);
            b.convert(mem::FROM_INT, number, target)
        }
        (TypeKind::Bool, _) => {
            let sign = if to.is_vector() { -1 } else { 1 };
            let truth =
                if to.is_float() { b.float(target, sign.into()) } else { b.constant(target, i64::from(sign) as u64) };
            let choices = [value, truth, b.constant(target, 0)];
            b.apply(arith::SELECT, &choices)
        }
        (TypeKind::Int, TypeKind::Bool) => b.apply(arith::NE, &[value, zero]),
        (TypeKind::Float, TypeKind::Bool) => b.apply(arith::FNE, &[value, zero]),
        (TypeKind::Pointer, TypeKind::Bool) => {
            let is_null = b.apply(mem::EQ, &[value, zero]);
            arith::not(b, is_null)
        }
        (TypeKind::Int, TypeKind::Int) => arith::resize(b, value, target, is_signed),
        (TypeKind::Int, TypeKind::Float) => {
            b.convert(if is_signed { arith::SITOFP } else { arith::UITOFP }, value, target)
        }
        (TypeKind::Float, TypeKind::Float) => b.convert(arith::CONVERTF, value, target),
        (TypeKind::Float, _) => {
            b.convert(if to.sign() == Sign::Unsigned { arith::FPTOUI } else { arith::FPTOSI }, value, target)
        }
        (TypeKind::Pointer, TypeKind::Pointer) => {
            let is_generic = |ty: Type| ty.space() == Some(Space::Generic);
            let generic = if is_generic(from) || is_generic(to) {
                value
            } else {
                b.convert(mem::CAST, value, Type::pointer(Space::Generic))
            };
            b.convert(mem::CAST, generic, target)
        }
        (TypeKind::Pointer, _) => b.convert(mem::TO_INT, value, target),
        _ => b.convert(mem::FROM_INT, value, target),
    };
    if from.lanes() == to.lanes() { lanes } else { vector::splat(b, lanes, to.lanes()) }
}

pub fn reinterpret(b: &mut Builder, value: Value, to: Type) -> Value {
    let from = b.ty(value);
    if from.size() == to.size() {
        return vector::reinterpret(b, value, to);
    }
    let padded = pick(b, value, 0..from.lanes().next_power_of_two());
    let whole = vector::reinterpret(b, padded, to.with_lanes(to.lanes().next_power_of_two()));
    pick(b, whole, 0..to.lanes())
}

/// Lanes that the vector lacks are zero.
pub fn pick(b: &mut Builder, vector: Value, lanes: impl Iterator<Item = u32>) -> Value {
    let ty = b.ty(vector);
    let picked: Values = lanes
        .map(|lane| if lane < ty.lanes() { vector::extract(b, vector, lane) } else { b.constant(ty.scalar(), 0) })
        .collect();
    vector::build(b, &picked)
}
