// Literals, promotions and conversions. BOTH checks an expression folded and at run time, so the two agree.
// flags: -O2
// flags: -O0 --size-t 64
#define IS(type, value) _Generic((value), type: 1, default: 0)
#define BOTH(type, left, op, right, result) CHECK(((type)(left) op(right)) == (result) && ((type)((left) + zero) op(right)) == (result))

enum Small { NEGATIVE = -1, NEXT };
enum Wide { LOW = 1, HIGH = 0x6a09e667f3bcc908UL };

int test(int zero) {
    CHECK(IS(int, 2147483647) && IS(long, 2147483648) && IS(uint, 0x80000000) && IS(ulong, 18446744073709551615));
    CHECK(IS(float, 1.0f) && IS(double, 1.0) && IS(half, 1.0h) && IS(int, 'a') && IS(ulong, 1LLu));
    CHECK(010 == 8 && 0b101 == 5 && 0x1.8p1f == 3 && 0x1p-1074 > 0 && .5e1 == 5 && '\377' == -1 && '\n' == 10);
    CHECK(NEXT == 0 && HIGH >> 32 == 0x6a09e667 && sizeof(enum Wide) == 8 && IS(int, LOW) && (enum Small)-1 < 0);
    CHECK(IS(int, (char)1 + (uchar)1) && IS(uint, 1 + 1u) && IS(long, 1u + 1L) && IS(float, 1UL + 1.0f));

    BOTH(int, -7, /, 2, -3);
    BOTH(int, -7, %, 2, -1);
    BOTH(uint, -7, /, 2, 2147483644u);
    BOTH(int, -1, <, 1u, 0);
    BOTH(long, -1, <, 1u, 1);
    BOTH(uchar, 200, +, 100, 300);
    BOTH(char, 200, >>, 1, -28);
    BOTH(int, 1, <<, 33, 2);
    BOTH(long, 1, <<, 33, 8589934592L);
    BOTH(bool, 256, +, 0, 1);
    BOTH(int, -2.75f, +, 0, -2);
    BOTH(float, 16777217, -, 16777216.0f, 0);

    uchar byte = 250 + zero;
    CHECK((byte += 10) == 4 && (byte -= 5) == 255 && byte++ == 255 && byte == 0 && --byte == 255);
    int whole = 7 + zero;
    CHECK((whole *= 0.5f) == 3 && (whole <<= 2L) == 12 && (whole ^= 5) == 9 && -whole == ~whole + 1 && !whole == 0);
    bool flag = zero;
    CHECK(++flag == 1 && ++flag == 1 && sizeof flag == 1);
    float nan = zero + NAN;
    CHECK(nan != nan && !(nan < 0) && !(nan >= 0) && nan && signbit(-(float)zero));
    return 0;
}
