// One expression for each arithmetic quirk: a widened comparison, a round trip through float, whole doubles, a byte swap.
/*!
[config]
name: arithmetic that drivers fold wrongly
kernel_name: k
dimensions: 1
global_size: 4 0 0

[test]
name: basic
arg_out: 0 buffer long[24] \
    1 0 -7 -4 -3 -1537 \
    0 1 16777216 8388608 8388608 256 \
    0 1 5 2 2 1280 \
    1 0 -2147483648 -1073741824 -1073741823 256
arg_in: 1 buffer int[4] -7 16777217 5 -2147483647
!*/
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void k(global long *out, global const int *in) {
    int x = in[get_global_id(0)];
    out += 6 * get_global_id(0);
    out[0] = (long)x < 3L;
    out[1] = -6L < (long)x;
    out[2] = (long)(float)x;
    out[3] = rint((double)x * 0.5);
    out[4] = trunc((double)x * 0.5);
    out[5] = (short)((ushort)x << 8 | (ushort)x >> 8);
}
