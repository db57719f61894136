/*!
[config]
global_size: 4

[test]
kernel_name: negated
arg_in:  1 buffer char[4] -128 -127 0 127
arg_out: 0 buffer int[4] -1 0 -1 -1

[test]
kernel_name: widened
arg_in:  1 buffer short[4] -32768 -32767 0 32767
arg_out: 0 buffer long[4] -65536 65534 0 -65534

[test]
kernel_name: stored
local_size: 4
arg_in:  1 buffer char[4] -128 -127 0 127
arg_out: 0 buffer int[4] -128 127 0 -127

[test]
kernel_name: multiplied
arg_in:  1 buffer ushort[4] 0 1 0x8000 0xffff
arg_out: 0 buffer uint[4] 0 196605 98304 3

[test]
kernel_name: shifted
arg_in:  1 buffer uchar[4] 0 1 128 255
arg_out: 0 buffer int[4] 0 -3 -384 3

[test]
kernel_name: divided
arg_in:  1 buffer int[4] -2147483648 -255 0x8000 0x7fffff7f
arg_out: 0 buffer uint[4] 2143289344 2863311445 2147467328 66205472

[test]
kernel_name: greatest
arg_in:  1 buffer uint[4] 0 1 0x8000 0xffffffff
arg_out: 0 buffer int[4] 1 1 1 1
!*/

// The least char is its own negation. A vector is not promoted to int first.
kernel void negated(global int *out, global const char *in) {
    char2 x = in[get_global_id(0)];
    out[get_global_id(0)] = (-x < (char2)1).x;
}

kernel void widened(global long *out, global const short *in) {
    short negated = -in[get_global_id(0)];
    out[get_global_id(0)] = (long)negated + (long)(float)negated;
}

// Only the driver knows the group's size, and so that the load gives what was just stored.
kernel void stored(global int *out, global const char *in) {
    char slots[2] = {0};
    slots[get_local_size(0) / 4] = -in[get_global_id(0)];
    out[get_global_id(0)] = slots[1];
}

kernel void multiplied(global uint *out, global const ushort *in) {
    out[get_global_id(0)] = (ushort)-in[get_global_id(0)] * 3u;
}

kernel void shifted(global int *out, global const uchar *in) {
    out[get_global_id(0)] = ((int)(-(uint)in[get_global_id(0)] << 24) >> 24) * 3;
}

// Extended, a negative number is a large one.
kernel void divided(global uint *out, global const int *in) {
    int x = in[get_global_id(0)];
    uint divisor = (x & 63) + 2;
    out[get_global_id(0)] = (uint)(short)x / divisor + (uint)(x >> 8) / divisor;
}

kernel void greatest(global int *out, global const uint *in) {
    out[get_global_id(0)] = max((ushort)in[get_global_id(0)], (ushort)0xffff) == 0xffff;
}
