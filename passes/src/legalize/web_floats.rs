//! Rewrites the operations on floats that WGSL lacks, or that naga or a driver after it would misread. Most become tests
//! of bits, which a compiler cannot drop by assuming that no float is a NaN or an infinity.
//! They also serve a Vulkan device that makes that assumption.
//!
//! ```text
//! %nan = math.isnan %x    =>    %bits = arith.bitcast %x : i32
//!                               %magnitude = arith.andi %bits, 0x7fffffff
//!                               %nan = arith.ult 0x7f800000, %magnitude
//! ```

use aclspv_analysis::floats::as_integer;
use aclspv_dialects::arith::*;
use aclspv_dialects::math;
use aclspv_ir::{Builder, Op, OpKind, Type, Value, Values, eval};

/// A value to take the place of the operation's result, or `None` if the operation can stay.
pub fn rewrite(b: &mut Builder, op: Op) -> Option<Value> {
    let (kind, operands) = (b.body.kind(op), Values::from(b.body.operands(op)));
    Some(match (kind, &operands[..]) {
        (math::ISNAN, &[value]) => compare_magnitude_with_infinity(b, ULT, value),
        (math::ISINF, &[value]) => compare_magnitude_with_infinity(b, EQ, value),
        // To naga, `!=` is false for a NaN.
        (FNE, _) => {
            let is_equal = b.apply(FEQ, &operands);
            not(b, is_equal)
        }
        (FEQ | FLE, &[left, right]) if left == right => is_number(b, left),
        (FEQ | FLT | FLE, &[left, right]) => compare_with_infinity(b, kind, left, right)?,
        (FPTOSI | FPTOUI, &[value]) => convert_back(b, op, value)?,
        _ => return None,
    })
}

/// Mesa folds `(int)(float)x` to `x`, and only SPIR-V can forbid that. A limit that changes no result keeps them apart.
fn convert_back(b: &mut Builder, op: Op, value: Value) -> Option<Value> {
    b.body.defined_by(value, SITOFP).or(b.body.defined_by(value, UITOFP)).filter(|_| b.ty(value) == Type::F32)?;
    let limit = b.float(Type::F32, 2f64.powi(64));
    let limited = b.apply(math::MINF, &[value, limit]);
    Some(b.convert(b.body.kind(op), limited, b.ty(b.body.result(op))))
}

/// `infinity COMPARISON |value|`, on their bits. A WGSL compiler may assume that no float is a NaN or an infinity.
fn compare_magnitude_with_infinity(b: &mut Builder, comparison: OpKind, value: Value) -> Value {
    let float = b.ty(value);
    let bits = b.convert(BITCAST, value, as_integer(float));
    let magnitude = b.apply_with(ANDI, bits, float.mask() >> 1);
    let infinity = b.constant(b.ty(bits), eval::float_to_bits(float, f64::INFINITY));
    b.apply(comparison, &[infinity, magnitude])
}

fn is_number(b: &mut Builder, value: Value) -> Value {
    let is_nan = b.apply(math::ISNAN, &[value]);
    not(b, is_nan)
}

/// A comparison on bits, if one side is a constant infinity. `isinf` and `isfinite` are such comparisons.
fn compare_with_infinity(b: &mut Builder, kind: OpKind, left: Value, right: Value) -> Option<Value> {
    let float = b.ty(left);
    let infinite = |side| {
        let constant = eval::float_from_bits(float, b.body.as_constant(side)?);
        constant.is_infinite().then_some(constant)
    };
    // `is_bound` says that every number is on the wanted side of the infinity, as in `x <= INFINITY`.
    let (value, infinity, is_bound) = match (infinite(left), infinite(right)) {
        (_, Some(infinity)) => (left, infinity, infinity > 0.0),
        (Some(infinity), None) => (right, infinity, infinity < 0.0),
        (None, None) => return None,
    };
    let bits = b.convert(BITCAST, value, as_integer(float));
    let infinity = eval::float_to_bits(float, infinity);
    Some(match (kind, is_bound) {
        (FLE, true) => is_number(b, value),
        (FLT, true) => {
            let conditions = [is_number(b, value), b.apply_with(NE, bits, infinity)];
            b.apply(ANDI, &conditions)
        }
        (FLT, false) => b.constant(Type::BOOL.with_lanes(float.lanes()), 0),
        _ => b.apply_with(EQ, bits, infinity),
    })
}
