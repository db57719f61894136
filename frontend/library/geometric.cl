//! Products, lengths and directions of vectors of up to four lanes.

#pragma overload T(real)
T dot(T p, T q) { return p * q; }
T dot(T2 p, T2 q) { return p.x * q.x + p.y * q.y; }
T dot(T3 p, T3 q) { return p.x * q.x + p.y * q.y + p.z * q.z; }
T dot(T4 p, T4 q) { return p.x * q.x + p.y * q.y + p.z * q.z + p.w * q.w; }
T3 cross(T3 p, T3 q) { return p.yzx * q.zxy - p.zxy * q.yzx; }
T4 cross(T4 p, T4 q) { return (T4)(cross(p.xyz, q.xyz), 0.0); }

#pragma overload T(float) n(1, 2, 3, 4)
T fast_length(Tn p) { return sqrt(dot(p, p)); }
T fast_distance(Tn p, Tn q) { return fast_length(p - q); }

Tn fast_normalize(Tn p) {
    T square = dot(p, p);
    return p * (square == 0 ? 1.0 : rsqrt(square));
}

#pragma overload T(float) n(1, 2, 3, 4) when(relaxed_math)
T length(Tn p) { return fast_length(p); }
Tn normalize(Tn p) { return fast_normalize(p); }

#pragma overload T(real) n(1, 2, 3, 4) half_via_float
#define IS_SAFE (square >= LEAST_SAFE_ROOT * LEAST_SAFE_ROOT && square < INFINITY)

T length(Tn p) {
    T square = dot(p, p);
    return IS_SAFE ? sqrt(square) : extreme_length(p, safe_scale(sqrt(square)));
}

T distance(Tn p, Tn q) { return length(p - q); }

Tn normalize(Tn p) {
    T square = dot(p, p);
    return IS_SAFE ? p * rsqrt(square) : extreme_direction(p);
}

static cold T extreme_length(Tn p, T factor) { return sqrt(dot(p * factor, p * factor)) / factor; }

// The scale brings the greatest lane just above 1, so a lane that it makes denormal is denormal in the result too.
// Infinite lanes share the direction equally.
static cold Tn extreme_direction(Tn p) {
    p *= 2 * scale_near_one(greatest_lane(fabs(p)));
    if (isinf(dot(p, p))) p = copysign(isinf(p) ? (Tn)1.0 : (Tn)0.0, p);
    return dot(p, p) == 0 ? p : p * rsqrt(dot(p, p));
}

#pragma overload T(float, double)
static T greatest_lane(T p) { return p; }
static T greatest_lane(T2 p) { return fmax(p.x, p.y); }
static T greatest_lane(T3 p) { return fmax(greatest_lane(p.xy), p.z); }
static T greatest_lane(T4 p) { return fmax(greatest_lane(p.xyz), p.w); }
