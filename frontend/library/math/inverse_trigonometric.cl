//! Arcs. Each is a whole number of quarter turns, plus or minus a small arc that a polynomial gives.
//! The forms in half turns scale only the small arc, so that they are exact on the axes.

#pragma overload T(real) elementwise half_via_float

T asin(T x) { return arcsine(x, 1.0, HALF_PI); }
T acos(T x) { return arccosine(x, 1.0, HALF_PI); }
T atan(T x) { return arctangent(x, 1.0, HALF_PI); }
T atan2(T y, T x) { return direction(y, x, 1.0, HALF_PI); }

T asinpi(T x) { return arcsine(x, INVERSE_PI, 0.5); }
T acospi(T x) { return arccosine(x, INVERSE_PI, 0.5); }
T atanpi(T x) { return arctangent(x, INVERSE_PI, 0.5); }
T atan2pi(T y, T x) { return direction(y, x, INVERSE_PI, 0.5); }

#pragma overload T(float, double)

// asin(x) up to 1/2, and half of acos(x) above.
static T small_arc(T x) {
    T square = x <= 0.5 ? x * x : 0.5 - 0.5 * x, sine = x <= 0.5 ? x : x > 1 ? NAN : sqrt(square);
    return sine + sine * square * asin_tail(square);
}

static T arcsine(T x, T radian, T quarter_turn) {
    T arc = small_arc(fabs(x)) * radian;
    return times_sign(fabs(x) <= 0.5 ? arc : quarter_turn - 2 * arc, x);
}

static T arccosine(T x, T radian, T quarter_turn) {
    T arc = small_arc(fabs(x)) * radian;
    return fabs(x) <= 0.5 ? quarter_turn - times_sign(arc, x) : x > 0 ? 2 * arc : 2 * (quarter_turn - arc);
}

static T first_octant(T slope, T radian, T quarter_turn) {
    T square = slope * slope, arc = (slope + slope * square * atan_tail(square)) * radian;
    return slope == 1 ? 0.5 * quarter_turn : arc;
}

static T arctangent(T x, T radian, T quarter_turn) {
    T magnitude = fabs(x), arc = first_octant(magnitude > 1 ? 1 / magnitude : magnitude, radian, quarter_turn);
    return times_sign(magnitude > 1 ? quarter_turn - arc : arc, x);
}

static T direction(T y, T x, T radian, T quarter_turn) {
    bool is_steep = fabs(y) > fabs(x);
    T rise = fabs(is_steep ? x : y), run = fabs(is_steep ? y : x);
    // Vulkan's division promises nothing for a divisor that is huge or denormal.
    T factor = run > GREATEST_SAFE_ROOT ? 0.25 : run < LEAST_SAFE_ROOT ? 0x1p64 : 1.0;
    T slope = rise == run ? (run == 0 ? 0.0 : 1.0) : (rise * factor) / (run * factor);
    T arc = first_octant(slope, radian, quarter_turn);
    arc = is_steep ? quarter_turn - times_sign(arc, x) : as_I(x) < 0 ? 2 * quarter_turn - arc : arc;
    return times_sign(arc, y);
}
