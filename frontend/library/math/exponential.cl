//! Exponentials and hyperbolic functions. Each writes e^x as 2^k e^r, with k whole and |r| <= ln(2) / 2.

#pragma overload T(real) elementwise half_via_float

T exp(T x) { return exponential(x); }

T exp2(T x) {
    x = bounded(x, EXP_LIMIT);
    return exp_join(rint(x), (x - rint(x)) * LN2);
}

T exp10(T x) {
    x = bounded(x, 0.4 * EXP_LIMIT);
    T k = rint(x * LOG2_10);
    return exp_join(k, (x - k * LOG10_2_1 - k * LOG10_2_2) * LN10);
}

T expm1(T x) {
    T2 split = exp_split(x);
    T excess = expm1_reduced(split.y), power = scale(1.0, split.x);
    if (split.x > MANTISSA_BITS + 2) return scale(1 + excess, split.x);
    return x == 0 ? x : power * excess + (power - 1);
}

T sinh(T x) {
    T square = x * x, magnitude = fabs(x), rising = half_of_exp(magnitude);
    return times_sign(magnitude < 1 ? magnitude + magnitude * square * sinh_tail(square) : rising - 0.25 / rising, x);
}

T cosh(T x) {
    T rising = half_of_exp(fabs(x));
    return rising + 0.25 / rising;
}

T tanh(T x) { return times_sign(rising_tanh(fabs(x)), x); }

// A float computes both sides of a choice, which costs less than a branch.
#pragma overload T(float)

static T exponential(T x) {
    x = bounded(x, EXP_LIMIT);
    T shifted = shifted_product(x, LOG2_E);
    return scale_by_shifted(exp_reduced(less_twos(x, shifted - EXPONENT_SHIFTER)), shifted);
}

// From 1 on, tanh damps the error of the hardware's exponential enough.
static T rising_tanh(T x) {
    T near = small_tanh(x), far = 1 - 2 / (native_exp2(x * (2 * LOG2_E)) + 1);
    return x >= 1 ? far : near;
}

#pragma overload T(double)

// Where the result is normal, k can simply be added to its exponent.
static T exponential(T x) {
    T shifted = shifted_product(x, LOG2_E), mantissa = exp_reduced(less_twos(x, shifted - EXPONENT_SHIFTER));
    if (fabs(x) < 708) return as_T(as_U(mantissa) + ((U)unshifted(shifted) << MANTISSA_BITS));
    return extreme_exponential(x, mantissa, shifted);
}

static cold T extreme_exponential(T x, T mantissa, T shifted) {
    return x < -EXP_LIMIT ? 0.0 : x > EXP_LIMIT ? INFINITY : scale_by_shifted(mantissa, shifted);
}

static T rising_tanh(T x) { return x >= 0.625 ? 1 - 2 / (exp(2 * x) + 1) : small_tanh(x); }

#pragma overload T(float, double)

static T small_tanh(T x) {
    T square = x * x;
    return x + x * square * tanh_tail(square);
}

// Unlike clamp, it keeps a NaN.
static T bounded(T x, T limit) {
    x = x > limit ? limit : x;
    return x < -limit ? -limit : x;
}

// Gives (k, r).
static T2 exp_split(T x) {
    x = bounded(x, EXP_LIMIT);
    T k = rint(x * LOG2_E);
    return (T2)(k, less_twos(x, k));
}

static T less_twos(T x, T k) { return x - k * LN2_1 - k * LN2_2; }

static T exp_join(T k, T r) { return scale(exp_reduced(r), k); }

static T exp_reduced(T r) { return 1 + r * (1 + r * exp_tail(r)); }

static T expm1_reduced(T r) { return r + r * r * exp_tail(r); }

// Finite a little further than exp(x) is.
static T half_of_exp(T x) {
    T2 split = exp_split(x);
    return exp_join(split.x - 1, split.y);
}

// factor * e^(x.x + x.y), with no overflow or underflow before the product.
static T times_exp(T factor, T2 x) {
    T2 split = exp_split(x.x);
    T r = split.y + (fabs(x.x) < EXP_LIMIT ? x.y : 0.0);
    return scale(factor + factor * expm1_reduced(r), split.x);
}

// The whole number nearest to a product, plus EXPONENT_SHIFTER. The sum has no room for a fraction, so it rounds.
static T shifted_product(T x, T factor) { return x * factor + EXPONENT_SHIFTER; }

// Here a driver may cancel the sum against a later difference.
#pragma overload T(float, double) when(webgpu, unsafe_math)
static T shifted_product(T x, T factor) { return rint(x * factor) + EXPONENT_SHIFTER; }
