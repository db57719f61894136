//! Exponentials and hyperbolic functions. Each writes e^x as 2^k e^r, with k whole and |r| <= ln(2) / 2.

#pragma overload T(real) elementwise half_via_float

T exp(T x) {
    x = bounded(x, EXP_LIMIT);
    T shifted = shifted_product(x, LOG2_E), r = less_twos(x, shifted - EXPONENT_SHIFTER);
    return scale_by_shifted(1 + r * (1 + r * exp_tail(r)), shifted);
}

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

T tanh(T x) {
    T square = x * x, magnitude = fabs(x);
    T near = magnitude + magnitude * square * tanh_tail(square), far = 1 - 2 / (exp_of_twice(magnitude) + 1);
    return times_sign(magnitude >= TANH_TAIL_LIMIT ? far : near, x);
}

// From 1 on, tanh damps the error of the hardware's exponential enough.
#pragma overload T(float)
#define TANH_TAIL_LIMIT 1.0
static T exp_of_twice(T x) { return native_exp2(x * (2 * LOG2_E)); }

#pragma overload T(double)
#define TANH_TAIL_LIMIT 0.625
static T exp_of_twice(T x) { return exp(2 * x); }

#pragma overload T(float, double)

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

static T exp_join(T k, T r) { return scale(1 + r * (1 + r * exp_tail(r)), k); }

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
