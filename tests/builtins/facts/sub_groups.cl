// Launched as one group of 100, and as two of 11 by 3 by 2.

FACTS(sub_groups) {
    uint lane = get_sub_group_local_id(), size = get_sub_group_size();
    CHECK(sub_group_reduce_add(1) == size && size <= get_max_sub_group_size());
    CHECK(get_sub_group_id() < get_num_sub_groups());
    CHECK(work_group_reduce_add(sub_group_elect()) == get_num_sub_groups());
    CHECK(sub_group_scan_inclusive_add(2.0f) == 2 * lane + 2);
    CHECK(sub_group_scan_exclusive_min(lane) == (lane == 0 ? UINT_MAX : 0));
    CHECK(sub_group_reduce_max(-(int)lane) == 0);
    CHECK(sub_group_broadcast(lane, 1) == 1 && sub_group_shuffle_xor(lane, 1) == (lane ^ 1));
    CHECK(sub_group_any(lane == 1) && !sub_group_all(lane) && sub_group_ballot(lane == 1).x == 2);
}

FACTS(each_id_belongs_to_one_sub_group) {
    local uint members[100];
    members[get_local_linear_id()] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&members[get_sub_group_id()]);
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(members[get_sub_group_id()] == get_sub_group_size());
}

__attribute__((noinline)) uint2 shape(void) { return (uint2)(get_sub_group_size(), get_enqueued_num_sub_groups()); }

FACTS(the_shape_is_the_same_where_few_work_items_ask) {
    uint2 counted = (uint2)(sub_group_reduce_add(1), work_group_reduce_add(sub_group_elect()));
    if (get_sub_group_local_id() == 1) SAME(shape(), counted);
}

FACTS(so_it_is_in_a_kernel_that_another_calls) {
    CHECK(get_sub_group_size() > 1);
}

FACTS(the_caller) {
    if (get_sub_group_local_id() == 0) so_it_is_in_a_kernel_that_another_calls(failed_line, zeros);
}
