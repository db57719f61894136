// 64-bit integers in switches, calls, vectors and local memory that the host sizes.
/*!
[config]
name: longs and local arguments
dimensions: 1
global_size: 4 0 0
local_size: 4 0 0
[test]
name: k
kernel_name: k
arg_out: 0 buffer long[16] 3 -1285714285 -18000000001 -8999999488  2 613566756 8589934594 4294967296 \
  4 0 9 5  1 -613566756 -8589934590 -4294967296
arg_in: 1 buffer long[4] -4294967295 5 4294967297 -9000000000
arg_in: 2 buffer long[4] NULL
arg_in: 3 buffer uchar[6] NULL
arg_in: 4 long 7
!*/
__attribute__((noinline)) long2 quotient_and_double(long2 pair) { return (long2)(pair.x / pair.y, 2 * pair.x); }

kernel void k(global long *out, global const long *in, local long *shared, local uchar *flags, long divisor) {
  int id = get_local_id(0);
  shared[id] = in[id];
  flags[id + 2] = id % 2 == 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  long value = shared[3 - id];
  out += 4 * id;
  switch (value) {
    case -4294967295L: *out = 1; break;
    case 4294967297L: *out = 2; break;
    case 1: case -9000000000L: *out = 3; break;
    default: *out = 4;
  }
  long2 pair = quotient_and_double((long2)(value, divisor));
  out[1] = pair.x;
  out[2] = pair.y - flags[id + 2];
  out[3] = (long)(float)value;
}
