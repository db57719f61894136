// Launched as one group of 32.

#define ID ((int)get_local_id(0))
#define WAIT barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

FACTS(every_update_counts) {
    atomic_add(zeros, ID), atom_sub(zeros + 1, 2), atomic_inc(zeros + 2), atom_dec(zeros + 3);
    atomic_or(zeros + 4, 1 << ID), atom_xor(zeros + 5, 3 << ID % 2), atomic_min(zeros + 6, -ID);
    atomic_max((global uint *)zeros + 7, (uint)-ID);
    WAIT;
    SAME(vload8(0, zeros), (int8)(496, -64, 32, -32, -1, 0, -31, -1));
}

FACTS(one_exchange_wins) {
    local int owner;
    local float last;
    if (ID == 0) owner = -1, last = 0.5f;
    WAIT;
    bool has_won = atomic_cmpxchg(&owner, -1, ID) == -1, was_first = atomic_xchg(&last, 2.0f) == 0.5f;
    WAIT;
    CHECK(has_won == (owner == ID) && work_group_reduce_add((int)was_first) == 1);
}

FACTS(sixty_four_bits) {
    global long *longs = (global long *)zeros;
    atom_add(longs, 1l << 32), atom_min(longs + 1, -(1l << ID + 20));
    WAIT;
    CHECK(longs[0] == 1l << 37 && longs[1] == -(1l << 51));
}

FACTS(c11) {
    global atomic_int *count = (global atomic_int *)zeros;
    local atomic_float total;
    local atomic_flag flag;
    if (ID == 0) atomic_init(&total, 0.5f), atomic_flag_clear(&flag);
    WAIT;
    atomic_fetch_add_explicit(&total, (float)ID, memory_order_relaxed, memory_scope_work_group);
    atomic_fetch_max(count + 1, ID);
    int seen = atomic_load_explicit(count, memory_order_acquire);
    while (!atomic_compare_exchange_weak(count, &seen, seen + 2)) {}
    bool was_set = atomic_flag_test_and_set(&flag);
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);
    WAIT;
    CHECK(atomic_load(count) == 64 && atomic_load(count + 1) == 31 && atomic_load(&total) == 496.5f);
    CHECK(work_group_reduce_add((int)was_set) == 31);
}
