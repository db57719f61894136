// The zero keeps its sign, and so does an integer with the same bits.
/*!
[config]
name: choices between one and zero
kernel_name: k
dimensions: 1
global_size: 2 0 0

[test]
name: basic
arg_out: 0 buffer uint[8] \
    2147483648 0 2147483648 0 \
    1065353216 3212836864 1065353216 3212836864
arg_out: 1 buffer ulong[2] 9223372036854775808 4607182418800017408
arg_in: 2 buffer int[8] 0 0 0 0 1 1 1 1
!*/
kernel void k(global uint *out, global ulong *wide, global const int *in) {
    int i = get_global_id(0);
    out += 4 * i, in += 4 * i;
    out[0] = as_uint(in[0] ? 1.0f : -0.0f);
    ((global float *)out)[1] = in[1] ? -1.0f : 0.0f;
    out[2] = in[2] ? 0x3f800000u : 0x80000000u;
    out[3] = in[3] ? 0xbf800000u : 0u;
    wide[i] = in[0] ? 0x3ff0000000000000ul : 0x8000000000000000ul;
}
