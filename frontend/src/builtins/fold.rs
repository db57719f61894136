//! The values of the `__builtin_` functions that clang takes as constant expressions.
//! Each must be what the function of that name in `library/clang.cl` computes at run time.

use crate::check::{float_bits, float_of};
use crate::program::Expr;
use crate::types::Scalar;
use smallvec::SmallVec;

/// What a family's members add to its name, for the type that they take.
const TYPE_SUFFIXES: [&str; 10] = ["", "f", "l", "ll", "s", "g", "8", "16", "32", "64"];

/// The bits of the result, if the arguments are constants. They have the types of the parameters.
pub fn constant_call(name: &str, arguments: &[Expr]) -> Option<u64> {
    let name = name.strip_prefix("__builtin_")?;
    let bits = arguments.iter().map(|argument| argument.lanes()?.first().copied());
    let bits: SmallVec<[u64; 6]> = bits.collect::<Option<_>>()?;
    if let ("fpclassify", &[nan, infinite, normal, subnormal, zero, x]) = (name, &bits[..]) {
        let ty = arguments[5].ty.element()?;
        let classes = [("isnan", nan), ("isinf", infinite), ("isnormal", normal), ("issubnormal", subnormal)];
        return Some(
            classes.iter().find(|(test, _)| of_floats(test, ty, &[x]) == Some(1)).map_or(zero, |class| class.1),
        );
    }
    let ty = arguments.first()?.ty.element()?;
    let mut families = TYPE_SUFFIXES.iter().filter_map(|suffix| name.strip_suffix(suffix));
    families
        .find_map(|family| if ty.is_float() { of_floats(family, ty, &bits) } else { of_integers(family, ty, &bits) })
}

/// The caller cuts the result to the width of its type.
fn of_integers(family: &str, ty: Scalar, arguments: &[u64]) -> Option<u64> {
    let (width, spare) = (u64::from(ty.bits()), u64::from(64 - ty.bits()));
    let leading_zeros = |x: u64| u64::from(x.leading_zeros()) - spare;
    let rotated_left = |x: u64, count: u64| x << (count % width) | x >> (count.wrapping_neg() % width);
    Some(match (family, arguments) {
        ("clz" | "ctz", &[0, for_zero]) => for_zero,
        ("clz", &[x, ..]) => leading_zeros(x),
        ("ctz", &[x, ..]) => u64::from(x.trailing_zeros()).min(width),
        ("clrsb", &[x]) => leading_zeros(if ty.value_of(x) < 0 { ty.bits_of((!x).into()) } else { x }) - 1,
        ("ffs", &[0]) => 0,
        ("ffs", &[x]) => u64::from(x.trailing_zeros()) + 1,
        ("popcount", &[x]) => x.count_ones().into(),
        ("parity", &[x]) => u64::from(x.count_ones() & 1),
        ("abs" | "labs" | "llabs", &[x]) => ty.bits_of(ty.value_of(x).abs()),
        ("bswap", &[x]) => x.swap_bytes() >> spare,
        ("bitreverse", &[x]) => x.reverse_bits() >> spare,
        ("rotateleft", &[x, count]) => rotated_left(x, count),
        ("rotateright", &[x, count]) => rotated_left(x, count.wrapping_neg()),
        ("align_down", &[x, alignment]) => x & alignment.wrapping_neg(),
        ("align_up", &[x, alignment]) => x.wrapping_add(alignment).wrapping_sub(1) & alignment.wrapping_neg(),
        ("is_aligned", &[x, alignment]) => u64::from(x & alignment.wrapping_sub(1) == 0),
        _ => return None,
    })
}

fn of_floats(family: &str, ty: Scalar, arguments: &[u64]) -> Option<u64> {
    let (first, last) = (*arguments.first()?, *arguments.last()?);
    let (x, y, sign) = (float_of(ty, first), float_of(ty, last), 1 << (ty.bits() - 1));
    // An infinity has every bit of the exponent set, and no other.
    let has_exponent = first & float_bits(ty, f64::INFINITY) != 0;
    Some(match family {
        "fabs" => first & !sign,
        "copysign" => first & !sign | last & sign,
        // Of two zeros, the negative one is the lesser.
        "fmax" => [first, last][usize::from(x.is_nan() || y.total_cmp(&x).is_gt() && !y.is_nan())],
        "fmin" => [first, last][usize::from(x.is_nan() || y.total_cmp(&x).is_lt() && !y.is_nan())],
        "isinf_sign" if x == f64::NEG_INFINITY => u64::MAX,
        "isinf" | "isinf_sign" => x.is_infinite().into(),
        "isnan" => x.is_nan().into(),
        "isfinite" => x.is_finite().into(),
        "isnormal" => (x.is_finite() && has_exponent).into(),
        "issubnormal" => (x != 0.0 && !has_exponent).into(),
        "iszero" => (x == 0.0).into(),
        "signbit" => (first & sign != 0).into(),
        "isgreater" => (x > y).into(),
        "isgreaterequal" => (x >= y).into(),
        "isless" => (x < y).into(),
        "islessequal" => (x <= y).into(),
        "islessgreater" => x.partial_cmp(&y).is_some_and(|order| order.is_ne()).into(),
        "isunordered" => x.partial_cmp(&y).is_none().into(),
        _ => return None,
    })
}
