//! Sine, cosine and tangent. Each writes |x| as k quarter turns and a rest r, with |r| <= pi / 4.

#pragma overload T(real) elementwise half_via_float

T sin(T x) { return times_sign(sine_from(split_radians(fabs(x)), 0), x); }
T cos(T x) { return sine_from(split_radians(fabs(x)), 1); }
T tan(T x) { return times_sign(tangent_from(split_radians(fabs(x))), x); }

T sincos(T x, T *cosine) {
    T2 split = split_radians(fabs(x));
    *cosine = sine_from(split, 1);
    return times_sign(sine_from(split, 0), x);
}

T sinpi(T x) { return times_sign(without_negative_zero(sine_from(split_half_turns(fabs(x)), 0)), x); }
T cospi(T x) { return without_negative_zero(sine_from(split_half_turns(fabs(x)), 1)); }

T tanpi(T x) {
    T2 split = split_half_turns(fabs(x));
    T on_axis = copysign(small_integer(split.x) & 1 ? INFINITY : 0.0, 1.5 - split.x);
    return times_sign(split.y == 0 ? on_axis : tangent_from(split), x);
}

#pragma overload T(float, double)

static T without_negative_zero(T x) { return as_U(x) == SIGN_BIT ? 0.0 : x; }

// The sine of (k, r), some quarter turns further on.
static T sine_from(T2 split, int further) {
    int quadrant = small_integer(split.x) + further;
    T r = split.y, square = r * r;
    T sine = r + r * square * sin_tail(square), cosine = 1 + square * cos_tail(square);
    return as_T(as_U(quadrant & 1 ? cosine : sine) ^ (U)(quadrant & 2) << WIDTH - 2);
}

static T tangent_from(T2 split) {
    T r = split.y, square = r * r, tangent = r + r * square * tan_tail(square);
    return small_integer(split.x) & 1 ? -1 / tangent : tangent;
}

static T2 split_half_turns(T x) {
    x -= 2 * floor(0.5 * x);
    T k = rint(2 * x);
    return (T2)(k, (x - 0.5 * k) * PI);
}

// Cody and Waite's method: k times each of the first pieces of pi / 2 is exact.
static T2 split_radians(T x) {
    if (x > PIECEWISE_ANGLE_LIMIT) return split_many_radians(x);
    T k = rint(x * TWO_OVER_PI);
    return (T2)(k, x - k * HALF_PI_1 - k * HALF_PI_2 - k * HALF_PI_3 - k * HALF_PI_4);
}

// Payne and Hanek's method. Earlier bits of 2 / pi only add whole turns, so three words of it are enough.
static cold T2 split_many_radians(T x) {
    U mantissa = as_U(x) & MANTISSA_MASK | MANTISSA_MASK + 1;
    uint first_bit = exponent_of(x) - MANTISSA_BITS + WIDTH - 2, shift = first_bit % WIDTH;
    U index = first_bit / WIDTH + 3, later = two_over_pi(index), high = 0, low = 0, carry = 0;
    for (int word = 0; word < 3; word++) {
        U earlier = two_over_pi(--index), window = earlier << shift | later >> 1 >> ~shift;
        low = high;
        high = mantissa * window + carry;
        carry = mul_hi(mantissa, window) + (high < carry);
        later = earlier;
    }

    // The top two bits count quarter turns. The others, taken as signed, are the way from the nearest.
    U quadrant = high + (SIGN_BIT >> 2) >> WIDTH - 2, rest = high - (quadrant << WIDTH - 2), sign = (I)rest >> WIDTH - 1;
    int zeros = clz(rest ^ sign);
    U leading = (rest ^ sign) << zeros | (low ^ sign) >> -zeros;
    T r = times_power_of_two((T)mul_hi(leading, QUARTER_PI_BITS), 3 - WIDTH - zeros);
    return (T2)((T)quadrant, x == INFINITY ? NAN : sign ? -r : r);
}
