// Counts the bytes of a text. WebGPU has no 8-bit type, so the compiler reads them out of words.

__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void histogram(global uint *counts, global const uchar *text, uint length) {
    local uint group_counts[256];
    uint bin = get_local_id(0);
    group_counts[bin] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint at = get_global_id(0); at < length; at += get_global_size(0)) atomic_inc(&group_counts[text[at]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[bin], group_counts[bin]);
}
