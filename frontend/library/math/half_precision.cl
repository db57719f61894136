//! The `half_` functions, which may be off by 8,192 ulps. Vulkan bounds only the absolute error of its sine, cosine
//! and logarithm, which is no bound in ulps near their zeros. So those are the library's own.

#pragma overload T(float)
Tn half_sqrt(Tn x) asm("math.sqrt");
Tn half_rsqrt(Tn x) asm("math.rsqrt");
Tn half_exp(Tn x) asm("math.exp");
Tn half_exp2(Tn x) asm("math.exp2");
Tn half_exp10(Tn x) { return native_exp10(x); }
Tn half_recip(Tn x) { return 1.0 / x; }

// None calls `sin` or `log2` itself, which -cl-fast-relaxed-math turns into the hardware's.
#pragma overload T(float) elementwise
T half_sin(T x) { return times_sign(sine_from(split_radians(fabs(x)), 0), x); }
T half_cos(T x) { return sine_from(split_radians(fabs(x)), 1); }
T half_tan(T x) { return times_sign(tangent_from(split_radians(fabs(x))), x); }
T half_log(T x) { return half_log2(x) * LN2; }
T half_log10(T x) { return half_log2(x) * LOG10_2; }
T half_powr(T x, T y) { return x == 1 && isfinite(y) ? 1.0 : accurate_power(x, y, 0.0); }

T half_log2(T x) {
    T2 split = log_split(x);
    return log_or_special(x, log1p_reduced(split.y) * LOG2_E + split.x);
}

// Vulkan promises nothing for a divisor above 2^126.
T half_divide(T x, T y) {
    T factor = fabs(y) > 0x1p126 ? 0.25 : 1.0;
    return (x * factor) / (y * factor);
}
