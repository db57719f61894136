//! Sums and products without error, as a pair of the rounded result and the rest; and fma, which is built on them.
//! The compiler contracts only within one expression, so a product that must round has a statement of its own.

// Vulkan does not say whether a device fuses, but it must fuse either always or never. So the module tries it on a
// constant that only the driver may fold, and the driver then drops the side that is not taken.
#pragma overload T(float, double)
#define PROBE as_T(as_U(1.0) + 1)
#define PROBE_SQUARED as_T(as_U(1.0) + 2)

static bool fuses(T a, T b, T c) {
    T probe = __builtin_op(T, "gpu.opaque", PROBE);
    return mad(probe, probe, -PROBE_SQUARED) != 0;
}

// `value`, which the driver finds to be a constant only once it has rewritten operations as the device does them.
static T late_constant(T value, U unknown) { return as_T(as_U(value) | unknown & __builtin_op(U, "gpu.opaque", (U)0)); }

#pragma overload T(float, double) when(quirk_fma_folded_as_fused)
static bool fuses(T a, T b, T c) {
    T probe = late_constant(PROBE, as_U(a) | as_U(b) | as_U(c));
    return mad(probe, probe, -PROBE_SQUARED) != 0;
}

#pragma overload T(float, double)

// In Dekker's product the halves are so short that their products are exact.
static T2 exact_product(T a, T b) {
    T product = a * b;
    T a_high = upper_half(a), a_low = a - a_high, b_high = upper_half(b), b_low = b - b_high;
    T dekker = a_high * b_high - product + a_high * b_low + a_low * b_high + a_low * b_low;
    return (T2)(product, fuses(a, b, product) ? mad(a, b, -product) : dekker);
}

// c - a * b with no error, where the two nearly cancel.
static T less_product(T c, T a, T b) {
    T2 product = exact_product(a, b);
    return fuses(a, b, c) ? mad(-a, b, c) : c - product.x - product.y;
}

static T upper_half(T x) {
    U unit = (U)2 << MANTISSA_BITS / 2;
    return as_T(as_U(x) + unit / 2 & -unit);
}

// Knuth's sum.
static T2 exact_sum(T a, T b) {
    T sum = a + b, b_part = sum - a;
    return (T2)(sum, (a - (sum - b_part)) + (b - b_part));
}

// For |a| >= |b|, or a zero.
static T2 ordered_sum(T a, T b) {
    T sum = a + b;
    return (T2)(sum, b - (sum - a));
}

// An inexact sum takes the odd neighbour, so that rounding it again to fewer bits gives the right answer.
static T sum_to_odd(T a, T b) {
    T2 sum = exact_sum(a, b);
    bool is_final = !islessgreater(sum.y, 0.0) || (as_U(sum.x) & 1);
    return is_final ? sum.x : step_bits(sum.x, (sum.x > 0) == (sum.y > 0) ? 1 : -1);
}

// Boldo and Melquiond's method, on the mantissas.
static cold T emulated_fma(T a, T b, T c) {
    if (!isfinite(a) || !isfinite(b) || a == 0 || b == 0) return a * b + c;
    int a_exponent, b_exponent, c_exponent;
    T2 product = exact_product(frexp(a, &a_exponent), frexp(b, &b_exponent));
    T addend = frexp(c, &c_exponent);
    int exponent = a_exponent + b_exponent, gap = c_exponent - exponent;
    if (!isfinite(c) || c != 0 && gap > MANTISSA_BITS + 3) return c;

    gap = clamp(gap, -2 * MANTISSA_BITS - 8, MANTISSA_BITS + 3);
    T2 sum = exact_sum(times_power_of_two(addend, gap), product.x);
    sum = exact_sum(sum.x, sum_to_odd(sum.y, product.y));

    // A denormal result rounds a second time. If that meets a tie, the rest of the sum must decide it.
    T steps = ldexp(sum.x, exponent + EXPONENT_BIAS + MANTISSA_BITS - 1);
    if (steps - floor(steps) == 0.5 && sum.y != 0) {
        return times_sign(as_T((U)fabs(steps + copysign(0.5, sum.y))), steps);
    }
    return ldexp(sum.x, exponent);
}

#pragma overload T(float, double) when(fused_fma, unsafe_math)
Tn fma(Tn a, Tn b, Tn c) asm("math.mad");

#pragma overload T(float, double) elementwise
T fma(T a, T b, T c) { return fuses(a, b, c) ? mad(a, b, c) : emulated_fma(a, b, c); }

#pragma overload T(half) elementwise
T fma(T a, T b, T c) { return sum_to_odd((float)a * (float)b, (float)c); }
