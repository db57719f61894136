//! Sweeps each maths function for its worst error, special values and signs of zero included.
//! `ACLSPV_SAMPLES` lengthens the sweep, and `--nocapture` shows its table.

use crate::probe::{DOUBLE, FLOAT, HALF, Number, backends, evaluate};
use crate::references::{CORRECTLY_ROUNDED, FUNCTIONS, Function, HALF_PRECISION, K};
use crate::support::random::Random;
use aclspv::run::Backend;
use std::f64::consts::FRAC_PI_2;

#[test]
fn functions_keep_within_the_bounds_of_opencl() {
    sweep(FUNCTIONS, &[FLOAT, DOUBLE, HALF], "");
}

#[test]
fn float_functions_need_nothing_but_32_bits() {
    let calls: Vec<_> = FUNCTIONS.iter().map(|function| (FLOAT, function.call.replace('K', K))).collect();
    let flags = "-O0 --disable int8,int16,int64,float16,float64";
    let results = evaluate(&Backend::default(), flags, FLOAT, &calls, &[[1f32.to_bits().into(); 3]]);
    for (function, &bits) in FUNCTIONS.iter().zip(&results[0]) {
        assert!(
            error(FLOAT, FLOAT.real(bits), (function.reference)(1.0, 1.0, 1.0)) <= function.bound,
            "{}",
            function.call
        );
    }
}

#[test]
fn division_and_square_root_round_correctly_on_request() {
    sweep(CORRECTLY_ROUNDED, &[FLOAT], "-cl-fp32-correctly-rounded-divide-sqrt");
}

#[test]
fn half_precision_functions_keep_their_bound() {
    sweep(HALF_PRECISION, &[FLOAT], "");
}

fn sweep(functions: &[Function], types: &[Number], flags: &str) {
    let mut rows: Vec<_> =
        functions.iter().map(|function| format!("| `{}` | {} |", function.call, function.bound)).collect();
    let (mut head, mut faults) = ("| function | bound |".to_owned(), Vec::new());
    for &ty in types {
        let inputs = inputs(ty);
        let reference = |function: &Function, [x, y, z]: [f64; 3]| (function.reference)(x, y, z);
        let wanted = |function| inputs.iter().map(|bits| reference(function, bits.map(|bits| ty.real(bits)))).collect();
        let wanted: Vec<Vec<f64>> = functions.iter().map(wanted).collect();
        let calls: Vec<_> = functions.iter().map(|function| (ty, function.call.replace('K', K))).collect();
        for backend in backends() {
            let device = if let Backend::Vulkan(device) = &backend { device.name() } else { "interpreter".into() };
            let flushes = flushes_denormals(&backend, ty);
            head += &format!(" {} on {device}{} |", ty.name, if flushes { ", which flushes" } else { "" });
            let results = evaluate(&backend, flags, ty, &calls, &inputs);
            for (column, function) in functions.iter().enumerate() {
                let samples = inputs.iter().zip(&results).zip(&wanted[column]);
                let samples =
                    samples.map(|((input, row), &want)| (input.map(|bits| ty.real(bits)), ty.real(row[column]), want));
                // OpenCL lets the `half_` functions flush on any device.
                let flushes = flushes || function.call.starts_with("half_");
                let (worst, (input, got, want)) = worst_error(ty, flushes, samples);
                rows[column] += &format!(" {worst:.2} |");
                if worst > bound(function, ty) {
                    let call = function.call;
                    faults.push(format!("{} {call} on {device}: {input:?} gives {got:?}, not {want:?}", ty.name));
                }
            }
        }
    }
    println!("{head}\n{}", rows.join("\n"));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// A double's reference is rounded, which may hide half an ulp. No bound of OpenCL's for `half` is below 1.
fn bound(function: &Function, ty: Number) -> f64 {
    match ty {
        DOUBLE if matches!(function.call, "sqrt(x)" | "x / y") => 0.0,
        DOUBLE => function.bound - 0.5,
        HALF => function.bound.min(1.0),
        _ => function.bound,
    }
}

fn flushes_denormals(backend: &Backend, ty: Number) -> bool {
    let input = [ty.least_normal(), 0.5, 0.0].map(|value| ty.nearest(value));
    evaluate(backend, "", ty, &[(ty, "x * y".into())], &[input])[0][0] == 0
}

/// The inputs, the result and the reference.
type Sample = ([f64; 3], f64, f64);

/// Where denormals flush, OpenCL asks nothing of samples that hold one.
fn worst_error(ty: Number, flushes: bool, samples: impl Iterator<Item = Sample>) -> (f64, Sample) {
    let is_denormal = |value: &f64| *value != 0.0 && value.abs() < ty.least_normal();
    let counted = samples.filter(|(input, _, want)| !flushes || !input.iter().chain([want]).any(is_denormal));
    counted.map(|sample| (error(ty, sample.1, sample.2), sample)).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

/// In ulps. A wrong NaN, infinity or sign of zero is infinitely wrong.
fn error(ty: Number, got: f64, want: f64) -> f64 {
    let rounded = ty.real(ty.nearest(want));
    let has_wrong_zero = want == 0.0 && got == 0.0 && got.to_bits() != want.to_bits();
    if got.is_nan() && want.is_nan() || got == rounded && got.is_infinite() {
        0.0
    } else if got.is_nan() || !want.is_finite() || has_wrong_zero {
        f64::INFINITY
    } else {
        (got - want).abs() / ty.ulp(want)
    }
}

/// Every pair of special values, then random ones.
fn inputs(ty: Number) -> Vec<[u64; 3]> {
    let specials =
        [0.0, ty.real(1), ty.least_normal(), 0.5, 1.0, 1.5, 2.0, 3.0, ty.greatest(), f64::INFINITY, f64::NAN];
    let specials = specials.map(|value| [value, -value]).concat();
    let mut random = Random(ty.bits.into());
    let mut inputs: Vec<_> = specials.iter().flat_map(|&x| specials.iter().map(move |&y| [x, y, 1.0 / y])).collect();
    let count: usize = std::env::var("ACLSPV_SAMPLES").map_or(2048, |count| count.parse().expect("a count"));
    inputs.resize_with(count.next_multiple_of(1024), || {
        let [x, y, z] = [(); 3].map(|()| ty.real(ty.nearest(sample(ty, &mut random))));
        // The first form spreads the results of `pow` over the whole range. The second makes the sum in `fma` cancel.
        [[x, y / x.abs().ln(), z], [x, y, -x * y], [x, y, z], [x, y, z]][random.below(4) as usize]
    });
    inputs.iter().map(|input| input.map(|value| ty.nearest(value))).collect()
}

fn sample(ty: Number, random: &mut Random) -> f64 {
    let unit = random.signed_unit();
    match random.below(8) {
        0 | 1 => ty.real(random.bits()),
        2 => 2.0 * unit,
        3 => 12.0 * unit,
        4 => ty.real(1).ln() * unit,
        5 => 1.0 + libm::ldexp(unit, -(random.below(ty.precision as u32) as i32)),
        6 => f64::from(random.below(5000)) * FRAC_PI_2,
        _ => libm::ldexp(unit, random.below(60) as i32 - 30),
    }
}
