kernel void reduce(global const int *in, global int *sums, local int *scratch) {
    scratch[get_local_id(0)] = in[get_global_id(0)];
    for (size_t half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) < half_size) scratch[get_local_id(0)] += scratch[get_local_id(0) + half_size];
    }
    if (get_local_id(0) == 0) sums[get_group_id(0)] = scratch[0];
}
