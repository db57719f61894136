//! Correctly rounded division and square root, where the hardware's are not. Its result is nearly right, so the
//! remainder fits an integer even though the products wrap. That gives one more exact bit, and whether any follow.

#pragma overload T(float, double)

static T rounded_quotient(T x, T y) {
    int x_exponent, y_exponent;
    T a = frexp(fabs(x), &x_exponent), b = frexp(fabs(y), &y_exponent);
    if (x == 0 || y == 0 || !isfinite(x) || !isfinite(y)) return copysign(a, x) / copysign(b, y);
    int shift = MANTISSA_BITS + (a < b ? 2 : 1);
    U dividend = times_power_of_two(a, MANTISSA_BITS + 1), divisor = times_power_of_two(b, MANTISSA_BITS + 1);
    U quotient = times_power_of_two(a / b, shift);
    I rest = (dividend << shift) - quotient * divisor;
    for (; rest < 0; rest += divisor) quotient--;
    for (; rest >= divisor; rest -= divisor) quotient++;
    return times_sign(copysign(rounded(quotient, rest, x_exponent - y_exponent - shift), x), y);
}

// bits * 2^exponent, and a little more if there is a rest. A denormal drops more than the usual one bit.
static T rounded(U bits, I rest, int exponent) {
    int dropped = clamp(1 - EXPONENT_BIAS - MANTISSA_BITS - exponent, 1, MANTISSA_BITS + 3);
    U kept = bits >> dropped;
    kept = bits + ((U)1 << dropped - 1) - (rest == 0 && kept % 2 == 0) >> dropped;
    return ldexp((T)kept, exponent + dropped);
}

// Five times a third is not five thirds. The driver folds the test, as it does that of fma.
#pragma overload T(double) elementwise

T __builtin_divide(T x, T y) {
    T three = late_constant(3.0, as_U(x) | as_U(y));
    return 5.0 / three == 0x1.aaaaaaaaaaaabp0 ? x / y : slow_quotient(x, y);
}

#pragma overload T(double)
static cold T slow_quotient(T x, T y) { return rounded_quotient(x, y); }

#pragma overload T(float) when(exact_divide_sqrt) elementwise

T __builtin_divide(T x, T y) { return rounded_quotient(x, y); }

T sqrt(T x) {
    if (x <= 0 || !isfinite(x)) return native_sqrt(x);
    int exponent;
    T mantissa = frexp(x, &exponent);
    mantissa *= exponent & 1 ? 2 : 4;
    uint root = native_sqrt(mantissa) * 0x1p24;
    int rest = ((uint)(mantissa * 0x1p23) << 25) - root * root;
    for (; rest < 0; rest += 2 * root + 1) root--;
    for (; rest > 2 * root; rest -= 2 * root - 1) root++;
    return rounded(root, rest, (exponent - 1 >> 1) - 24);
}
