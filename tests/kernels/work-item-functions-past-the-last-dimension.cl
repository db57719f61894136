// Asked about dimension 3 or beyond, ids and offsets are 0 and sizes are 1, whether the index is a constant or not.
/*!
[config]
dimensions: 3
global_size: 4 6 10
local_size: 2 3 5
global_offset: 7 8 9
[test]
name: constant index
kernel_name: fixed
arg_out: 0 buffer uint[7] 0 0 0 0 1 1 1
[test]
name: index known at run time
kernel_name: varying
arg_in: 1 uint 3
arg_out: 0 buffer uint[7] 0 0 0 0 1 1 1
[test]
name: largest index
kernel_name: varying
arg_in: 1 uint 0xffffffff
arg_out: 0 buffer uint[7] 0 0 0 0 1 1 1
[test]
name: last real dimension
kernel_name: varying
arg_in: 1 uint 2
arg_out: 0 buffer uint[7] 18 4 1 9 10 5 2
!*/
void report(global uint *out, uint dimension) {
  if (get_global_id(0) != 10 || get_global_id(1) != 13 || get_global_id(2) != 18) return;
  out[0] = get_global_id(dimension);
  out[1] = get_local_id(dimension);
  out[2] = get_group_id(dimension);
  out[3] = get_global_offset(dimension);
  out[4] = get_global_size(dimension);
  out[5] = get_local_size(dimension);
  out[6] = get_num_groups(dimension);
}
kernel void fixed(global uint *out) { report(out, 3); }
kernel void varying(global uint *out, uint dimension) { report(out, dimension); }
