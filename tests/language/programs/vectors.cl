// Vector literals, swizzles, operators and masks.
// flags: -O2
// flags: -O0
#define SAME(left, ...) CHECK(all((left) == (__VA_ARGS__)))

constant int4 folded = (int4)((int2)(1, 2).yx, 3, 4) * 2 + (int4)(1);
int4 counted(int from) { return from + (int4)(0, 1, 2, 3); }

int test(int zero) {
    int4 v = counted(zero), braces = {v.hi, 7, 8};
    SAME(folded, (int4)(5, 3, 7, 9));
    SAME(braces, (int4){2, 3, 7, 8});
    SAME(v.wzyx.even, (int2)(3, 1));
    SAME(v.s01230123.hi, v.rgba);
    CHECK((int4)(v.zw, v.xy).x == 2 && counted(zero)[zero + 3] == 3 && v[1] == 1 && vec_step(int3) == 4 && sizeof(char3) == 4);

    v.zx = (int2)(10, 20);
    v.odd += 100;
    v.lo.y++;
    v[zero + 3] -= 3;
    SAME(v, (int4)(20, 102, 10, 100));
    v.xy = v.yx;
    SAME(v.lo, (int2)(102, 20));

    int3 three = (int3)(1, 2, zero);
    three.hi = (int2)(5, 6);
    SAME(three, (int3)(1, 2, 5));
    SAME(as_int4(three).xyz, as_int3((int4)(three, 9)));

    SAME(v > 50, (int4)(-1, 0, 0, -1));
    SAME(!counted(zero), (int4)(-1, 0, 0, 0));
    SAME(counted(zero) && counted(zero - 1), (int4)(0, 0, -1, -1));
    SAME((double2)(zero, 1) < 0.5, (long2)(-1, 0));
    SAME(counted(zero - 2) ? 1.5f : (float4)(1, 2, 3, 4), (float4)(1.5f, 1.5f, 3, 4));
    SAME((int2)(bool)(zero + 1), -1);
    SAME((uchar2)(200, zero) + (uchar)100, (uchar2)(44, 100));
    SAME((char2)(1, zero - 128) << 9, (char2)(2, 0));
    CHECK(as_uint((uchar4)(1, 2, 3, zero)) == 0x030201);
    return 0;
}
