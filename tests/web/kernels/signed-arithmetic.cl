// Every operation whose result depends on a sign, on negative and extreme values.
/*!
[config]
name: signed arithmetic
dimensions: 1
global_size: 6 0 0
local_size: 6 0 0
[test]
name: k
kernel_name: k
arg_out: 0 buffer int[108] -3 -1 2 -2 -1 -7 2 -5 1 0 7 -1 0 0 -4 -5 -3 1 -3 1 -2 0 0 -2 7 5 0 1 7 -1 29 0 3 5 2 4 -715827882 -2 \
  715827882 -268435456 -134217728 -2147483648 3 -5 1 0 -2147483648 -2 0 -4194304 0 -2147483645 \
  -1073741823 2 0 -1 0 -1 -1 -1 33 -1 1 1 1 -1 0 0 -1 32 16 3 -2147483647 0 -715827882 0 134217727 -1 \
  2147483647 5 0 1 2147483647 -1 1 4194303 -1 2147483646 1073741823 4 14285 -5 33333 -1 -6250 -100000 \
  -7 -5 1 0 100000 0 0 -195 48 -100007 -50004 4
arg_in: 1 buffer int[6] -7 7 -2147483648 -1 2147483647 -100000
arg_in: 2 buffer int[6] 2 -2 3 33 -1 -7
!*/
kernel void k(global int *out, global const int *left, global const int *right) {
  int a = left[get_global_id(0)], b = right[get_global_id(0)];
  out += 18 * get_global_id(0);
  *out++ = a / b;
  *out++ = a % b;
  *out++ = a / -3;
  *out++ = a >> b;
  *out++ = a >> 4;
  *out++ = min(a, b);
  *out++ = max(a, b);
  *out++ = clamp(a, -5, 5);
  *out++ = a < b;
  *out++ = a >= -1;
  *out++ = abs(a);
  *out++ = mul_hi(a, b);
  *out++ = clz(a);
  *out++ = (int)((float)(a >> 8) * 0.5f);
  *out++ = (char)a >> 1;
  *out++ = add_sat(a, b);
  *out++ = hadd(a, b);
  switch (a) {
    case -7: *out = 1; break;
    case INT_MIN: *out = 2; break;
    case -1: *out = 3; break;
    default: *out = 4;
  }
}
