//! Lowers float division to OpenCL's accuracy. GPUs multiply by a reciprocal, which can leave the type's range
//! although the quotient does not. The steps here change no result on a device that divides exactly.
//!
//! ```text
//! %q = cl.div %a, %b   =>   %k = arith.select (|%b| > 2^126), 0.25, 1.0
//!                           %q = arith.divf (%a * %k), (%b * %k)
//! ```

use aclspv_dialects::{arith, math};
use aclspv_ir::{Attrs, Builder, Type, Value};

/// The greatest `float` whose reciprocal is normal: 2^126.
const GREATEST_DIVISOR: f32 = 1.0 / f32::MIN_POSITIVE;

/// `guards_range` is off where the options allow less, and in the library, which knows its divisors.
pub fn lower(b: &mut Builder, mut operands: [Value; 2], attrs: &Attrs, guards_range: bool) -> Value {
    let ty = b.ty(operands[0]);
    let working = if ty.bits() == 16 { Type::F32.with_lanes(ty.lanes()) } else { ty };
    if working != ty {
        operands = operands.map(|operand| b.convert(arith::CONVERTF, operand, working));
    } else if guards_range && ty.bits() == 32 && !is_known_safe(b, operands) {
        let [limit, quarter, one] = [GREATEST_DIVISOR.into(), 0.25, 1.0].map(|value| b.float(ty, value));
        let magnitude = b.apply(math::ABSF, &[operands[1]]);
        let is_huge = b.apply(arith::FLT, &[limit, magnitude]);
        let factor = b.apply(arith::SELECT, &[is_huge, quarter, one]);
        operands = operands.map(|operand| b.value(arith::MULF, &[operand, factor], ty, attrs.clone()));
    }
    let quotient = b.value(arith::DIVF, &operands, working, attrs.clone());
    if working == ty { quotient } else { b.convert(arith::CONVERTF, quotient, ty) }
}

/// Whether the divisor cannot be huge, or would leave a denormal, which may flush anyway.
fn is_known_safe(b: &Builder, [dividend, divisor]: [Value; 2]) -> bool {
    let is_at_most =
        |value, limit| b.body.as_constant(value).is_some_and(|bits| f32::from_bits(bits as u32).abs() <= limit);
    let is_integer = [arith::SITOFP, arith::UITOFP].into_iter().any(|kind| b.body.defined_by(divisor, kind).is_some());
    is_integer || is_at_most(divisor, GREATEST_DIVISOR) || is_at_most(dividend, 1.0)
}
