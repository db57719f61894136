// The branch is taken out of the loop, though neighbours take it differently and one side may return.
/*!
[config]
name: a branch that a loop does not change
kernel_name: k
dimensions: 1
global_size: 4 0 0
[test]
name: stop at 0
arg_out: 0 buffer int[4] -6781 -1 -6781 -1
arg_in: 1 buffer int[5] 5 -7 11 0 13
arg_in: 2 int 5
arg_in: 3 int 0
[test]
name: stop at 99
arg_out: 0 buffer int[4] -6781 -245284 -6781 -245284
arg_in: 1 buffer int[5] 5 -7 11 0 13
arg_in: 2 int 5
arg_in: 3 int 99
!*/
kernel void k(global int *out, global const int *in, int count, int stop) {
  int id = get_global_id(0), sum = 0;
  for (int i = 0; i < count; i++) {
    int value = in[i];
    if (id % 2) {
      if (value == stop) {
        out[id] = -1;
        return;
      }
      sum = ((sum * value + 3) ^ (value >> 1)) * 5 - (sum >> 2) + (value & 6);
    } else {
      sum = ((sum - value * 7) | (value << 3)) * 3 + (sum >> 1) - (value ^ 9);
    }
  }
  out[id] = sum;
}
