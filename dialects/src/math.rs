//! The float functions that devices have built in. `libm` gives their meaning, so that every host folds alike.

use crate::arith::{FLOATS, TEST, elementwise};
use aclspv_ir::Class::{Float, Int, Like};
use aclspv_ir::eval::unary;
use aclspv_ir::{Body, Op, OpDef, Surroundings, Type, ops};
use libm::Libm;

const FLOAT: OpDef = elementwise(&[Float]);

ops! {
    /// Float functions with the device's own accuracy. Those from `rsqrt` on exist for 16 and 32 bits only.
    dialect math;

    /// `a * b + c`, rounded once or twice as the device likes. The interpreter rounds once.
    MAD "mad" = elementwise(&[Float, Like(0), Like(0)]).eval(float!(|a, b, c| a.mul_add(b, c)));
    /// Clears the sign.
    ABSF "absf" = FLOAT.eval(float!(|a| a.abs()));
    /// The lesser operand, or the one that is not NaN.
    MINF "minf" = FLOATS.eval(float!(|a, b| if b < a || a.is_nan() { b } else { a }));
    /// The greater operand, or the one that is not NaN.
    MAXF "maxf" = FLOATS.eval(float!(|a, b| if a < b || a.is_nan() { b } else { a }));
    /// Rounds down.
    FLOOR "floor" = FLOAT.eval(float!(|a| a.floor()));
    /// Rounds up.
    CEIL "ceil" = FLOAT.eval(float!(|a| a.ceil()));
    /// Rounds towards zero.
    TRUNC "trunc" = FLOAT.eval(float!(|a| a.trunc()));
    /// Rounds to nearest, and ties to even.
    ROUNDEVEN "roundeven" = FLOAT.eval(float!(|a| a.round_ties_even()));
    /// Whether it is NaN.
    ISNAN "isnan" = FLOAT.gives(TEST).eval(float!(|a| a.is_nan()));
    /// Whether it is either infinity.
    ISINF "isinf" = FLOAT.gives(TEST).eval(float!(|a| a.is_infinite()));
    /// The square root.
    SQRT "sqrt" = FLOAT.eval(float!(|a| a.sqrt()));
    /// The `f32` of the half in a word's low 16 bits. A device may flush a denormal half.
    UNPACK_HALF "unpack_half" = elementwise(&[Int]).gives(&[Float]).verify(verify_unpack).eval(|_, _| Some(unary(unpack)));

    /// One over the square root.
    RSQRT "rsqrt" = FLOAT.eval(float!(|a| a.sqrt().recip()));
    /// e to this power.
    EXP "exp" = FLOAT.eval(float!(|a| Libm::<T>::exp(a)));
    /// 2 to this power.
    EXP2 "exp2" = FLOAT.eval(float!(|a| Libm::<T>::exp2(a)));
    /// The natural logarithm.
    LOG "log" = FLOAT.eval(float!(|a| Libm::<T>::log(a)));
    /// The logarithm to base 2.
    LOG2 "log2" = FLOAT.eval(float!(|a| Libm::<T>::log2(a)));
    /// A positive base to any power.
    POW "pow" = FLOATS.eval(float!(|a, b| Libm::<T>::pow(a, b)));
    /// The sine.
    SIN "sin" = FLOAT.eval(float!(|a| Libm::<T>::sin(a)));
    /// The cosine.
    COS "cos" = FLOAT.eval(float!(|a| Libm::<T>::cos(a)));
    /// The tangent.
    TAN "tan" = FLOAT.eval(float!(|a| Libm::<T>::tan(a)));
    /// The inverse sine.
    ASIN "asin" = FLOAT.eval(float!(|a| Libm::<T>::asin(a)));
    /// The inverse cosine.
    ACOS "acos" = FLOAT.eval(float!(|a| Libm::<T>::acos(a)));
    /// The inverse tangent.
    ATAN "atan" = FLOAT.eval(float!(|a| Libm::<T>::atan(a)));
    /// The angle of a point, given y and then x.
    ATAN2 "atan2" = FLOATS.eval(float!(|y, x| Libm::<T>::atan2(y, x)));
    /// The hyperbolic sine.
    SINH "sinh" = FLOAT.eval(float!(|a| Libm::<T>::sinh(a)));
    /// The hyperbolic cosine.
    COSH "cosh" = FLOAT.eval(float!(|a| Libm::<T>::cosh(a)));
    /// The hyperbolic tangent.
    TANH "tanh" = FLOAT.eval(float!(|a| Libm::<T>::tanh(a)));
    /// The inverse hyperbolic sine.
    ASINH "asinh" = FLOAT.eval(float!(|a| Libm::<T>::asinh(a)));
    /// The inverse hyperbolic cosine.
    ACOSH "acosh" = FLOAT.eval(float!(|a| Libm::<T>::acosh(a)));
    /// The inverse hyperbolic tangent.
    ATANH "atanh" = FLOAT.eval(float!(|a| Libm::<T>::atanh(a)));
}

fn verify_unpack(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let (from, to) = (body.ty(body.operand(op, 0)), body.ty(body.result(op)));
    crate::ensure(from.bits() == 32 && to == Type::F32.with_lanes(from.lanes()), "must give an f32 for each i32")
}

/// It has no branch, so that the interpreter does many lanes at once.
fn unpack(word: u32) -> f32 {
    let (sign, moved) = ((word & 0x8000) << 16, (word & 0x7fff) << 13);
    let bits = match word & 0x7c00 {
        0 => ((word & 0x3ff) as f32 / (1 << 24) as f32).to_bits(),
        0x7c00 => moved | f32::INFINITY.to_bits(),
        _ => moved + ((127 - 15) << 23),
    };
    f32::from_bits(sign | bits)
}
