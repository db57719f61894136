//! Conversions between 64-bit integers and floats. Each rounds once.
//!
//! ```text
//! %d = arith.uitofp %a : f64    =>    %d = <%a.high as a double> * 2^32 + <%a.low as a double>
//! ```

use super::arithmetic::{negate_if, sign_and_magnitude};
use super::{join, split};
use aclspv_dialects::arith::*;
use aclspv_dialects::math;
use aclspv_ir::{Builder, Type, Value};

/// What a unit of the high word is worth.
const HIGH_UNIT: f64 = (1u64 << 32) as f64;
const FLOAT_BIAS: u64 = 127;
const FLOAT_FRACTION_BITS: u64 = 23;

pub fn from_integer(b: &mut Builder, value: Value, to: Type, is_signed: bool) -> Value {
    if to == Type::F64 {
        let [low, high] = split(b, value);
        let high = [b.convert(if is_signed { SITOFP } else { UITOFP }, high, to), b.float(to, HIGH_UNIT)];
        let terms = [b.apply(MULF, &high), b.convert(UITOFP, low, to)];
        return b.apply(ADDF, &terms);
    }
    let float = if is_signed {
        let (is_negative, magnitude) = sign_and_magnitude(b, value);
        let positive = unsigned_to_float(b, magnitude);
        let negative = b.apply(NEGF, &[positive]);
        b.apply(SELECT, &[is_negative, negative, positive])
    } else {
        unsigned_to_float(b, value)
    };
    // A float holds exactly every integer that a half can hold.
    if to == Type::F32 { float } else { b.convert(CONVERTF, float, to) }
}

/// Converts the leading 32 bits, of which the last also stands for all that follow, and scales them.
fn unsigned_to_float(b: &mut Builder, value: Value) -> Value {
    let [_, high] = split(b, value);
    let zeros = b.apply(CLZ, &[high]);
    let count = b.convert(EXTUI, zeros, Type::I64);
    let normal = b.apply(SHLI, &[value, count]);
    let [following, leading] = split(b, normal);
    let sticky = b.apply_with(MINUI, following, 1);
    let leading = b.apply(ORI, &[leading, sticky]);

    let greatest_exponent = b.constant(Type::I32, FLOAT_BIAS + 32);
    let exponent = b.apply(SUBI, &[greatest_exponent, zeros]);
    let scale = b.apply_with(SHLI, exponent, FLOAT_FRACTION_BITS);
    let factors = [b.convert(UITOFP, leading, Type::F32), b.convert(BITCAST, scale, Type::F32)];
    b.apply(MULF, &factors)
}

/// Converts to a signed or an unsigned integer alike, since a value out of range may give anything. Every step is exact.
pub fn to_integer(b: &mut Builder, value: Value) -> Value {
    let value = if b.ty(value) == Type::F16 { b.convert(CONVERTF, value, Type::F32) } else { value };
    let [unit, per_unit, zero] = [HIGH_UNIT, HIGH_UNIT.recip(), 0.0].map(|number| b.float(b.ty(value), number));
    let magnitude = b.apply(math::ABSF, &[value]);
    let units = b.apply(MULF, &[magnitude, per_unit]);
    let high = b.apply(math::FLOOR, &[units]);
    let counted = b.apply(MULF, &[high, unit]);
    let low = b.apply(SUBF, &[magnitude, counted]);
    let words = [low, high].map(|part| b.convert(FPTOUI, part, Type::I32));
    let (is_negative, magnitude) = (b.apply(FLT, &[value, zero]), join(b, words));
    negate_if(b, is_negative, magnitude)
}
