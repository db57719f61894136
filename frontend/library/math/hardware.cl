//! What the hardware computes itself: the exact operations, and the approximations that users may ask for.

#pragma overload T(real)
Tn fabs(Tn x) asm("math.absf");
Tn floor(Tn x) asm("math.floor");
Tn ceil(Tn x) asm("math.ceil");
Tn fmin(Tn x, Tn y) asm("math.minf");
Tn fmax(Tn x, Tn y) asm("math.maxf");
Tn mad(Tn a, Tn b, Tn c) asm("math.mad");
Tn trunc(Tn x) asm("math.trunc");
Tn rint(Tn x) asm("math.roundeven");

// Lavapipe gets these two wrong for doubles: at ties, at zero and above 2^24.
#pragma overload T(double) when(quirk_double_to_whole)
Tn trunc(Tn x) { return copysign(floor(fabs(x)), x); }
Tn rint(Tn x) { return fabs(x) < 0x1p52 ? copysign(fabs(x) + 0x1p52 - 0x1p52, x) : x; }

#pragma overload T(real) half_via_float
Tn sqrt(Tn x) asm("math.sqrt");
Tn rsqrt(Tn x) asm("math.rsqrt");

#pragma overload T(float)
Tn native_sqrt(Tn x) asm("math.sqrt");
Tn native_rsqrt(Tn x) asm("math.rsqrt");
Tn native_sin(Tn x) asm("math.sin");
Tn native_cos(Tn x) asm("math.cos");
Tn native_tan(Tn x) asm("math.tan");
Tn native_exp(Tn x) asm("math.exp");
Tn native_exp2(Tn x) asm("math.exp2");
Tn native_exp10(Tn x) { return native_exp2(x * LOG2_10); }
Tn native_log(Tn x) asm("math.log");
Tn native_log2(Tn x) asm("math.log2");
Tn native_log10(Tn x) { return native_log2(x) * LOG10_2; }
Tn native_powr(Tn x, Tn y) asm("math.pow");
Tn native_divide(Tn x, Tn y) { return x / y; }
Tn native_recip(Tn x) { return 1.0 / x; }

#pragma overload T(float) when(relaxed_math)
Tn sin(Tn x) asm("math.sin");
Tn cos(Tn x) asm("math.cos");
Tn tan(Tn x) asm("math.tan");
Tn exp(Tn x) asm("math.exp");
Tn exp2(Tn x) asm("math.exp2");
Tn exp10(Tn x) { return native_exp10(x); }
Tn log(Tn x) asm("math.log");
Tn log2(Tn x) asm("math.log2");
Tn log10(Tn x) { return native_log10(x); }

Tn sincos(Tn x, Tn *cosine) {
    *cosine = cos(x);
    return sin(x);
}

#pragma overload T(float) elementwise when(accurate_exp2)
T exp2(T x) { return native_exp2(x); }

// The product's own rounding would be many ulps of the result, so its whole part is taken out first.
T exp(T x) {
    T shifted = shifted_product(clamp(x, -87.0, 88.0), LOG2_E), k = shifted - EXPONENT_SHIFTER;
    return times_power_of_two(native_exp2(mad(x, LOG2_E_2, mad(x, LOG2_E_1, -k))), unshifted(shifted));
}
