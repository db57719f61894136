// What never runs still has to compile: constant faults, endless loops, and functions whose end is not reached.
/*!
[config]
name: dead code
dimensions: 1
global_size: 4 0 0
local_size: 4 0 0
[test]
name: k
kernel_name: k
arg_out: 0 buffer int[4] 108 211 312 409
arg_in: 1 buffer int[4] 0 1 2 3
!*/
__attribute__((noinline)) int search(int x) {
  for (;;) {
    if (x % 4 == 0) return x;
    x += 3;
  }
}
__attribute__((noinline)) int choose(int x) {
  switch (x) {
    case 0: return 100;
    case 1: return 199;
    case 2: return 296;
    case 3: return 389;
    default: __builtin_unreachable();
  }
}
kernel void k(global int *out, global const int *in) {
  local int few[4];
  int own[4], i = in[get_global_id(0)], zero = 0, far = 9, unset;
  few[i] = own[i] = 8;
  if (i == 100) out[0] = i / zero + i % zero + (uint)i / zero + i / unset + (1 << unset) + (INT_MAX << far * 4);
  if (i == 101) out[-1] = few[far] + own[far] + own[-1] + few[unset];
  if (i == 102) out[0] = native_sqrt(-1.0f - zero) + FLT_MAX * (far + 1) + i / (float)zero + native_log(zero) + (int)1e30f;
  if (i == 103) for (;;) out[0]++;
  out[i] = choose(i) + search(i) + own[i];
}
