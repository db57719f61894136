//! Powers and roots. A power is e^(y log x), with the exponent carried as a pair.

#pragma overload T(real) elementwise half_via_float

T pow(T x, T y) {
    if (y == 2) return x * x;
    T magnitude = power(fabs(x), y, 0.0);
    if (x > 0 && x != 1 && y != 0) return magnitude;
    bool is_whole = trunc(y) == y, is_odd = is_whole && trunc(0.5 * y) != 0.5 * y;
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
    // Only zeros, infinities and NaN stay as they are when doubled.
    return islessgreater(x + x, x) ? times_sign(cube_root(fabs(x)), x) : x;
}

T hypot(T x, T y) {
    T greater = fmax(fabs(x), fabs(y)), factor = scale_near_one(greater), a = x * factor, b = y * factor;
    T inverse = as_T(2 * as_U(1.0) - as_U(factor));
    return greater == INFINITY ? greater : sqrt(a * a + b * b) * inverse;
}

#pragma overload T(float)

// One of Newton's steps from the hardware's estimate. The scale keeps that step from either end of the range.
static T cube_root(T x) {
    bool is_small = x < 1;
    x *= is_small ? 0x1p48 : 0x1p-48;
    T root = native_exp2(native_log2(x) * (1.0 / 3)), square = root * root;
    return (root - mad(square, root, -x) * (THIRD_1 / square)) * (is_small ? 0x1p-16 : 0x1p16);
}

// The hardware's exp2 is off by a few ulps near 0, of the 16 that a power may be.
static T accurate_power(T x, T y, T y_low) {
    T2 logarithm = extended_log2(x);
    T factor = clamp(y, -0x1p40, 0x1p40);
    T2 product = exact_product(logarithm.x, factor);
    T k = clamp(rint(product.x), -126.0, 126.0), rest = logarithm.y * factor + (logarithm.x * y_low + product.y);
    T ordinary = times_power_of_two(native_exp2(product.x - k + rest), small_integer(k));
    if (x > 0 && x < INFINITY && isfinite(y)) return ordinary;
    T exponent = log_or_special(x, x - 1) * y;
    return exponent < 0 ? 0.0 : exponent;
}

#pragma overload T(double)

static T cube_root(T x) {
    int exponent;
    T mantissa = frexp(x, &exponent);
    uint biased = exponent + 3 * EXPONENT_BIAS;
    mantissa = times_power_of_two(mantissa, biased % 3);
    // Two of Newton's steps from the hardware's estimate. Each gains 20 bits with a slope that is only a float.
    float estimate = native_exp2(native_log2((float)mantissa) * (1.0f / 3));
    T slope = native_recip(3 * estimate * estimate), root = estimate;
    root += (mantissa - root * root * root) * slope;
    T2 square = exact_product(root, root);
    root += (less_product(mantissa, square.x, root) - square.y * root) * slope;
    return times_power_of_two(root, biased / 3 - EXPONENT_BIAS);
}

static T accurate_power(T x, T y, T y_low) {
    T2 logarithm = extended_log(x), product = exact_product(logarithm.x, y);
    return times_exp(1.0, (T2)(product.x, product.y + logarithm.y * y + logarithm.x * y_low));
}

#pragma overload T(float, double)

// A power of two that brings a normal `magnitude` between 1/2 and 8. Both it and its inverse are normal.
static T scale_near_one(T magnitude) {
    U kept = as_U(INFINITY) - 3 * as_U(LEAST_NORMAL);
    return as_T(kept + as_U(LEAST_NORMAL) - (as_U(magnitude) & kept));
}

// A power of two that makes `magnitude` safe to square.
static T safe_scale(T magnitude) {
    T up = 1 / (LEAST_SAFE_ROOT * LEAST_SAFE_ROOT);
    return magnitude > GREATEST_SAFE_ROOT ? 1 / up : magnitude < LEAST_SAFE_ROOT ? up : 1.0;
}

static T power(T x, T y, T y_low) { return accurate_power(x, y, y_low); }

#pragma overload T(float) when(relaxed_math)
static T power(T x, T y, T y_low) { return native_exp2(y * (x == 0 ? -INFINITY : native_log2(x))); }
