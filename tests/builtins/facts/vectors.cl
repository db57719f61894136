FACTS(truth_is_one_in_a_scalar_and_minus_one_in_a_vector) {
    CHECK(isless(1.0f, 2.0f) == 1 && signbit(-0.0) == 1 && isnormal(1.0h) == 1);
    float4 x = (float4)(1, NAN, -INFINITY, 0), y = (float4)(1, 1, 0, -1);
    SAME(isequal(x, y), (int4)(-1, 0, 0, 0));
    SAME(isnotequal(x, y), (int4)(0, -1, -1, -1));
    SAME(islessgreater(x, y), (int4)(0, 0, -1, -1));
    SAME(islessequal(x, y), isgreaterequal(y, x));
    SAME(isless(x, y), isgreater(y, x));
    SAME(isunordered(x, y), isnan(x));
    SAME(isordered(x, y), ~isnan(x));
    SAME(isinf(x), (int4)(0, 0, -1, 0));
    SAME(isfinite(x), (int4)(-1, 0, 0, -1));
    SAME(isnormal(x), (int4)(-1, 0, 0, 0));
    SAME(signbit((double2)(-0.0, 1)), (long2)(-1, 0));
    SAME(isinf((half2)(INFINITY, 1)), (short2)(-1, 0));
}

FACTS(only_top_bits_count_in_a_vector) {
    CHECK(any((char3)(1, -1, 0)) && !any((int2)1) && !all((long2)(-1, 1)) && !any(1) && all(-5));
    SAME(select((float2)1, (float2)2, (int2)(1, -1)), (float2)(1, 2));
    SAME(select((char2)1, (char2)2, (uchar2)(127, 128)), (char2)(1, 2));
    CHECK(select(1.0f, 2.0f, 1) == 2 && bitselect(1.0f, -4.0f, -0.0f) == -1);
}

FACTS(shuffles_ignore_high_bits) {
    SAME(shuffle((float2)(5, 6), (uint4)(1, 0, 3, 0xfffffffe)), (float4)(6, 5, 6, 5));
    SAME(shuffle2((short4)(0, 1, 2, 3), (short4)(4, 5, 6, 7), (ushort2)(6, 9)), (short2)(6, 1));
}

FACTS(widening_and_reinterpreting) {
    SAME(upsample((char2)(-1, 1), (uchar2)(2, 255)), (short2)(-254, 511));
    CHECK(upsample(-1, 2u) == -4294967294l && upsample((ushort)0x8000, (ushort)1) == 0x80000001u);
    CHECK(mad24(-3, 1000, 5) == -2995 && mul24(3u, 5u) == 15);
    SAME(as_uchar4(0x04030201), (uchar4)(1, 2, 3, 4));
    SAME(as_int3((float4)(1, 0, 2, 3)), (int3)(0x3f800000, 0, 0x40000000));
    SAME(convert_uchar3_sat_rte((float3)(-1, 2.5f, 300)), (uchar3)(0, 2, 255));
    SAME(convert_int2_rtn((double2)(-0.5, 1.5)), (int2)(-1, 1));
    SAME(convert_char2((int2)(257, -1)), (char2)(1, -1));
    SAME(convert_half2_rtz((int2)(2049, 100000)), (half2)(2048, 65504));
}
