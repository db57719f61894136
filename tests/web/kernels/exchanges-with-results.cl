// Exactly one work-item wins an exchange. A signed minimum beside an unsigned one is an exchange too.
/*!
[config]
name: exchanges with results
dimensions: 1
global_size: 64 0 0
local_size: 32 0 0
[test]
name: k
kernel_name: k
arg_in: 0 buffer int[4] 0 0 7 3
arg_out: 0 buffer int[4] 1 1 -9 -1
!*/
kernel void k(global int *out) {
  if (atomic_cmpxchg(&out[0], 0, 1) == 0) atomic_inc(&out[1]);
  if (get_global_id(0) == 0 && atomic_min(&out[2], -2) == 7 && atomic_max(&out[2], -3) == -2) atomic_sub(&out[2], 7);
  atomic_max((global uint *)&out[3], -1u - get_global_id(0));
}
