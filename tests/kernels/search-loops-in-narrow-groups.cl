// Searches that would never end on a table of zeros, in groups whose rows fill no vector of eight, with a barrier between.
/*!
[config]
name: search loops in narrow groups
kernel_name: k
dimensions: 2
global_size: 3 2 0

[test]
name: one work-item wide
local_size: 1 2 0
arg_out: 0 buffer uint[6] 21 1021 2021 3021 4021 5021
arg_in: 1 buffer uint[6] 1 2 3 4 5 6

[test]
name: two rows of three
local_size: 3 2 0
arg_out: 0 buffer uint[6] 21 1021 2021 3021 4021 5021
arg_in: 1 buffer uint[6] 1 2 3 4 5 6
!*/
kernel void k(global uint *out, global const uint *keys) {
    uint id = get_global_id(1) * 3 + get_global_id(0), place = 0, sum = 0;
    while (keys[place] != id + 1) place++;
    barrier(CLK_GLOBAL_MEM_FENCE);
    for (uint i = 0; i < keys[5]; i++) sum += keys[i];
    out[id] = place * 1000 + sum;
}
