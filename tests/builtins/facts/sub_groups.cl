// Launched as one group of 100.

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
