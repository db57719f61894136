//! Functions of a float's sign, exponent and mantissa. All are exact.

#pragma overload T(real) elementwise

T copysign(T x, T y) { return as_T((U)(as_U(x) & ~SIGN_BIT | as_U(y) & SIGN_BIT)); }
T nan(U code) { return as_T((U)(as_U(NAN) | code & MANTISSA_MASK)); }
T fdim(T x, T y) { return x <= y ? 0.0 : x - y; }
T maxmag(T x, T y) { return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : fmax(x, y); }
T minmag(T x, T y) { return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : fmin(x, y); }

T round(T x) {
    T whole = trunc(x);
    return fabs(x - whole) >= 0.5 ? whole + copysign(1.0, x) : whole;
}

T modf(T x, T *whole) {
    *whole = trunc(x);
    return copysign(isinf(x) ? 0.0 : x - trunc(x), x);
}

T fract(T x, T *whole) {
    *whole = floor(x);
    T fraction = x - floor(x);
    return isinf(x) || x == 0 ? copysign(0.0, x) : fraction == 1 ? step_bits(1.0, -1) : fraction;
}

T nextafter(T x, T y) {
    if (isunordered(x, y)) return NAN;
    I from = ordinal(x), to = ordinal(y);
    if (from == to) return y;
    return from == 0 ? copysign(as_T((U)1), y) : step_bits(x, (from < to) == (from > 0) ? 1 : -1);
}

// The neighbour that is `steps` further from zero.
static T step_bits(T x, int steps) { return as_T((I)(as_I(x) + steps)); }

// Orders floats by their bits, which works where comparisons take denormals for zero.
static I ordinal(T x) { return as_I(x) < 0 ? I_MIN - as_I(x) : as_I(x); }

#pragma overload T(real) elementwise half_via_float

T frexp(T x, int *exponent) {
    bool is_tiny = fabs(x) < LEAST_NORMAL;
    T normal = is_tiny ? x * 0x1p64 : x;
    bool is_ordinary = normal != 0 && isfinite(normal);
    *exponent = is_ordinary ? exponent_of(normal) + (is_tiny ? -63 : 1) : 0;
    return is_ordinary ? as_T(as_U(normal) & (SIGN_BIT | MANTISSA_MASK) | as_U(0.5)) : x;
}

T ldexp(T x, int k) {
    int exponent;
    T mantissa = frexp(x, &exponent);
    int limit = EXPONENT_BIAS + 2 * MANTISSA_BITS;
    return scale(mantissa, (T)clamp(exponent + clamp(k, -2 * limit, 2 * limit), -limit, limit));
}

int ilogb(T x) {
    int exponent;
    return frexp(x, &exponent) == 0 ? int_MIN : isfinite(x) ? exponent - 1 : int_MAX;
}

T logb(T x) { return x == 0 ? -INFINITY : isfinite(x) ? (T)ilogb(x) : fabs(x); }

#pragma overload T(float, double)

// Of a normal number.
static int exponent_of(T x) { return (int)(as_U(x) << 1 >> MANTISSA_BITS + 1) - EXPONENT_BIAS; }

// 2^k must be normal.
static T times_power_of_two(T x, int k) { return x * as_T((U)(k + EXPONENT_BIAS) << MANTISSA_BITS); }

// x * 2^k, where k is whole and 2^(k/2) is normal. For x near 1 only the second product rounds.
static T scale(T x, T k) { return scale_by_shifted(x, k + EXPONENT_SHIFTER); }

// Added to k, it leaves the exponents of those two factors in the low bits.
#define EXPONENT_SHIFTER (INTEGER_SHIFTER + 2 * EXPONENT_BIAS)

static int unshifted(T shifted) { return (int)(as_U(shifted) - as_U(EXPONENT_SHIFTER)); }

static T scale_by_shifted(T x, T shifted) {
    U exponents = as_U(shifted), first = exponents >> 1 << MANTISSA_BITS;
    return x * as_T(first) * as_T((exponents << MANTISSA_BITS) - first);
}

// A small whole number as an int. Unlike a conversion, it is defined for NaN, and runs at an adder's speed.
static int small_integer(T whole) { return unshifted(whole + EXPONENT_SHIFTER); }

// x, negated if `sign` is negative.
static T times_sign(T x, T sign) { return as_T(as_U(x) ^ as_U(sign) & SIGN_BIT); }
