// The launch is 7 by 5 by 2 from (10, 20, 30), in groups of 3 by 2 by 4.
constant uint whole[] = {7, 5, 2}, full[] = {3, 2, 4};

FACTS(places) {
    for (uint axis = 0; axis < 3; axis++) {
        uint id = get_global_id(axis) - 10 * (axis + 1), start = id / full[axis] * full[axis];
        CHECK(id < whole[axis] && get_global_size(axis) == whole[axis] && get_enqueued_local_size(axis) == full[axis]);
        CHECK(get_group_id(axis) == id / full[axis] && get_local_id(axis) == id - start);
        CHECK(get_local_size(axis) == min(full[axis], whole[axis] - start));
        CHECK(get_num_groups(axis) == (whole[axis] - 1) / full[axis] + 1);
    }
    CHECK(get_global_linear_id() < 70 && atomic_inc(&zeros[get_global_linear_id()]) == 0);
}

FACTS(collectives) {
    uint size = get_local_size(0) * get_local_size(1) * get_local_size(2);
    CHECK(work_group_reduce_add(1u) == size && work_group_scan_exclusive_add(1u) == get_local_linear_id());
    CHECK(get_enqueued_num_sub_groups() == (24 - 1) / get_max_sub_group_size() + 1);
}
