// Launched as one group of 100 by 3.

#define ID ((int)get_local_linear_id())

FACTS(work_groups) {
    CHECK(work_group_scan_inclusive_add(ID) == ID * (ID + 1) / 2);
    CHECK(work_group_scan_exclusive_max((float)ID) == (ID == 0 ? -INFINITY : ID - 1));
    CHECK(work_group_reduce_min(7ul + ID) == 7 && work_group_reduce_add(0.5) == 150);
    CHECK(work_group_broadcast(ID, 5, 2) == 205 && work_group_broadcast(ID, 7) == 7);
    CHECK(work_group_any(ID == 299) && !work_group_all(ID) && work_group_all(ID + 1));
}

FACTS(copies) {
    local int2 pairs[350];
    for (int i = ID; i < 350; i += 300) pairs[i] = (int2)(i, -i);
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t event = async_work_group_copy((global int2 *)zeros, pairs, 350, 0);
    wait_group_events(1, &event);
    CHECK(zeros[698] == 349 && zeros[700] == 0);

    local int evens[350];
    prefetch(zeros, 700);
    event = async_work_group_strided_copy(evens, zeros + 1, 350, 2, 0);
    wait_group_events(1, &event);
    CHECK(evens[349 - ID] == ID - 349);
}

FACTS(copies_of_three_lanes_move_the_fourth) {
    local uchar3 bytes[2];
    local long3 longs[2];
    if (ID < 64) zeros[ID] = ID * 0x01010101;
    barrier(CLK_GLOBAL_MEM_FENCE);
    event_t event = async_work_group_strided_copy(bytes, (global uchar3 *)zeros + 1, 2, 3, 0);
    event = async_work_group_strided_copy(longs, (global long3 *)zeros + 1, 2, 2, event);
    wait_group_events(1, &event);
    event = async_work_group_strided_copy((global uchar3 *)zeros + 100, bytes, 2, 2, 0);
    event = async_work_group_copy((global long3 *)zeros + 20, longs, 2, event);
    wait_group_events(1, &event);
    CHECK(zeros[100] == 0x01010101 && zeros[101] == 0 && zeros[102] == 0x04040404);
    CHECK(zeros[167] == 15 * 0x01010101 && zeros[175] == 31 * 0x01010101);
}

FACTS(a_fourth_lane_that_nobody_wrote_may_be_copied) {
    local int3 points[2];
    if (ID < 2) points[ID] = ID + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t event = async_work_group_copy((global int3 *)zeros, points, 2, 0);
    wait_group_events(1, &event);
    CHECK(zeros[2] == 1 && zeros[4] == 2);
}
