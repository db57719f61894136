// Barriers that a whole work-group reaches, though not for reasons that WGSL sees by itself.
/*!
[config]
name: barriers under uniform conditions
build_options: -cl-std=CL2.0
dimensions: 1
global_size: 8 0 0
local_size: 4 0 0
[test]
name: until_settled
kernel_name: until_settled
arg_in: 0 buffer int[8] 3 9 1 4 0 0 2 0
arg_out: 0 buffer int[8] 9 9 9 9 2 2 2 2
[test]
name: skipping
kernel_name: skipping
arg_out: 0 buffer int[8] 3 4 1 6 3 4 1 6
arg_in: 1 int 5
[test]
name: through_helpers
kernel_name: through_helpers
arg_out: 0 buffer int[8] 6 8 10 12 12 14 16 18
[test]
name: collective
kernel_name: collective
arg_out: 0 buffer int[8] 0 -1 -3 -6 -4 -9 -15 -22
!*/
kernel void until_settled(global int *data) {
  local int values[4], has_changed;
  int l = get_local_id(0), again;
  values[l] = data[get_global_id(0)];
  do {
    if (l == 0) has_changed = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int next = values[(l + 1) % 4];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (next > values[l]) values[l] = next, atomic_or(&has_changed, 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    again = has_changed;
    barrier(CLK_LOCAL_MEM_FENCE);
  } while (again);
  data[get_global_id(0)] = values[l];
}

kernel void skipping(global int *out, int count) {
  local int sums[4];
  int l = get_local_id(0);
  sums[l] = 0;
  for (int i = 0;; i++) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i == count) break;
    if ((i + l) % 2) continue;
    for (int j = 0; j < count; j++) {
      if (j == l && j == i) goto next;
    }
    sums[l] += i;
  next:;
  }
  out[get_global_id(0)] = sums[(l + 1) % 4];
}

__attribute__((noinline)) int twice(int x) { return 2 * x; }
__attribute__((noinline)) int total(local int *scratch, int x, int count) {
  int sum = 0;
  for (int i = 0; i < count + get_group_id(0) * get_num_groups(0); i += 2) {
    scratch[get_local_id(0)] = x;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum += scratch[0] + scratch[1] + scratch[2] + scratch[3];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  return sum;
}
kernel void through_helpers(global int *out) {
  local int scratch[4];
  int l = get_local_id(0);
  out[get_global_id(0)] = total(scratch, l, twice(get_num_groups(0) - 1)) + twice(l);
}

kernel void collective(global int *out) { out[get_global_id(0)] = work_group_scan_inclusive_add(-(int)get_global_id(0)); }
