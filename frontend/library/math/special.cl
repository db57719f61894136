//! The error and gamma functions.

#pragma overload T(real) elementwise half_via_float

T erf(T x) {
    T magnitude = fabs(x);
    return times_sign(magnitude >= 1 ? 1 - rest_of_erf(magnitude) : magnitude + magnitude * erf_tail(x * x), x);
}

T erfc(T x) {
    T tail = x == 0 ? 1.0 : upper_tail(fabs(x));
    return x < 0 ? 2 - tail : tail;
}

// Up to this magnitude gamma is stepped to the neighbourhood of 2. Past it, Stirling's series holds.
#define STIRLING_START 10.0

T tgamma(T x) {
    if (x == 0) return copysign(INFINITY, x);
    if (x < 0 && x == floor(x)) return NAN;
    if (fabs(x) < STIRLING_START) {
        T r = x - rint(x), near_two = exp(r * lgamma_slope(r)), steps = steps_from_two(x);
        return rint(x) >= 2 ? near_two * steps : near_two / (steps * 0x1p32) * 0x1p32;
    }
    T2 logarithm = stirling(bounded(fabs(x), EXP_LIMIT));
    return x > 0 ? times_exp(1.0, logarithm) : times_exp(-PI / (x * sinpi(x)), -logarithm);
}

T lgamma(T x) {
    if (isinf(x)) return INFINITY;
    if (fabs(x) < STIRLING_START) {
        T r = x - rint(x), near_two = r * lgamma_slope(r), steps = log(fabs(steps_from_two(x)));
        return rint(x) >= 2 ? near_two + steps : near_two - steps;
    }
    T magnitude = fabs(x), logarithm = (magnitude - 0.5) * (log(magnitude) - 1) + (stirling_rest(magnitude) - 0.5);
    return x > 0 ? logarithm : x == floor(x) ? INFINITY : -log(fabs(x * sinpi(x)) * INVERSE_PI) - logarithm;
}

T lgamma_r(T x, int *sign) {
    T below = floor(x);
    *sign = x > 0 ? 1 : x == below ? 0 : floor(0.5 * below) == 0.5 * below ? 1 : -1;
    return lgamma(x);
}

// erfc from 1 on, with as many digits as 1 - erfc needs.
#pragma overload T(float)
static T rest_of_erf(T x) { return native_exp2(log2_erfc(fmin(x, 4.0))); }

#pragma overload T(double)
static T rest_of_erf(T x) { return upper_tail(x); }

#pragma overload T(float, double)

// erfc of a positive number. The exponent magnifies any error in x^2, so that is a pair.
static T upper_tail(T x) {
    x = bounded(x, 30.0);
    return times_exp(scaled_erfc((x - 2) / (x + 2)) / (1 + 2 * x), -exact_product(x, x));
}

// The product of the factors between gamma(x) and gamma(2 + x - rint(x)). Each factor is exact.
static T steps_from_two(T x) {
    T whole = rint(x), r = x - whole, product = 1;
    for (T step = fmin(whole, 2.0); step < fmax(whole, 2.0); step++) product *= r + step;
    return product;
}

// lgamma(x), less (x - 1/2) log(x) - x. The constant is log(2 pi) / 2.
static T stirling_rest(T x) {
    T inverse = 1 / x;
    return 0.91893853320467274178 + inverse * stirling_tail(inverse * inverse);
}

// lgamma(x) as a pair.
static T2 stirling(T x) {
    T2 logarithm = extended_log(x), product = exact_product(logarithm.x, x - 0.5);
    T2 main = ordered_sum(product.x, -x), sum = ordered_sum(main.x, stirling_rest(x));
    return (T2)(sum.x, sum.y + main.y + product.y + logarithm.y * (x - 0.5));
}
