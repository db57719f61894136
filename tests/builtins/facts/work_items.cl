// Launched as 6 by 4, in groups of 3 by 2, from (10, 20).

FACTS(sizes) {
    CHECK(get_work_dim() == 2);
    CHECK(get_global_size(0) == 6 && get_global_size(1) == 4 && get_global_size(2) == 1);
    CHECK(get_local_size(0) == 3 && get_enqueued_local_size(1) == 2 && get_num_groups(0) == 2);
    CHECK(get_global_offset(0) == 10 && get_global_offset(1) == 20 && get_global_offset(2) == 0);
}

FACTS(ids) {
    for (uint axis = zeros[0]; axis < 3; axis++) {
        size_t in_launch = get_group_id(axis) * get_local_size(axis) + get_local_id(axis);
        CHECK(get_global_id(axis) == get_global_offset(axis) + in_launch);
    }
    CHECK(get_local_linear_id() == get_local_id(1) * 3 + get_local_id(0));
    CHECK(get_global_linear_id() == (get_global_id(1) - 20) * 6 + get_global_id(0) - 10);
}

FACTS(past_the_third_dimension) {
    CHECK(get_global_id(3) == 0 && get_global_size(3) == 1);
    uint axis = zeros[0] + 4;
    CHECK(get_global_id(axis) + get_local_id(axis) + get_group_id(axis) + get_global_offset(axis) == 0);
    CHECK(get_global_size(axis) == 1 && get_local_size(axis) == 1 && get_num_groups(axis) == 1);
}
