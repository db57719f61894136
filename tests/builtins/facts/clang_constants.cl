// What clang takes as a constant expression is one here, with the value that the function has at run time.

#define CONSTANT(...) _Static_assert(__VA_ARGS__, #__VA_ARGS__)
#define HIDDEN(x) (zeros[0] ? 1 : (x))
#define BOTH(name, value, x, ...)                               \
    CONSTANT(__builtin_##name(x, ##__VA_ARGS__) == (value)); \
    CHECK(__builtin_##name((typeof(x))HIDDEN(x), ##__VA_ARGS__) == (value))

FACTS(counts) {
    BOTH(clz, 27, 16); BOTH(clzs, 11, 16); BOTH(clzl, 0, -1); BOTH(clzll, 64, 0); BOTH(clzg, 7, (uchar)1);
    BOTH(ctz, 4, -16); BOTH(ctzs, 16, 0x10000); BOTH(ctzl, 40, 1l << 40); BOTH(ctzll, 0, 3); BOTH(ctzg, -5, 0u, -5);
    BOTH(clrsb, 31, -1); BOTH(clrsb, 0, INT_MIN); BOTH(clrsbl, 60, 5); BOTH(clrsbll, 60, -5); BOTH(clzg, 30, 2u, 9);
    BOTH(popcount, 32, -1); BOTH(popcountl, 64, -1); BOTH(popcountll, 6, 0xF3); BOTH(popcountg, 16, (ushort)-1);
    BOTH(parity, 1, 7); BOTH(parityl, 0, -1); BOTH(parityll, 1, 1l << 50);
    BOTH(ffs, 0, 0); BOTH(ffs, 32, INT_MIN); BOTH(ffsl, 41, 1l << 40); BOTH(ffsll, 2, -2);
}

FACTS(moves) {
    BOTH(abs, 7, -7); BOTH(labs, 1l << 40, -(1l << 40)); BOTH(llabs, 3, 3);
    BOTH(bswap16, 0x34f2, 0xf234); BOTH(bswap32, 0xfeffffff, -2); BOTH(bswap64, 0x0201ul << 48, 0x0102);
    BOTH(bitreverse8, 0xc0, 3); BOTH(bitreverse16, 0x7fff, -2); BOTH(bitreverse32, 1u << 30, 2); BOTH(bitreverse64, 1ul << 63, 1);
    BOTH(rotateleft8, 3, 0x81, 9); BOTH(rotateleft16, 0x8001, 0x8001, 0); BOTH(rotateleft32, 1u << 31, 1, -1); BOTH(rotateleft64, 5, 5, 64);
    BOTH(rotateright8, 0xc0, 0x81, 1); BOTH(rotateright16, 2, 1, 15); BOTH(rotateright32, 1, 2, 33); BOTH(rotateright64, 1ul << 63, 1, 1);
    BOTH(align_up, 32, 17, 16); BOTH(align_up, -16, -17l, 16); BOTH(align_down, -32, -17l, 16); BOTH(is_aligned, 0, 24u, 16);
}

FACTS(floats) {
    BOTH(fabsf, 2, -2.0f); BOTH(fabs, 0.1, -0.1); BOTH(fabsl, 3, 3.0); BOTH(copysignf, -2, 2.0f, -0.0f);
    BOTH(fmaxf, -1, -1.0f, -2); BOTH(fmax, 2, (double)NAN, 2); BOTH(fminf, 1, 1.0f, NAN); BOTH(fmin, -3, 1.0, -3);
    BOTH(isnan, 1, NAN); BOTH(isinf, 1, -INFINITY); BOTH(isinf_sign, -1, -INFINITY); BOTH(isfinite, 0, NAN);
    BOTH(isnormal, 1, FLT_MIN); BOTH(isnormal, 0, 0.0); BOTH(iszero, 1, -0.0f); BOTH(issubnormal, 0, 0.0f); BOTH(signbit, 1, -0.0f);
    BOTH(isless, 0, NAN, 1.0f); BOTH(islessequal, 1, 1.0f, 1.0f); BOTH(isgreater, 1, 2.0, 1.0); BOTH(isgreaterequal, 0, 0.0f, 1.0f);
    BOTH(islessgreater, 0, NAN, 1.0f); BOTH(isunordered, 1, 1.0f, NAN);
    BOTH(fpclassify, 4, 1, 2, 3, 4, 5, 0x1p-1030); BOTH(fpclassify, 5, 1, 2, 3, 4, 5, -0.0f); BOTH(fpclassify, 1, 1, 2, 3, 4, 5, NAN);
}

CONSTANT(as_uint(__builtin_nanf("0x12")) == 0x7fc00012 && as_uint(__builtin_nansf("")) == 0x7fa00000);
CONSTANT(as_ulong(__builtin_nan("010")) == 0x7ff8000000000008 && __builtin_infl() == __builtin_huge_vall());
CONSTANT(__builtin_strlen("ab" "c\0d") == 3 && __builtin_strcmp("ab", "abc") == -1 && __builtin_strcmp("\xff", "a") == 1);
CONSTANT(__builtin_strncmp("abx", "aby", 2) == 0 && __builtin_memcmp("a\0b", "a\0a", 3) == 1);
CONSTANT(__builtin_classify_type(1.0f) == 8 && __builtin_classify_type("") == 5 && __builtin_LINE() == __LINE__);
CONSTANT(__builtin_expect(3, 0) == 3 && __builtin_expect_with_probability(4, 0, 0.5) == 4);

enum { LEVELS = 31 - __builtin_clz(1024) };
constant uint swapped[] = {[__builtin_ffs(2)] = __builtin_bswap32(1)};

FACTS(wherever_a_constant_is_needed) {
    int tile[LEVELS + __builtin_popcount(3)] __attribute__((aligned(__builtin_align_up(5, 8))));
    switch (zeros[0] + 3) {
    case __builtin_ctz(8): CHECK(sizeof tile == 48 && swapped[zeros[0] + 2] == 1 << 24); break;
    default: CHECK(0);
    }
}
