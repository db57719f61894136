//! Powers and roots. A power is e^(y log x), with the exponent carried as a pair.

#pragma overload T(real) elementwise half_via_float

T pow(T x, T y) {
    if (y == 2) return x * x;
    bool is_whole = trunc(y) == y, is_odd = is_whole && trunc(0.5 * y) != 0.5 * y;
    T magnitude = power(fabs(x), y, 0.0);
    if (y == 0 || x == 1 || x == -1 && is_whole) magnitude = 1;
    return x < 0 && x > -INFINITY && !is_whole ? NAN : is_odd ? times_sign(magnitude, x) : magnitude;
}

T powr(T x, T y) { return x == 1 && isfinite(y) ? 1.0 : power(x, y, 0.0); }

T pown(T x, int k) {
    if (k == 2) return x * x;
    T y = k, y_low = ((T)(k & ~0xff) - y) + (T)(k & 0xff);
    T magnitude = k == 0 ? 1.0 : power(fabs(x), y, y_low);
    return k & 1 ? times_sign(magnitude, x) : magnitude;
}

T rootn(T x, int k) {
    T y = 1 / (T)k;
    T2 one = exact_product(y, (T)k);
    T magnitude = power(fabs(x), y, (1 - one.x - one.y) * y);
    return k & 1 ? times_sign(magnitude, x) : k == 0 || x < 0 ? NAN : magnitude;
}

T cbrt(T x) {
    int exponent;
    T mantissa = frexp(fabs(x), &exponent);
    uint biased = exponent + 3 * EXPONENT_BIAS;
    mantissa = times_power_of_two(mantissa, biased % 3);
    // Each of Newton's steps doubles the digits of the hardware's estimate.
    T root = cbrt_step(native_exp2(native_log2((float)mantissa) * (1.0f / 3)), mantissa);
    if (WIDTH > 32) root = cbrt_step(root, mantissa);
    return x == 0 || !isfinite(x) ? x : times_sign(times_power_of_two(root, biased / 3 - EXPONENT_BIAS), x);
}

T hypot(T x, T y) {
    T factor = safe_scale(fmax(fabs(x), fabs(y))), a = x * factor, b = y * factor;
    return isinf(x) || isinf(y) ? INFINITY : sqrt(a * a + b * b) / factor;
}

#pragma overload T(float, double)

static T cbrt_step(T root, T cube) {
    T2 square = exact_product(root, root), product = exact_product(square.x, root);
    return root - (product.x - cube + product.y + square.y * root) / (3 * square.x);
}

// A power of two that makes `magnitude` safe to square.
static T safe_scale(T magnitude) {
    T up = 1 / (LEAST_SAFE_ROOT * LEAST_SAFE_ROOT);
    return magnitude > GREATEST_SAFE_ROOT ? 1 / up : magnitude < LEAST_SAFE_ROOT ? up : 1.0;
}

static T power(T x, T y, T y_low) { return accurate_power(x, y, y_low); }

static T accurate_power(T x, T y, T y_low) {
    T2 logarithm = extended_log(x), product = exact_product(logarithm.x, y);
    return times_exp(1.0, (T2)(product.x, product.y + logarithm.y * y + logarithm.x * y_low));
}

#pragma overload T(float) when(relaxed_math)
static T power(T x, T y, T y_low) { return native_exp2(y * (x == 0 ? -INFINITY : native_log2(x))); }
