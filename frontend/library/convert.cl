//! Explicit conversions from T to D, with saturation and with each rounding R.

#pragma overload D(integer, real) T(integer, real)
Dn convert_Dn(Tn x) asm("convert");

#pragma overload D(integer) T(integer)
Dn convert_Dn_R(Tn x) asm("convert");
Dn convert_Dn_sat_R(Tn x) { return convert_Dn_sat(x); }

Dn convert_Dn_sat(Tn x) {
    if (D_MIN > T_MIN) x = max(x, (T)D_MIN);
    if (D_MAX < T_MAX) x = min(x, (T)D_MAX);
    return convert_Dn(x);
}

#pragma overload D(integer) T(real)
Dn convert_Dn_R(Tn x) { return convert_Dn(integral_R(x)); }

#pragma overload D(integer) T(real) elementwise half_via_float

// `fmax` turns NaN into D_MIN. A clamp does for the upper end too, if T holds D_MAX exactly.
D convert_Dn_sat(T x) {
    T above = fmax(x, (T)D_MIN);
    D clamped = sizeof(D) < sizeof(T) ? (D)fmin(above, (T)D_MAX) : x >= (T)(D_MAX / 2 + 1) * 2 ? D_MAX : (D)above;
    return D_MIN < 0 && x != x ? 0 : clamped;
}

D convert_Dn_sat_R(T x) {
    if (sizeof(D) >= sizeof(T)) return convert_D_sat(integral_R(x));
    D clamped = low_half_R(fmin(fmax(x, (T)D_MIN), (T)D_MAX));
    return D_MIN < 0 && x != x ? 0 : clamped;
}

#pragma overload D(float, double) T(integer) elementwise

D convert_Dn_R(T x) {
    D nearest = x;
    bool is_above = nearest >= (D)(T_MAX / 2 + 1) * 2 || (T)nearest > x;
    return redirect_R(nearest, is_above, !is_above && (T)nearest < x);
}

#pragma overload D(float, double) T(real) elementwise
D convert_Dn_R(T x) { return redirect_R((D)x, (T)(D)x > x, (T)(D)x < x); }

#pragma overload D(half) T(float, double) elementwise
D convert_Dn_R(T x) { return as_half((ushort)encode_R(x)); }

#pragma overload D(half) T(integer, half)
Dn convert_Dn_R(Tn x) { return convert_Dn_R(convert_floatn_R(x)); }

#pragma overload T(real)
static Tn integral_rte(Tn x) { return rint(x); }
static Tn integral_rtz(Tn x) { return trunc(x); }
static Tn integral_rtp(Tn x) asm("math.ceil");
static Tn integral_rtn(Tn x) asm("math.floor");

#pragma overload T(float, double)

// A number that fits in half of T's bits, rounded, in the low half of the result. One addition rounds to the nearest.
static I low_half_rte(T x) { return as_I(x + INTEGER_SHIFTER); }
static I low_half_rtz(T x) { return low_half_rte(integral_rtz(x)); }
static I low_half_rtp(T x) { return low_half_rte(integral_rtp(x)); }
static I low_half_rtn(T x) { return low_half_rte(integral_rtn(x)); }

// From the nearest T to a number, and the side of the number that it lies on, to the T that each rounding takes.
static T redirect_rte(T x, bool is_above, bool is_below) { return x; }
static T redirect_rtz(T x, bool is_above, bool is_below) { return step_bits(x, -(signbit(x) ? is_below : is_above)); }
static T redirect_rtp(T x, bool is_above, bool is_below) { return step_bits(x, signbit(x) ? -is_below : is_below); }
static T redirect_rtn(T x, bool is_above, bool is_below) { return step_bits(x, signbit(x) ? is_above : -is_above); }

// The bits of a half, found without any half arithmetic. 65535 rounds to infinity just where any greater number does.
static uint encode_R(T x) {
    T magnitude = fmin(fabs(x), 65535.0);
    int exponent = max(exponent_of(magnitude), -14);
    uint steps = fabs(integral_R(times_sign(times_power_of_two(magnitude, 10 - exponent), x)));
    uint bits = x != x ? 0x7e00 : fabs(x) == INFINITY ? 0x7c00 : (exponent + 14 << 10) + steps;
    return bits | (uint)(as_U(x) >> WIDTH - 16) & 0x8000;
}

#pragma overload

// The floats of some halves' bits. The hardware converts them unless it flushes denormals, which Vulkan allows.
// It is tried on a denormal that is not known before the run, since a driver might fold a constant otherwise.
static floatn decode(uintn bits) {
    uint unforeseen = __builtin_op(uint, "gpu.unforeseen", first_lane(bits));
    bool keeps_denormals = unpack_half(unforeseen & 0x3ff | 1) != 0;
    return keeps_denormals ? unpack_half(bits) : decode_by_steps(bits);
}

static floatn unpack_half(uintn bits) asm("math.unpack_half");

// WGSL leaves open what an infinity or NaN unpacks to.
#pragma overload when(webgpu)
static floatn decode(uintn bits) { return decode_by_steps(bits); }

#pragma overload n(1)
static uint first_lane(uintn x) { return x; }

static floatn decode_by_steps(uintn bits) {
    uint magnitude = bits & 0x7fff, rebias = (magnitude < 0x7c00 ? 127 - 15 : 255 - 31) << 23;
    uint wide = magnitude < 0x400 ? as_uint(magnitude * 0x1p-24f) : (magnitude << 13) + rebias;
    return as_float(wide | (bits & 0x8000) << 16);
}

#pragma overload n(2, 3, 4, 8, 16)
static uint first_lane(uintn x) { return x.x; }
static floatn decode_by_steps(uintn bits) { return (floatn)(EACH_LANE(decode_by_steps(bits[LANE]))); }
