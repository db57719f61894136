// Meant to reverse 64 numbers, but a barrier is missing before the last line. `aclspv run --check` finds that.
kernel void mirror(global int *data) {
    local int tile[64];
    int lid = get_local_id(0);
    tile[lid] = data[lid];
    data[lid] = tile[63 - lid];
}
