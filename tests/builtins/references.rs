//! Each maths function, with OpenCL's error bound and a reference in `f64` that is itself correctly rounded.

use pxfm::*;

pub struct Function {
    /// In terms of `x`, `y`, `z` and the int `K`.
    pub call: &'static str,
    /// In ulps, for `float` and `double`. Half an ulp means correctly rounded.
    pub bound: f64,
    pub reference: fn(f64, f64, f64) -> f64,
}

/// The int argument, in OpenCL C.
pub const K: &str = "(int)clamp(y, (T)-2000, (T)2000)";

fn k(y: f64) -> i32 {
    if y.is_nan() { -2000 } else { y.clamp(-2000.0, 2000.0) as i32 }
}

macro_rules! functions {
    (|$x:ident, $y:ident, $z:ident| $($call:literal, $bound:literal, $reference:expr;)*) => {
        &[$(Function { call: $call, bound: $bound as f64, reference: |$x, $y, $z| { let _ = ($y, $z); $reference } }),*]
    };
}

pub const FUNCTIONS: &[Function] = functions! { |x, y, z|
    "acos(x)", 4, f_acos(x);
    "acosh(x)", 4, f_acosh(x);
    "acospi(x)", 5, f_acospi(x);
    "asin(x)", 4, f_asin(x);
    "asinh(x)", 4, f_asinh(x);
    "asinpi(x)", 5, f_asinpi(x);
    "atan(x)", 5, f_atan(x);
    "atan2(x, y)", 6, f_atan2(x, y);
    "atan2pi(x, y)", 6, f_atan2pi(x, y);
    "atanh(x)", 5, f_atanh(x);
    "atanpi(x)", 5, f_atanpi(x);
    "cbrt(x)", 2, f_cbrt(x);
    "cos(x)", 4, f_cos(x);
    "cosh(x)", 4, f_cosh(x);
    "cospi(x)", 4, f_cospi(x) + 0.0;
    "erf(x)", 16, f_erf(x);
    "erfc(x)", 16, f_erfc(x);
    "exp(x)", 3, f_exp(x);
    "exp2(x)", 3, f_exp2(x);
    "exp10(x)", 3, f_exp10(x);
    "expm1(x)", 3, f_expm1(x);
    "hypot(x, y)", 4, f_hypot(x, y);
    "lgamma(fabs(x))", 16, if x.abs() < 1e290 { f_lgamma(x.abs()) } else { libm::lgamma(x.abs()) };
    "log(x)", 3, f_log(x);
    "log2(x)", 3, f_log2(x);
    "log10(x)", 3, f_log10(x);
    "log1p(x)", 2, f_log1p(x);
    "pow(x, y)", 16, f_pow(x, y);
    "pown(x, K)", 16, f_pow(x, k(y).into());
    "powr(x, y)", 16, powr(x, y);
    "rootn(x, K)", 16, rootn(x, k(y));
    "rsqrt(x)", 2, f_rsqrt(x);
    "sin(x)", 4, f_sin(x);
    "sinh(x)", 4, f_sinh(x);
    "sinpi(x)", 4, if x.fract() == 0.0 { 0f64.copysign(x) } else { f_sinpi(x) };
    "sqrt(x)", 3, x.sqrt();
    "tan(x)", 5, f_tan(x);
    "tanh(x)", 5, f_tanh(x);
    "tanpi(x)", 6, tanpi(x);
    "tgamma(x)", 16, f_tgamma(x);
    "x / y", 2.5, x / y;

    "ceil(x)", 0.5, x.ceil();
    "fdim(x, y)", 0.5, if x <= y { 0.0 } else { x - y };
    "floor(x)", 0.5, x.floor();
    "fma(x, y, z)", 0.5, x.mul_add(y, z);
    "fmod(x, y)", 0.5, x % y;
    "frexp(x, &whole)", 0.5, libm::frexp(x).0;
    "ldexp(x, K)", 0.5, libm::ldexp(x, k(y));
    "logb(x)", 0.5, if x.is_finite() && x != 0.0 { libm::ilogb(x).into() } else { x.abs().ln() };
    "modf(x, &second)", 0.5, libm::modf(x).0;
    "remainder(x, y)", 0.5, libm::remainder(x, y);
    "rint(x)", 0.5, x.round_ties_even();
    "round(x)", 0.5, x.round();
    "trunc(x)", 0.5, x.trunc();
};

/// What -cl-fp32-correctly-rounded-divide-sqrt changes.
pub const CORRECTLY_ROUNDED: &[Function] = functions! { |x, y, z|
    "sqrt(x)", 0.5, x.sqrt();
    "x / y", 0.5, x / y;
};

fn powr(x: f64, y: f64) -> f64 {
    if (y * x.ln()).is_nan() { f64::NAN } else { f_pow(x.abs(), y) }
}

/// `correction` makes up for the rounding of 1 / n.
fn rootn(x: f64, n: i32) -> f64 {
    let (inverse, is_odd) = (1.0 / f64::from(n), n % 2 != 0);
    let root = f_pow(x.abs(), inverse);
    let correction = root * (x.abs().ln() * (-inverse).mul_add(n.into(), 1.0) * inverse);
    let root = if correction.is_finite() { root + correction } else { root };
    if is_odd {
        root.copysign(x)
    } else if n == 0 || x < 0.0 {
        f64::NAN
    } else {
        root
    }
}

fn tanpi(x: f64) -> f64 {
    let quarter_turns = x.abs() % 2.0 * 2.0;
    let on_axis = [0.0, f64::INFINITY, -0.0, f64::NEG_INFINITY][quarter_turns as usize];
    if quarter_turns.fract() == 0.0 { on_axis * x.signum() } else { f_tanpi(x) }
}

pub const HALF_PRECISION: &[Function] = functions! { |x, y, z|
    "half_cos(x)", 8192, f_cos(x);
    "half_divide(x, y)", 8192, x / y;
    "half_exp(x)", 8192, f_exp(x);
    "half_exp2(x)", 8192, f_exp2(x);
    "half_exp10(x)", 8192, f_exp10(x);
    "half_log(x)", 8192, f_log(x);
    "half_log2(x)", 8192, f_log2(x);
    "half_log10(x)", 8192, f_log10(x);
    "half_powr(x, y)", 8192, powr(x, y);
    "half_recip(x)", 8192, 1.0 / x;
    "half_rsqrt(x)", 8192, 1.0 / x.sqrt();
    "half_sin(x)", 8192, f_sin(x);
    "half_sqrt(x)", 8192, x.sqrt();
    "half_tan(x)", 8192, f_tan(x);
};
