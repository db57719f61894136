// Work-items of one group each change a by-value struct; none sees another's change, even after a barrier.
/*!
[config]
kernel_name: k
global_size: 8
local_size: 4
[test]
name: own copy
arg_in: 0 int4 100 1 2 3
arg_out: 1 buffer int[8] 100023 101103 102120 103023 104103 105120 106023 107103
!*/
typedef struct { int base; int digits[3]; } Params;
kernel void k(Params p, global int *out) {
  int id = get_global_id(0);
  p.base += id;
  p.digits[id % 3] = 0;
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  out[id] = p.base * 1000 + p.digits[0] * 100 + p.digits[1] * 10 + p.digits[2];
}
