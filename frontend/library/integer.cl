//! Integer functions. None needs a type wider than its own.

#pragma overload T(signed)
Tn min(Tn x, Tn y) asm("arith.minsi");
Tn max(Tn x, Tn y) asm("arith.maxsi");
Tn mul_hi(Tn x, Tn y) asm("arith.mulhsi");
Un abs(Tn x) { return as_Un(max(x, (Tn)-x)); }

#pragma overload T(unsigned)
Tn min(Tn x, Tn y) asm("arith.minui");
Tn max(Tn x, Tn y) asm("arith.maxui");
Tn mul_hi(Tn x, Tn y) asm("arith.mulhui");
Tn abs(Tn x) asm("convert");

#pragma overload T(integer)
Tn clz(Tn x) asm("arith.clz");
Tn popcount(Tn x) asm("arith.popcount");
Tn bit_reverse(Tn x) asm("arith.reverse");
Tn ctz(Tn x) { return clz(bit_reverse(x)); }
Tn mad_hi(Tn a, Tn b, Tn c) { return mul_hi(a, b) + c; }
Un abs_diff(Tn x, Tn y) { return as_Un(max(x, y)) - as_Un(min(x, y)); }
Tn hadd(Tn x, Tn y) { return (x & y) + ((x ^ y) >> 1); }
Tn rhadd(Tn x, Tn y) { return (x | y) - ((x ^ y) >> 1); }

// A shift takes its count modulo the width, so a field of no bits is a case of its own.
Tn bitfield_insert(Tn base, Tn field, uint offset, uint count) {
    Un mask = (Un)(U)(count ? (U)((U)~(U)0 >> WIDTH - count) << offset : 0);
    return as_Tn((Un)(as_Un(base) & ~mask | as_Un(field) << offset & mask));
}

In bitfield_extract_signed(Tn base, uint offset, uint count) {
    In top = as_In((Un)(as_Un(base) << WIDTH - offset - count));
    return count ? (In)(top >> WIDTH - count) : (In)0;
}

Un bitfield_extract_unsigned(Tn base, uint offset, uint count) {
    Un top = as_Un(base) << WIDTH - offset - count;
    return count ? (Un)(top >> WIDTH - count) : (Un)0;
}

#pragma overload T(int, uint)
Tn mul24(Tn x, Tn y) asm("arith.muli");
Tn mad24(Tn a, Tn b, Tn c) { return a * b + c; }

#pragma overload T(integer) elementwise
T rotate(T x, T count) { return (U)x << (count & WIDTH - 1) | (U)x >> (-count & WIDTH - 1); }

T mad_sat(T a, T b, T c) {
    T low = (U)a * (U)b + (U)c;
    T high = mul_hi(a, b) + ((U)low < (U)c) - (c < 0);
    return high == -(low < 0) ? low : high < 0 ? T_MIN : T_MAX;
}

#pragma overload T(unsigned) elementwise
T add_sat(T x, T y) { return x + min(y, (T)~x); }
T sub_sat(T x, T y) { return x - min(x, y); }

#pragma overload T(signed) elementwise

T add_sat(T x, T y) {
    T sum = (U)x + (U)y;
    return ((sum ^ x) & (sum ^ y)) < 0 ? (x < 0 ? T_MIN : T_MAX) : sum;
}

T sub_sat(T x, T y) {
    T difference = (U)x - (U)y;
    return ((difference ^ x) & (x ^ y)) < 0 ? (x < 0 ? T_MIN : T_MAX) : difference;
}

#pragma overload elementwise
short upsample(char high, uchar low) { return high << 8 | low; }
ushort upsample(uchar high, uchar low) { return high << 8 | low; }
int upsample(short high, ushort low) { return high << 16 | low; }
uint upsample(ushort high, ushort low) { return (uint)high << 16 | low; }
long upsample(int high, uint low) { return (long)high << 32 | low; }
ulong upsample(uint high, uint low) { return (ulong)high << 32 | low; }
