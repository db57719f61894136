kernel void divide(global uint *x) {
    size_t id = get_global_id(0);
    x[id] = 12 / x[id];
}
