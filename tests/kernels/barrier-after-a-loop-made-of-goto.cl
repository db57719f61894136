// Work-items go round a `goto` different numbers of times, and all meet again at the barriers after it.
/*!
[config]
name: barrier after a loop made of goto
kernel_name: k
dimensions: 1
global_size: 4 0 0
local_size: 4 0 0
[test]
name: basic
arg_out: 0 buffer int[4] 34 23 12 1
arg_in: 1 int 1
!*/
kernel void k(global int *out, int is_shared) {
  local int rounds[4];
  int id = get_local_id(0), count = 0, seen = 0;
again:
  rounds[id] = ++count;
  if (is_shared) {
    if (count <= id) goto again;
    barrier(CLK_LOCAL_MEM_FENCE);
    seen = rounds[3 - id];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  rounds[id] = id * 10;
  barrier(CLK_LOCAL_MEM_FENCE);
  out[id] = seen + rounds[3 - id];
}
