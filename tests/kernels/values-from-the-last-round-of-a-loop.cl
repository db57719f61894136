// Work-items leave a loop in different rounds, each with a value from its last. Mesa 22 loses those unless helped.
/*!
[config]
name: values from the last round of a loop
kernel_name: k
dimensions: 1
global_size: 8 0 0
local_size: 8 0 0
[test]
name: basic
arg_out: 0 buffer uint[8] 1 3 3 3 3 3 3 2
arg_out: 1 buffer uint[8] 49 74 56 69 82 76 45 46
arg_out: 2 buffer uint[8] 992 124 4836 5797 217 372 93 1953
arg_in: 3 buffer uint[8] 1 4 5 6 7 12 3 2
!*/
kernel void k(global uint *loaded, global uint *computed, global uint *merged, global uint *given) {
  uint g = get_global_id(0), i = g, x, y;
  do x = given[i++ & 7];
  while (x & 4);
  loaded[g] = x;

  for (i = g, x = given[g];; i += 3) {
    y = x * 3;
    x += i;
    if (i > 7) break;
  }
  computed[g] = x + y;

  x = given[g];
  for (int fuel = 4;;) {
    x *= 31;
    if (x & 2) {
      x++;
      if (fuel-- > 0) continue;
    }
    break;
  }
  merged[g] = x;
}
