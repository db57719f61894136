//! Those of clang's built-ins that are plain functions. `src/builtins/fold.rs` gives their values for constants.

#pragma overload
int __builtin_clzs(ushort x) { return clz(x); }
int __builtin_clz(uint x) { return clz(x); }
int __builtin_clzl(ulong x) { return clz(x); }
int __builtin_clzll(ulong x) { return clz(x); }
int __builtin_ctzs(ushort x) { return ctz(x); }
int __builtin_ctz(uint x) { return ctz(x); }
int __builtin_ctzl(ulong x) { return ctz(x); }
int __builtin_ctzll(ulong x) { return ctz(x); }
int __builtin_clrsb(int x) { return clz(x ^ x >> 31) - 1; }
int __builtin_clrsbl(long x) { return clz(x ^ x >> 63) - 1; }
int __builtin_clrsbll(long x) { return __builtin_clrsbl(x); }
int __builtin_popcount(uint x) { return popcount(x); }
int __builtin_popcountl(ulong x) { return popcount(x); }
int __builtin_popcountll(ulong x) { return popcount(x); }
int __builtin_parity(uint x) { return popcount(x) & 1; }
int __builtin_parityl(ulong x) { return popcount(x) & 1; }
int __builtin_parityll(ulong x) { return popcount(x) & 1; }
int __builtin_ffs(int x) { return x ? ctz(x) + 1 : 0; }
int __builtin_ffsl(long x) { return x ? ctz(x) + 1 : 0; }
int __builtin_ffsll(long x) { return __builtin_ffsl(x); }
int __builtin_abs(int x) { return abs(x); }
long __builtin_labs(long x) { return abs(x); }
long __builtin_llabs(long x) { return abs(x); }

ushort __builtin_bswap16(ushort x) { return x << 8 | x >> 8; }
uint __builtin_bswap32(uint x) { return rotate(x & 0x00ff00ffu, 24u) | rotate(x & 0xff00ff00u, 8u); }
ulong __builtin_bswap64(ulong x) { return upsample(__builtin_bswap32(x), __builtin_bswap32(x >> 32)); }
uchar __builtin_bitreverse8(uchar x) asm("arith.reverse");
ushort __builtin_bitreverse16(ushort x) asm("arith.reverse");
uint __builtin_bitreverse32(uint x) asm("arith.reverse");
ulong __builtin_bitreverse64(ulong x) asm("arith.reverse");
uchar __builtin_rotateleft8(uchar x, uchar count) { return rotate(x, count); }
ushort __builtin_rotateleft16(ushort x, ushort count) { return rotate(x, count); }
uint __builtin_rotateleft32(uint x, uint count) { return rotate(x, count); }
ulong __builtin_rotateleft64(ulong x, ulong count) { return rotate(x, count); }
uchar __builtin_rotateright8(uchar x, uchar count) { return rotate(x, (uchar)-count); }
ushort __builtin_rotateright16(ushort x, ushort count) { return rotate(x, (ushort)-count); }
uint __builtin_rotateright32(uint x, uint count) { return rotate(x, -count); }
ulong __builtin_rotateright64(ulong x, ulong count) { return rotate(x, -count); }

void *__builtin_memset(void *to, int byte, size_t count) {
    for (size_t i = 0; i < count; i++) ((space uchar *)to)[i] = byte;
    return to;
}

void *__builtin_memcpy(void *to, const void *from, size_t count) {
    for (size_t i = 0; i < count; i++) ((space uchar *)to)[i] = byte_at(from, i);
    return to;
}

static uchar byte_at(const void *bytes, size_t index) { return ((const space uchar *)bytes)[index]; }

#pragma overload T(int, uint, long, ulong)

bool __builtin_add_overflow(T x, T y, T *result) { return (*result = (U)x + (U)y) != add_sat(x, y); }
bool __builtin_sub_overflow(T x, T y, T *result) { return (*result = (U)x - (U)y) != sub_sat(x, y); }
bool __builtin_mul_overflow(T x, T y, T *result) { return mul_hi(x, y) != -((*result = (U)x * (U)y) < 0); }

#pragma overload T(unsigned)
int __builtin_popcountg(T x) { return popcount(x); }
int __builtin_clzg(T x) { return clz(x); }
int __builtin_ctzg(T x) { return ctz(x); }
int __builtin_clzg(T x, int for_zero) { return x ? clz(x) : for_zero; }
int __builtin_ctzg(T x, int for_zero) { return x ? ctz(x) : for_zero; }

// The first operand alone chooses T.
#pragma overload T(integer)
T __builtin_align_down(T x, uint alignment) { return x & -(T)alignment; }
T __builtin_align_up(T x, uint alignment) { return (U)x + (U)(alignment - 1) & -(T)alignment; }
bool __builtin_is_aligned(T x, uint alignment) { return (x & (T)(alignment - 1)) == 0; }

#pragma overload T(real)
int __builtin_iszero(T x) { return x == 0; }
int __builtin_issubnormal(T x) { return (U)((as_U(x) & ~SIGN_BIT) - 1) < MANTISSA_MASK; }
int __builtin_isinf_sign(T x) { return (x == INFINITY) - (x == -INFINITY); }

int __builtin_fpclassify(int for_nan, int infinite, int normal, int subnormal, int zero, T x) {
    return isnan(x) ? for_nan : isinf(x) ? infinite : isnormal(x) ? normal : __builtin_issubnormal(x) ? subnormal : zero;
}
