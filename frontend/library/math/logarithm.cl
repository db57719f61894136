//! Logarithms and inverse hyperbolic functions. Each writes x as 2^k (1 + f), with 1 + f between the roots of 1/2 and 2.

#pragma overload T(real) elementwise half_via_float

T log(T x) {
    T2 split = log_split(x);
    return log_or_special(x, split.x * LN2 + log1p_reduced(split.y));
}

T log2(T x) {
    T2 split = log_split(x);
    return log_or_special(x, log1p_reduced(split.y) * LOG2_E + split.x);
}

T log10(T x) {
    T2 split = log_split(x);
    return log_or_special(x, split.x * LOG10_2_1 + (log1p_reduced(split.y) * LOG10_E + split.x * LOG10_2_2));
}

// It finds k from 1 + x, but f from x itself, since that sum rounds.
T log1p(T x) {
    U exponent = as_U(1 + x) - as_U(SQRT_HALF) & ~MANTISSA_MASK;
    // The 4 keeps 2^-k normal for the greatest k.
    T2 f = ordered_sum(as_T(as_U(4.0) - exponent) * 0.25 - 1, as_T(as_U(x) - exponent));
    T k = (int)(as_I(exponent) >> MANTISSA_BITS);
    return copysign(log_or_special(1 + x, k * LN2_1 + (log1p_reduced(f.x) + (k * LN2_2 + f.y))), x);
}

// Past this, x^2 +- 1 is x^2.
#define HUGE_ROOT 0x1p28

T asinh(T x) {
    T magnitude = fabs(x), square = x * x;
    bool is_huge = magnitude > HUGE_ROOT;
    T excess = is_huge ? -1.0 : square / (1 + sqrt(1 + square));
    return times_sign(log1p(magnitude + excess) + (is_huge ? LN2 : 0.0), x);
}

T acosh(T x) {
    T above = x - 1;
    bool is_huge = x > HUGE_ROOT;
    T root = is_huge ? 0.0 : sqrt(above * above + 2 * above);
    return x >= 1 ? log1p(above + root) + (is_huge ? LN2 : 0.0) : NAN;
}

T atanh(T x) {
    T magnitude = fabs(x), twice = 2 * magnitude;
    T ratio = magnitude < 1 ? twice + twice * magnitude / (1 - magnitude) : magnitude == 1 ? INFINITY : NAN;
    return times_sign(0.5 * log1p(ratio), x);
}

#pragma overload T(float, double)

// Gives (k, f) of a positive, finite x.
static T2 log_split(T x) {
    bool is_tiny = x < LEAST_NORMAL;
    I bits = as_I(is_tiny ? x * 0x1p64 : x), k = bits - as_I(SQRT_HALF) >> MANTISSA_BITS;
    return (T2)((T)((int)k - (is_tiny ? 64 : 0)), as_T(bits - (k << MANTISSA_BITS)) - 1);
}

// The bits of a negative number are above those of infinity, and the last sum is NaN for one.
static T log_or_special(T x, T logarithm) {
    return x == 0 ? -INFINITY : as_U(x) < as_U(INFINITY) ? logarithm : x * INFINITY + INFINITY;
}

// log(x) as a pair, some bits beyond T: twice atanh(s), where s is f / (2 + f).
static T2 extended_log(T x) {
    T2 split = log_split(x);
    T f = split.y, reciprocal = 1 / (2 + f), s = f * reciprocal, square = s * s;
    T2 third = third_of_cube(s);
    T s_low = less_product(f - 2 * s, s, f) * reciprocal;
    T2 series = ordered_sum(s, third.x), sum = ordered_sum(split.x * LN2_1, 2 * series.x);
    T rest = series.y + third.y + s_low + square * (s_low + s * square * atanh_tail(square));
    sum = ordered_sum(sum.x, sum.y + 2 * rest + split.x * LN2_2);
    return (T2)(log_or_special(x, sum.x), sum.y);
}

#pragma overload T(float)

static T log1p_reduced(T f) { return f + f * f * log1p_tail(f); }

static T2 third_of_cube(T s) { return s * s * s * (T2)(THIRD_1, THIRD_2); }

// log2 of a positive, finite x to 29 bits, by the same series. The second part is up to a hundredth of the first.
static T2 extended_log2(T x) {
    T2 split = log_split(x);
    T f = split.y, reciprocal = 1 / (2 + f), s = f * reciprocal, square = s * s;
    T s_low = less_product(f - 2 * s, s, f) * reciprocal;
    T rest = s_low + square * (s_low + s * (THIRD_1 + square * atanh_tail(square)));
    T2 main = exact_product(s, 2 * LOG2_E_1), sum = ordered_sum(split.x, main.x);
    return (T2)(sum.x, rest * (2 * LOG2_E_1) + (s * (2 * LOG2_E_2) + main.y + sum.y));
}

#pragma overload T(double)

// A polynomial in f would need three times the terms.
static T log1p_reduced(T f) {
    T s = f / (2 + f), square = s * s;
    return f + s * (2 * square * (THIRD_1 + square * atanh_tail(square)) - f);
}

// A double's power magnifies the error of its logarithm up to 745 times, so this term too needs a pair.
static T2 third_of_cube(T s) {
    T2 square = exact_product(s, s), cube = exact_product(square.x, s), third = exact_product(cube.x, THIRD_1);
    return (T2)(third.x, third.y + (cube.y + square.y * s) * THIRD_1 + cube.x * THIRD_2);
}
