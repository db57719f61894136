//! Every integer function at every type, against 128-bit arithmetic.

use crate::probe::{INTEGERS, Number, backends, evaluate};
use crate::support::random::Random;

type Reference = fn(Number, [i128; 3]) -> i128;

const FUNCTIONS: &[(&str, Reference)] = &[
    ("abs(x)", |_, [x, ..]| x.abs()),
    ("abs_diff(x, y)", |_, [x, y, _]| (x - y).abs()),
    ("add_sat(x, y)", |ty, [x, y, _]| ty.saturate(x + y)),
    ("sub_sat(x, y)", |ty, [x, y, _]| ty.saturate(x - y)),
    ("mad_sat(x, y, z)", |ty, [x, y, z]| ty.saturate(x.saturating_mul(y).saturating_add(z))),
    ("hadd(x, y)", |_, [x, y, _]| (x + y) >> 1),
    ("rhadd(x, y)", |_, [x, y, _]| (x + y + 1) >> 1),
    ("mul_hi(x, y)", |ty, [x, y, _]| x.wrapping_mul(y) >> ty.bits),
    ("mad_hi(x, y, z)", |ty, [x, y, z]| (x.wrapping_mul(y) >> ty.bits) + z),
    ("clamp(x, min(y, z), max(y, z))", |_, [x, y, z]| x.clamp(y.min(z), y.max(z))),
    ("clz(x)", |ty, [x, ..]| (ty.wrap(x).leading_zeros() + ty.bits - 64).into()),
    ("ctz(x)", |ty, [x, ..]| x.trailing_zeros().min(ty.bits).into()),
    ("popcount(x)", |ty, [x, ..]| ty.wrap(x).count_ones().into()),
    ("bitselect(x, y, z)", |_, [x, y, z]| x & !z | y & z),
    ("rotate(x, y)", |ty, [x, y, _]| {
        let shifted = i128::from(ty.wrap(x)) << y.rem_euclid(ty.bits.into());
        shifted | shifted >> ty.bits
    }),
];

fn check(flags: &str, types: &[Number], widen: fn(Number, &str) -> String) {
    for &ty in types {
        let mut random = Random(ty.bits.into());
        let inputs: Vec<_> = (0..512).map(|_| [(); 3].map(|()| ty.random_integer(&mut random))).collect();
        let calls: Vec<_> = FUNCTIONS.iter().map(|(call, _)| (ty, widen(ty, call))).collect();
        for backend in backends() {
            for (input, results) in inputs.iter().zip(evaluate(&backend, flags, ty, &calls, &inputs)) {
                let input = input.map(|bits| ty.integer(bits));
                for ((call, reference), got) in FUNCTIONS.iter().zip(results) {
                    assert_eq!(got, ty.wrap(reference(ty, input)), "{} {call} of {input:?} on {backend:?}", ty.name);
                }
            }
        }
    }
}

fn in_second_lane(ty: Number, call: &str) -> String {
    call.replace("(x", &format!("(({}2)(z, x)", ty.name)) + ".y"
}

#[test]
fn scalars() {
    check("", &INTEGERS, |_, call| call.into());
}

#[test]
fn wide_products_by_the_driver() {
    let longs = &INTEGERS[6..];
    check("--enable wide-mul-hi", longs, |_, call| call.into());
    check("--enable wide-mul-hi", longs, in_second_lane);
}

/// Unlike scalars, narrow vectors are not promoted to `int`.
#[test]
fn vectors_with_emulated_types() {
    check("--disable int8,int16,int64,storage8,storage16", &INTEGERS, in_second_lane);
}
