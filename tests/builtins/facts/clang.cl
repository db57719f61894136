FACTS(bits) {
    CHECK(__builtin_clz(1) == 31 && __builtin_clzll(1) == 63 && __builtin_ctz(8) == 3 && __builtin_ffs(8) == 4);
    CHECK(__builtin_popcountl(-1) == 64 && __builtin_parity(7) == 1 && __builtin_bitreverse32(1) == 1u << 31);
    CHECK(__builtin_bswap16(0x1234) == 0x3412 && __builtin_bswap64(0x0102030405060708) == 0x0807060504030201);
    CHECK(__builtin_rotateleft32(0x80000001, 1) == 3 && __builtin_rotateright64(1, 1) == 1ul << 63);
}

FACTS(overflows) {
    int sum;
    uint product;
    CHECK(__builtin_add_overflow(INT_MAX, 1, &sum) && sum == INT_MIN);
    CHECK(!__builtin_sub_overflow(1, 3, &sum) && sum == -2);
    CHECK(__builtin_mul_overflow(1u << 31, 2u, &product) && product == 0);
    CHECK(!__builtin_mul_overflow(-4, 5, &sum) && sum == -20);
}

FACTS(memory) {
    int pair[2];
    __builtin_memset(pair, 1, sizeof pair);
    __builtin_memcpy(zeros, pair, 6);
    CHECK(zeros[0] == 0x01010101 && zeros[1] == 0x0101);
}

FACTS(maths_has_the_types_of_c) {
    CHECK(__builtin_fabsf(-2) == 2 && sizeof __builtin_fabsf(-2) == 4 && sizeof __builtin_floor(1.5f) == 8);
    CHECK(__builtin_fmaf(2, 3, 4) == 10 && __builtin_ldexpf(1, 3) == 8 && __builtin_isnan(NAN));
}
