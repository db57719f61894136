// A const table in global memory mixes with buffers wherever a global pointer may go, also in another table.
/*!
[config]
name: const tables in global memory
kernel_name: k
build_options: -cl-std=CL2.0
dimensions: 1
global_size: 2 0 0
local_size: 2 0 0
[test]
name: basic
arg_out: 0 buffer int[8] 30 -7 1 0 9 20 1 0
arg_in: 1 buffer int[3] 2 -7 9
!*/
const global int tens[3] = {10, 20, 30};
const global short nothing[2];
const global int *const global second = tens + 1;

__attribute__((noinline)) int at(const global int *table, int index) { return table[index]; }

kernel void k(global int *out, const global int *in) {
  static const global char signs[] = {-1, 1};
  int id = get_global_id(0);
  out += 4 * id;
  out[0] = at(id ? in : tens, in[0]);
  out[1] = id ? *second : at(in, 1);
  out[2] = to_global(&signs[id]) != 0;
  out[3] = nothing[id];
}
