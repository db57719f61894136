#version 460
#extension GL_GOOGLE_include_directive : require
#include "prelude.glsl"

void main() {
    uint a = word(0), b = word(1), small = b % 13 + 1;
    int i = int(a), j = int(b);
    PUT(a + b); PUT(a - b); PUT(a * b); PUT(a / small); PUT(a % small);
    PUT(i / int(small)); PUT(int(a >> 1) % int(small)); PUT(-i); PUT(~a);
    PUT(a & b); PUT(a | b); PUT(a ^ b); PUT(a << small); PUT(a >> small); PUT(i >> small);
    PUT(a < b); PUT(a <= b); PUT(a > b); PUT(a >= b); PUT(a == b); PUT(a != b);
    PUT(i < j); PUT(i <= j); PUT(i > j); PUT(i >= j);
    bool p = i < 0, q = j < 0;
    PUT(p && q); PUT(p || q); PUT(p == q); PUT(p != q); PUT(!p);
    PUT(any(bvec2(p, q))); PUT(all(bvec2(p, q)));
    PUT(abs(i)); PUT(sign(i)); PUT(min(a, b)); PUT(max(a, b)); PUT(min(i, j)); PUT(max(i, j));
    PUT(clamp(a, 1u << 30, 3u << 30)); PUT(clamp(i, -1000000000, 1000000000));
    PUT(bitCount(a)); PUT(bitfieldReverse(a)); PUT(findLSB(a << small)); PUT(findMSB(a >> small)); PUT(findMSB(i >> small));
    PUT(findLSB(a & 0)); PUT(findMSB(i | -1));
    PUT(bitfieldExtract(a, int(small), int(ID))); PUT(bitfieldExtract(i, int(small), int(ID)));
    PUT(bitfieldInsert(a, b, int(small), int(ID))); PUT(bitfieldExtract(a, 0, 32));

    uint high, low;
    PUT(uaddCarry(a, b, high)); PUT(high);
    PUT(usubBorrow(a, b, high)); PUT(high);
    umulExtended(a, b, high, low); PUT(uvec2(high, low));
    int signed_high, signed_low;
    imulExtended(i, j, signed_high, signed_low); PUT(signed_high); PUT(signed_low);

    uint64_t wide = uint64_t(a) * b;
    PUT(unpack32(wide)); PUT(unpack32(wide >> small)); PUT(unpack32(uint64_t(int64_t(i) * j)));
    PUT(uint(uint8_t(a) * uint8_t(b))); PUT(int(int8_t(i) >> 2)); PUT(int(int16_t(i) * int16_t(j)));
    PUT(pack32(unpack8(a).wzyx));
    PUT(float(i)); PUT(float(a)); PUT(int(real(2))); PUT(uint(unit(2) * 100.0));
}
