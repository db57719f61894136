//! Remainders, by long division of the mantissas. All are exact.

#pragma overload T(real) elementwise half_via_float

T fmod(T x, T y) {
    uint quotient;
    return times_sign(long_division(fabs(x), fabs(y), &quotient), x);
}

T remainder(T x, T y) {
    int quotient;
    return remquo(x, y, &quotient);
}

T remquo(T x, T y, int *low_bits) {
    uint quotient;
    T divisor = fabs(y), rest = long_division(fabs(x), divisor, &quotient);
    bool rounds_up = 2 * rest > divisor || 2 * rest == divisor && (quotient & 1);
    int magnitude = quotient + rounds_up & 0x7f;
    *low_bits = (as_I(x) ^ as_I(y)) < 0 ? -magnitude : magnitude;
    return times_sign(rounds_up ? rest - divisor : rest, x);
}

#pragma overload T(float, double)

// Each step brings down as many bits as a word has beside the mantissa.
static T long_division(T x, T y, uint *quotient) {
    *quotient = 0;
    if (!(x < INFINITY && y > 0)) return NAN;
    if (x < y) return x;
    int x_exponent, y_exponent, precision = MANTISSA_BITS + 1;
    U rest = times_power_of_two(frexp(x, &x_exponent), precision);
    U divisor = times_power_of_two(frexp(y, &y_exponent), precision);
    int remaining = x_exponent - y_exponent;
    do {
        int bits = min(remaining, WIDTH - precision);
        U digit = (rest << bits) / divisor;
        rest = (rest << bits) - digit * divisor;
        *quotient = (*quotient << bits) + (uint)digit;
        remaining -= bits;
    } while (remaining > 0);
    return scale((T)rest, (T)(y_exponent - precision));
}
