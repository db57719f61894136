//! Division and square root under -cl-fp32-correctly-rounded-divide-sqrt. The hardware's result is nearly right, so
//! its remainder fits an int even though the products wrap. That gives 25 exact bits, and whether any follow.

#pragma overload T(float) when(exact_divide_sqrt) elementwise

T __builtin_divide(T x, T y) {
    int x_exponent, y_exponent;
    T a = frexp(fabs(x), &x_exponent), b = frexp(fabs(y), &y_exponent);
    if (x == 0 || y == 0 || !isfinite(x) || !isfinite(y)) return copysign(a, x) / copysign(b, y);
    uint shift = a < b ? 25 : 24, divisor = b * 0x1p24, quotient = times_power_of_two(a / b, shift);
    int rest = ((uint)(a * 0x1p24) << shift) - quotient * divisor;
    for (; rest < 0; rest += divisor) quotient--;
    for (; rest >= divisor; rest -= divisor) quotient++;
    return times_sign(copysign(rounded(quotient, rest, x_exponent - y_exponent - shift), x), y);
}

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

// bits * 2^exponent, and a little more if there is a rest. A denormal drops more than the usual one bit.
static T rounded(uint bits, int rest, int exponent) {
    uint dropped = clamp(-149 - exponent, 1, 26), kept = bits >> dropped;
    kept = bits + (1 << dropped - 1) - (rest == 0 && kept % 2 == 0) >> dropped;
    return ldexp((T)kept, exponent + (int)dropped);
}
