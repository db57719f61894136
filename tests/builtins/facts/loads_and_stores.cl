// Compiled for a device with no half arithmetic.

constant short steps[8] = {0, 1, 2, 3, 4, 5, 6, 7};

FACTS(vectors_need_only_an_elements_alignment) {
    SAME(vload3(1, steps + 1), (short3)(4, 5, 6));
    vstore3((int3)(7, 8, 9), 1, zeros);
    SAME(vload8(0, zeros), (int8)(0, 0, 0, 7, 8, 9, 0, 0));
    char bytes[17];
    vstore16((char16)5, 0, bytes + 1);
    CHECK(bytes[1] == 5 && bytes[16] == 5);
}

FACTS(halves_are_stored_in_each_rounding) {
    ushort bits[8];
    half *halves = (half *)bits;
    vstore_half4((float4)(1 + 0x1p-11f, 65520, 0x1.8p-24f, -0.0f), 0, halves);
    SAME(vload4(0, bits), (ushort4)(0x3c00, 0x7c00, 2, 0x8000));
    vstore_half2_rtp((float2)(1 + 0x1p-20f, -1e9f), 0, halves);
    vstore_half_rtn(-1e-20, 2, halves);
    vstore_half_rtz(INFINITY, 3, halves);
    SAME(vload4(0, bits), (ushort4)(0x3c01, 0xfbff, 0x8001, 0x7c00));
    SAME(vload_half4(0, halves), (float4)(1 + 0x1p-10f, -65504, -0x1p-24f, INFINITY));
    vstore_half(NAN, 0, halves);
    CHECK(isnan(vload_half(0, halves)));
}

FACTS(aligned_triples_step_by_four) {
    global half *halves = (global half *)zeros;
    vstorea_half3((float3)(1, 2, 3), 1, halves);
    SAME(vload_half8(0, halves), (float8)(0, 0, 0, 0, 1, 2, 3, 0));
    SAME(vloada_half3(1, halves), (float3)(1, 2, 3));
    SAME(vload_half3(1, halves), (float3)(0, 1, 2));
}
