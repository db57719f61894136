// Signed minima and maxima in global and local memory, alone and beside unsigned ones.
/*!
[config]
name: signed atomics
dimensions: 1
global_size: 64 0 0
local_size: 32 0 0
[test]
name: k
kernel_name: k
arg_in: 0 buffer int[5] 5 -99 0 0 7
arg_out: 0 buffer int[5] -30 30 -60 59 -9
arg_in: 1 buffer int[64] -30 7 -17 20 -4 -28 9 -15 22 -2 -26 11 -13 24 0 -24 13 -11 26 2 -22 15 -9 28 4 -20 17 -7 30 6 -18 19 \
  -5 -29 8 -16 21 -3 -27 10 -14 23 -1 -25 12 -12 25 1 -23 14 -10 27 3 -21 16 -8 29 5 -19 18 -6 -30 7 \
  -17
[test]
name: mixed
kernel_name: mixed
arg_in: 0 buffer int[4] 5 -99 9 0
arg_out: 0 buffer int[4] -30 30 0 -1
arg_in: 1 buffer int[64] -30 7 -17 20 -4 -28 9 -15 22 -2 -26 11 -13 24 0 -24 13 -11 26 2 -22 15 -9 28 4 -20 17 -7 30 6 -18 19 \
  -5 -29 8 -16 21 -3 -27 10 -14 23 -1 -25 12 -12 25 1 -23 14 -10 27 3 -21 16 -8 29 5 -19 18 -6 -30 7 \
  -17
!*/
kernel void k(global int *out, global const int *in) {
  local int least, most;
  int value = in[get_global_id(0)];
  if (get_local_id(0) == 0) least = INT_MAX, most = INT_MIN;
  barrier(CLK_LOCAL_MEM_FENCE);
  atomic_min(&out[0], value);
  atomic_max(&out[1], value);
  atomic_min(&least, value);
  atomic_max(&most, value);
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) atomic_add(&out[2], least), atomic_add(&out[3], most);
  if (get_global_id(0) == 0 && atomic_min(&out[4], -2) == 7 && atomic_max(&out[4], -3) == -2) atomic_sub(&out[4], 7);
}

kernel void mixed(global int *out, global const int *in) {
  int value = in[get_global_id(0)];
  atomic_min(&out[0], value);
  atomic_max(&out[1], value);
  atomic_min((global uint *)&out[2], value);
  atomic_max((global uint *)&out[3], value);
}
