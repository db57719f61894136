// Spare work-items return before the barriers. In the last group all do, and there the loop would never end.
/*!
[config]
name: returns before barriers
dimensions: 1
global_size: 12 0 0
local_size: 4 0 0
[test]
name: rotating
kernel_name: rotating
arg_in: 0 buffer int[12] 1 2 3 4 5 6 7 8 9 10 11 12
arg_out: 0 buffer int[12] 2 3 4 1 6 5 7 8 9 10 11 12
arg_in: 1 int 6
[test]
name: summing
kernel_name: summing
arg_in: 0 buffer int[12] 1 2 3 4 5 6 7 8 9 10 11 12
arg_out: 0 buffer int[12] 10 2 3 4 11 6 -1 8 -1 -1 -1 -1
arg_in: 1 int 6
!*/
kernel void rotating(global int *data, int n) {
  local int values[4];
  int l = get_local_id(0), g = get_global_id(0);
  if (g >= n) return;
  values[l] = data[g];
  barrier(CLK_LOCAL_MEM_FENCE);
  data[g] = values[(l + 1) % min(4, n - (g - l))];
}
kernel void summing(global int *data, int n) {
  local int sums[4];
  int l = get_local_id(0), g = get_global_id(0), count = min(4, n - 4 * (int)get_group_id(0));
  if (data[g] == 8) return;
  if (g >= n) {
    data[g] = -1;
    return;
  }
  sums[l] = data[g];
  for (int reach = count / 2; reach != 0; reach >>= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (l < reach) sums[l] += sums[l + reach];
  }
  if (l == 0) data[g] = sums[0];
}
