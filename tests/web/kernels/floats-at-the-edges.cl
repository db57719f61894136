// NaNs, infinities, FLT_MAX, and a float whose shortest digits round to its neighbour by way of a double.
/*!
[config]
name: floats at the edges
dimensions: 1
global_size: 6 0 0
local_size: 6 0 0
[test]
name: classify
kernel_name: classify
arg_out: 0 buffer uint[6] 9 250 58 380 116 636
arg_in: 1 buffer uint[6] 2143289344 2139095040 4286578688 2139095039 3212836864 363742205
[test]
name: wide
kernel_name: wide
arg_out: 0 buffer int[6] 0 1 0 1 0 1
[test]
name: constants
kernel_name: constants
arg_out: 0 buffer uint[6] 2139095039 4286578687 4286578688 363742205 2139095040 8388608
arg_out: 1 buffer uint[6] 2139095039 4286578687 363742205 2139095039 4286578687 363742205
!*/
kernel void classify(global uint *out, global const float *in) {
  float x = in[get_global_id(0)];
  out[get_global_id(0)] = isnan(x) | isinf(x) << 1 | isfinite(x) << 2 | (x != -1) << 3 | (x == x) << 4 |
                          (x <= INFINITY) << 5 | (x > -INFINITY) << 6 | (x >= INFINITY) << 7 | (x == FLT_MAX) << 8 |
                          (x == 7.038531e-26f) << 9;
}
constant float with_infinities[] = {FLT_MAX, -FLT_MAX, -INFINITY, 7.038531e-26f, INFINITY, FLT_MIN};
constant float finite[] = {FLT_MAX, -FLT_MAX, 7.038531e-26f};
constant float zeros[6] = {0};
__attribute__((noinline)) float16 either(float16 x, int is_kept) { return is_kept ? x : (float16)(INFINITY); }
kernel void wide(global int *out) {
  int i = get_global_id(0);
  out[i] = all(isinf(either(zeros[i], i % 2 == 0))) + any(isnan(either(NAN, i > 9)));
}
kernel void constants(global float *first, global float *second) {
  first[get_global_id(0)] = with_infinities[get_global_id(0)];
  second[get_global_id(0)] = finite[get_global_id(0) % 3];
}
