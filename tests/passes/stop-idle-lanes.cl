// RUN: stage-ssa,bind-arguments,lower-pointers,stop-idle-lanes
// A kernel is guarded if a function that it calls has a loop that ends on its data.
// CHECK: func.func @search
// CHECK: gpu.local_index
// CHECK: func.return
// CHECK: func.call
__attribute__((noinline)) uint find(global const uint *keys, uint key) {
    uint place = 0;
    while (keys[place] != key) place++;
    return place;
}
kernel void search(global uint *out, global const uint *keys) { out[get_global_id(0)] = find(keys, get_global_id(0)); }

// -----
// A group that fills its vectors has no idle lanes.
// CHECK-NOT: gpu.local_index
kernel __attribute__((reqd_work_group_size(24, 3, 1))) void search(global uint *keys) {
    while (keys[0] != get_global_id(0)) keys++;
    keys[1] = 1;
}

// -----
// Idle lanes leave a counted loop with the others.
// CHECK-NOT: gpu.local_index
kernel void sum(global uint *out, uint count) {
    for (uint i = 0; i < count; i++) out[get_global_id(0)] += i;
}
