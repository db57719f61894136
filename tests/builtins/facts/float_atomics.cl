// One work-group of 32.
FACTS(in_buffers) {
    global atomic_float *cells = (global atomic_float *)zeros;
    global atomic_double *wide = (global atomic_double *)(zeros + 8);
    float own = get_local_id(0) - 10.5f;
    atomic_fetch_add(cells, own), atomic_fetch_sub(cells + 1, own), atomic_fetch_add(wide, own + 0x1p40);
    atomic_fetch_min(cells + 2, own), atomic_fetch_max(cells + 3, own == 20.5f ? NAN : own);
    barrier(CLK_GLOBAL_MEM_FENCE);
    CHECK(atomic_load(cells) == 160 && atomic_load(cells + 1) == -160 && atomic_load(wide) == 160 + 0x1p45);
    CHECK(atomic_load(cells + 2) == -10.5f && atomic_load(cells + 3) == 19.5f);
}

FACTS(in_local_floats) {
    local atomic_float sum;
    if (get_local_id(0) == 0) atomic_init(&sum, 1.0f);
    barrier(CLK_LOCAL_MEM_FENCE);
    float before = atomic_fetch_add_explicit(&sum, 0.25f, memory_order_relaxed);
    CHECK(work_group_reduce_add(before) == 32 + 0.25f * (31 * 32 / 2));
    CHECK(atomic_fetch_min(&sum, 100.0f) == 9);
}

// The object is words, since integers in it have atomics too.
FACTS(in_local_words) {
    local struct { atomic_int count; atomic_float sum; } both;
    if (get_local_id(0) == 0) atomic_init(&both.count, 0), atomic_init(&both.sum, 0.0f);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(&both.count, 1), atomic_fetch_sub(&both.sum, 1.5f);
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(atomic_load(&both.count) == 32 && atomic_load(&both.sum) == -48);
}
