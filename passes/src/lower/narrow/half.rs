//! Conversions between floats and the bits of halves. They are exact, which the hardware's packing need not be.
//!
//! ```text
//! %sum = arith.addf %a, %b : f16    =>    %wide = arith.addf <to_float(%a)>, <to_float(%b)> : f32
//!                                         %sum = <from_float(%wide)> : i32
//! ```

use aclspv_dialects::arith::{
    ADDI, ANDI, BITCAST, CONVERTF, FLT, FNE, FPTOUI, MINUI, MULF, ORI, SELECT, SHLI, SHRUI, SUBI, UITOFP, ULT,
};
use aclspv_dialects::{arith, math};
use aclspv_ir::{Builder, Type, Value};

/// How many more bits of fraction a float has.
const EXTRA_BITS: u64 = 13;
/// The difference of the two exponent biases, where a float has its exponent.
const REBIAS: u64 = 112 << 23;
const HALF_SIGN: u64 = 0x8000;
const HALF_INFINITY: u64 = 0x7c00;
const HALF_QUIET_NAN: u64 = 0x7e00;
const HALF_LEAST_NORMAL: u64 = 0x400;
const FLOAT_INFINITY: u64 = 0x7f80_0000;
/// How many of the least subnormal halves make 1.
const SUBNORMALS_IN_ONE: f64 = (1 << 24) as f64;

pub fn to_float(b: &mut Builder, half: Value) -> Value {
    let (word, float) = (b.ty(half), Type::F32.with_lanes(b.ty(half).lanes()));
    let magnitude = b.apply_with(ANDI, half, HALF_SIGN - 1);
    let moved = b.apply_with(SHLI, magnitude, EXTRA_BITS);
    let (normal, special) = (b.apply_with(ADDI, moved, REBIAS), b.apply_with(ORI, moved, FLOAT_INFINITY));
    let factors = [b.convert(UITOFP, magnitude, float), b.float(float, SUBNORMALS_IN_ONE.recip())];
    let subnormal = b.apply(MULF, &factors);
    let subnormal = b.convert(BITCAST, subnormal, word);

    let finite = if_below(b, magnitude, HALF_LEAST_NORMAL, subnormal, normal);
    let unsigned = if_below(b, magnitude, HALF_INFINITY, finite, special);
    let sign = b.apply_with(ANDI, half, HALF_SIGN);
    let sign = b.apply_with(SHLI, sign, 16);
    let bits = b.apply(ORI, &[unsigned, sign]);
    b.convert(BITCAST, bits, float)
}

/// Rounds to nearest, and ties to even.
pub fn from_float(b: &mut Builder, value: Value) -> Value {
    let (float, word) = (b.ty(value), Type::I32.with_lanes(b.ty(value).lanes()));
    let bits = b.convert(BITCAST, value, word);
    let magnitude = b.apply_with(ANDI, bits, i32::MAX as u64);
    let kept = b.apply_with(SHRUI, magnitude, EXTRA_BITS);

    let is_odd = b.apply_with(ANDI, kept, 1);
    let nudged = b.apply_with(SUBI, magnitude, REBIAS - ((1 << (EXTRA_BITS - 1)) - 1));
    let nudged = b.apply(ADDI, &[nudged, is_odd]);
    let normal = b.apply_with(SHRUI, nudged, EXTRA_BITS);
    let normal = b.apply_with(MINUI, normal, HALF_INFINITY);

    let factors = [b.convert(BITCAST, magnitude, float), b.float(float, SUBNORMALS_IN_ONE)];
    let units = b.apply(MULF, &factors);
    let units = b.apply(math::ROUNDEVEN, &[units]);
    let subnormal = b.convert(FPTOUI, units, word);

    let payload = b.apply_with(ANDI, kept, HALF_LEAST_NORMAL - 1);
    let nan = b.apply_with(ORI, payload, HALF_QUIET_NAN);
    let number = if_below(b, magnitude, REBIAS + (HALF_LEAST_NORMAL << EXTRA_BITS), subnormal, normal);
    let unsigned = if_below(b, magnitude, FLOAT_INFINITY + 1, number, nan);
    let sign = b.apply_with(SHRUI, bits, 16);
    let sign = b.apply_with(ANDI, sign, HALF_SIGN);
    b.apply(ORI, &[unsigned, sign])
}

/// A float that rounds to the same half as this double: cut towards zero, with its last bit set if any were lost.
pub fn round_to_odd(b: &mut Builder, double: Value) -> Value {
    let (float, word) = (Type::F32.with_lanes(b.ty(double).lanes()), Type::I32.with_lanes(b.ty(double).lanes()));
    let near = b.convert(CONVERTF, double, float);
    let back = b.convert(CONVERTF, near, b.ty(double));
    let sizes = [double, back].map(|value| b.apply(math::ABSF, &[value]));
    let [has_grown, is_inexact] = [FLT, FNE].map(|test| {
        let holds = b.apply(test, &sizes);
        arith::resize(b, holds, word, false)
    });
    let bits = b.convert(BITCAST, near, word);
    let cut = b.apply(SUBI, &[bits, has_grown]);
    let odd = b.apply(ORI, &[cut, is_inexact]);
    b.convert(BITCAST, odd, float)
}

fn if_below(b: &mut Builder, value: Value, limit: u64, then: Value, otherwise: Value) -> Value {
    let is_below = b.apply_with(ULT, value, limit);
    b.apply(SELECT, &[is_below, then, otherwise])
}
