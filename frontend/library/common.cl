//! OpenCL's common functions. A scalar beside a vector is widened by the call, so it needs no overload of its own.

#pragma overload T(integer, real)
Tn clamp(Tn x, Tn low, Tn high) { return min(max(x, low), high); }

#pragma overload T(real)
Tn min(Tn x, Tn y) asm("math.minf");
Tn max(Tn x, Tn y) asm("math.maxf");
Tn degrees(Tn angle) { return angle * 57.295779513082320877; }
Tn radians(Tn angle) { return angle * 0.017453292519943295769; }
Tn mix(Tn x, Tn y, Tn share) { return x + (y - x) * share; }
Tn step(Tn edge, Tn x) { return x < edge ? (Tn)0.0 : (Tn)1.0; }

Tn smoothstep(Tn low, Tn high, Tn x) {
    Tn share = clamp((x - low) / (high - low), 0.0, 1.0);
    return share * share * (3.0 - 2.0 * share);
}

#pragma overload T(real) elementwise
T sign(T x) { return x > 0 ? 1.0 : x < 0 ? -1.0 : x == 0 ? x : 0.0; }
