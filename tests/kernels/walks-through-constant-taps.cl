// Loops over a __constant argument, from every lane of a vector and of every length, with `<`, `<=` and a break.
/*!
[config]
name: walks through constant taps
kernel_name: k
dimensions: 2
global_size: 4 12 0
local_size: 4 1 0
[test]
name: basic
arg_out: 0 buffer uint[48] \
  3 1 4 1 13 8 17 9 35 26 45 38 \
  89 66 122 104 219 173 308 251 560 437 767 620 \
  1454 1106 1976 1562 3869 2897 5246 4067 10610 7817 14351 10951 \
  29804 21680 40267 29474 85337 61486 113326 83331 247849 174935 328743 241482
arg_in: 1 buffer uint[16] 3 1 4 1 5 9 2 6 5 3 5 8 9 7 9 3
!*/
kernel void k(global uint *out, constant uint *taps) {
  int start = get_global_id(0), count = get_global_id(1);
  uint a = 0, b = 0, c = 0;
  for (int i = 0; i < count; i++) a = a * 3 + taps[start + i];
  for (int i = -2; i <= count - 2; i++) b = b * 2 + taps[start + i + 2];
  constant uint *tap = taps + start;
  for (uint i = 0; i < count; i++, tap++) {
    if (*tap == 8) break;
    c = c * 2 + *tap;
  }
  out[count * 4 + start] = a + b + c;
}
