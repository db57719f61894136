//! Conversions from every type, in every rounding, against exact arithmetic.

use crate::probe::{DOUBLE, FLOAT, HALF, INTEGERS, Number, backends, evaluate};
use crate::support::random::Random;

const REALS: [Number; 3] = [HALF, FLOAT, DOUBLE];
type Rounding = (&'static str, fn(f64) -> f64);
const ROUNDINGS: [Rounding; 4] =
    [("rte", f64::round_ties_even), ("rtz", f64::trunc), ("rtp", f64::ceil), ("rtn", f64::floor)];

/// Rounds `value` to the float type `to`.
fn to_real(to: Number, value: f64, round: fn(f64) -> f64) -> f64 {
    if !value.is_finite() || to == DOUBLE {
        return value;
    }
    // Far below an ulp or above the greatest float, only the direction matters.
    let limit = to.greatest() + 0.75 * to.ulp(to.greatest());
    let value = value.abs().clamp(if value == 0.0 { 0.0 } else { 1e-100 }, limit).copysign(value);
    to.real(to.nearest(round(value / to.ulp(value)) * to.ulp(value)))
}

/// Splits off the whole ulps first, since an `f64` cannot hold every integer.
fn integer_to_real(to: Number, value: i128, round: fn(f64) -> f64) -> f64 {
    let two_ulps = 1 << (value.abs().max(1).ilog2() as i32 + 2 - to.precision).max(0);
    let ulp = two_ulps as f64 / 2.0;
    let (whole, rest) = (value / two_ulps * two_ulps, value % two_ulps);
    to_real(to, whole as f64 + round(rest as f64 / ulp) * ulp, round)
}

fn expected(from: Number, to: Number, bits: u64, round: fn(f64) -> f64) -> u64 {
    match (from.precision, to.precision) {
        (0, 0) => to.wrap(to.saturate(from.integer(bits))),
        (_, 0) => to.wrap(to.saturate(round(from.real(bits)) as i128)),
        (0, _) => to.nearest(integer_to_real(to, from.integer(bits), round)),
        _ => to.nearest(to_real(to, from.real(bits), round)),
    }
}

fn sample(from: Number, random: &mut Random) -> u64 {
    if from.precision == 0 {
        return from.random_integer(random);
    }
    let long = INTEGERS[6];
    let value = match random.below(4) {
        0 => from.real(random.bits()),
        1 => [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -0.0, 65519.0, 65520.0, 2f64.powi(64)]
            [random.below(7) as usize],
        2 => long.integer(long.random_integer(random)) as f64 / 2.0,
        _ => libm::ldexp(f64::from(random.below(8192)) - 4096.0, random.below(40) as i32 - 36),
    };
    // Devices may flush a float's denormals, as an input or as a result.
    from.nearest(if value.abs() < FLOAT.least_normal() { 0.0 } else { value })
}

#[test]
fn every_conversion_rounds_and_saturates() {
    check("", &[&INTEGERS[..], &REALS].concat());
}

#[test]
fn those_of_emulated_longs_do_too() {
    check("--disable int64", &[&INTEGERS[6..], &REALS].concat());
}

fn check(flags: &str, types: &[Number]) {
    for &from in types {
        let is_exact = |to: Number| from.precision == 0 && to.precision == 0;
        let roundings = |to| ROUNDINGS.into_iter().take(if is_exact(to) { 1 } else { 4 }).map(move |mode| (to, mode));
        let cases: Vec<_> = types.iter().copied().flat_map(roundings).collect();
        let call = |&(to, (suffix, _)): &(Number, Rounding)| {
            (to, format!("convert_{}{}_{suffix}(x)", to.name, if to.precision == 0 { "_sat" } else { "" }))
        };
        let calls: Vec<_> = cases.iter().map(call).collect();
        let mut random = Random(from.bits.into());
        let inputs: Vec<_> = (0..512).map(|_| [sample(from, &mut random); 3]).collect();
        for backend in backends() {
            for (&[input, ..], results) in inputs.iter().zip(evaluate(&backend, flags, from, &calls, &inputs)) {
                for ((&(to, (_, round)), (_, call)), got) in cases.iter().zip(&calls).zip(results) {
                    let want = expected(from, to, input, round);
                    let are_nan = to.precision > 0 && to.real(got).is_nan() && to.real(want).is_nan();
                    assert!(
                        got == want || are_nan,
                        "{call} of {} {input:#x} on {backend:?}: {got:#x}, not {want:#x}",
                        from.name
                    );
                }
            }
        }
    }
}
