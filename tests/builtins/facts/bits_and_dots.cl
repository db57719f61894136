FACTS(bit_fields) {
    uint none = zeros[0];
    CHECK(bitfield_insert(0xfff, 0x15, 4 + none, 4) == 0xf5f && bitfield_insert(-1, 0, 32 + none, none) == -1);
    CHECK(bitfield_insert(1u, 0xfedcba98u, none, 32 + none) == 0xfedcba98u);
    CHECK(bitfield_insert((char)1, (char)-1, 6 + none, 2) == -63 && bitfield_insert(0l, -1l, 31 + none, 2) == 0x180000000);
    SAME(bitfield_insert((ushort3)0xffff, (ushort3)(0, 1, 6), 14 + none, 2), (ushort3)(0x3fff, 0x7fff, 0xbfff));
    CHECK(bitfield_extract_signed(0xe0, 4 + none, 4) == -2 && bitfield_extract_unsigned(-32, 4 + none, 4) == 14);
    CHECK(bitfield_extract_signed(-1, 5, none) == 0 && bitfield_extract_unsigned(-1, 32, none) == 0);
    CHECK(bitfield_extract_signed(~0ul, none, 64) == -1 && bitfield_extract_unsigned(-1l, none, 64) == ULONG_MAX);
    CHECK(bitfield_extract_signed((uchar)0x70, 4 + none, 3) == -1 && bitfield_extract_unsigned((char)-1, 1 + none, 7) == 127);
    SAME(bitfield_extract_signed((uchar2)(0x18, 0x84), 2 + none, 2), (char2)(-2, 1));
}

FACTS(dots) {
    uint a = 0x80ff027f + zeros[0], b = 0xff800301 + zeros[0];
    CHECK(dot(as_uchar4(a), as_uchar4(b)) == 127 + 6 + 255 * 128 + 128 * 255);
    CHECK(dot(as_char4(a), as_char4(b)) == 127 + 6 + 128 + 128);
    CHECK(dot(as_char4(a), as_uchar4(b)) == 127 + 6 - 128 - 128 * 255);
    CHECK(dot(as_uchar4(a), as_char4(b)) == 127 + 6 - 255 * 128 - 128);
    CHECK(dot_4x8packed_su_int(a, 0xff000000) == -128 * 255 && dot_4x8packed_us_int(a, 0xff000000) == -128);
    CHECK(dot_acc_sat(as_uchar4(a), as_uchar4(b), UINT_MAX - 5) == UINT_MAX);
    CHECK(dot_acc_sat(as_char4(a), as_char4(b), INT_MAX - 5) == INT_MAX && dot_acc_sat(as_char4(a), as_char4(b), -9) == 380);
    CHECK(dot_acc_sat_4x8packed_su_int(a, b, INT_MIN + 5) == INT_MIN && dot_acc_sat_4x8packed_us_int(a, b, INT_MIN) == INT_MIN);
    CHECK(dot_acc_sat_4x8packed_uu_uint(a, 1, 3) == 130 && dot_acc_sat_4x8packed_ss_int(a, 1 << 24, 3) == -125);
    CHECK(arm_dot(as_char4(a), as_char4(b)) == 389 && arm_dot_acc(as_uchar4(a), (uchar4)(1, 0, 0, 0), UINT_MAX) == 126);
    CHECK(arm_dot_acc(as_short2(a), (short2)(2, -1), 1) == 2 * 0x27f + 0x7f01 + 1);
    CHECK(arm_dot_acc(as_ushort2(a), (ushort2)(0, 0xffff), 0u) == 0x80ffu * 0xffff);
    CHECK(arm_dot_acc_sat(as_char4(a), as_char4(b), INT_MAX) == INT_MAX);
}
