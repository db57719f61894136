// Each fact holds for any size of sub-group from 4 up, where all are full.
#define LANE ((int)get_sub_group_local_id())
#define SIZE ((int)get_max_sub_group_size())
// No compiler knows that this is the lane.
#define OWN (LANE + zeros[0])

static int bit(uint4 bits, int lane) { return bits[lane / 32] >> lane % 32 & 1; }

FACTS(votes) {
    int lane = OWN;
    CHECK(sub_group_non_uniform_all_equal(SIZE) && !sub_group_non_uniform_all_equal(lane));
    CHECK(sub_group_non_uniform_all_equal(lane % 2 ? 0.0f : -0.0f) && !sub_group_non_uniform_all_equal(NAN));
    if (lane % 2) {
        CHECK(sub_group_elect() == (lane == 1));
        CHECK(sub_group_non_uniform_all(lane % 2) && !sub_group_non_uniform_all(lane == 1));
        CHECK(sub_group_non_uniform_any(lane == SIZE - 1) && !sub_group_non_uniform_any(lane == 0));
        CHECK(sub_group_non_uniform_all_equal((ulong)(lane % 2) << 40));
        CHECK(sub_group_broadcast_first(lane * -7) == -7);
        SAME(sub_group_non_uniform_broadcast((char3)(lane, -1, 2), 3), (char3)(3, -1, 2));
    }
}

FACTS(ballots) {
    int lane = OWN;
    uint4 odd = sub_group_ballot(lane % 2), all_bits = ~(uint)zeros[0];
    CHECK(sub_group_inverse_ballot(odd) == lane % 2 && sub_group_ballot_bit_extract(odd, SIZE - 1 - lane) != lane % 2);
    CHECK(sub_group_ballot_bit_count(odd) == SIZE / 2 && sub_group_ballot_bit_count(all_bits) == SIZE);
    CHECK(sub_group_ballot_inclusive_scan(odd) == (lane + 1) / 2 && sub_group_ballot_exclusive_scan(odd) == lane / 2);
    CHECK(sub_group_ballot_find_lsb(odd) == 1 && sub_group_ballot_find_msb(all_bits) == SIZE - 1);
    CHECK(sub_group_ballot_find_lsb(get_sub_group_eq_mask()) == lane);
    CHECK(sub_group_ballot_find_msb(get_sub_group_eq_mask()) == lane);
    for (int other = 0; other < 128; other++) {
        int exists = other < SIZE;
        CHECK(bit(get_sub_group_eq_mask(), other) == (other == lane));
        CHECK(bit(get_sub_group_lt_mask(), other) == (other < lane) && bit(get_sub_group_le_mask(), other) == (other <= lane));
        CHECK(bit(get_sub_group_gt_mask(), other) == (exists && other > lane));
        CHECK(bit(get_sub_group_ge_mask(), other) == (exists && other >= lane));
    }
}

FACTS(arithmetic_of_some_lanes) {
    int lane = OWN;
    if (lane < 1 || lane > 3) return;
    CHECK(sub_group_non_uniform_reduce_add(lane) == 6 && sub_group_non_uniform_reduce_mul(-lane - 1) == -24);
    CHECK(sub_group_non_uniform_reduce_mul(lane + 0.5f) == 13.125f && sub_group_non_uniform_reduce_max(-lane * 1.0) == -1);
    CHECK(sub_group_non_uniform_reduce_mul((uchar)(lane + 100)) == (uchar)(101 * 102 * 103));
    CHECK(sub_group_non_uniform_reduce_min((short)-lane) == -3 && sub_group_non_uniform_reduce_min((ushort)-lane) == 65533);
    CHECK(sub_group_non_uniform_reduce_and(lane | 8) == 8 && sub_group_non_uniform_reduce_or(1l << 20 * lane) == 0x1000010000100000);
    CHECK(sub_group_non_uniform_reduce_xor(lane + 4) == 4);
    CHECK(sub_group_non_uniform_scan_inclusive_mul(lane) == (lane == 3 ? 6 : lane));
    CHECK(sub_group_non_uniform_scan_exclusive_mul(lane) == (lane == 3 ? 2 : 1));
    CHECK(sub_group_non_uniform_scan_exclusive_and(lane) == (lane == 1 ? -1 : lane == 2));
    CHECK(sub_group_non_uniform_scan_exclusive_min(lane) == (lane == 1 ? INT_MAX : 1));
    CHECK(sub_group_non_uniform_reduce_logical_and(lane) == 1 && sub_group_non_uniform_reduce_logical_xor(lane) == 1);
    CHECK(sub_group_non_uniform_scan_inclusive_logical_or(lane & 2) == (lane > 1));
    CHECK(sub_group_non_uniform_scan_exclusive_logical_and(lane - 1) == (lane == 1));
}

FACTS(clusters) {
    int lane = OWN, first = lane & -4;
    CHECK(sub_group_clustered_reduce_add(lane, 1) == lane && sub_group_clustered_reduce_add(lane, 4) == 4 * first + 6);
    CHECK(sub_group_clustered_reduce_max(lane * 0.5f, 2) == (lane | 1) * 0.5f);
    CHECK(sub_group_clustered_reduce_min((char)-(lane % 64), 4) == -(first % 64) - 3);
    CHECK(sub_group_clustered_reduce_mul(lane % 4 + 1l, 4) == 24 && sub_group_clustered_reduce_xor(lane, 2) == 1);
    CHECK(sub_group_clustered_reduce_logical_and(lane, 4) == (first > 0));
    if (lane % 4) CHECK(sub_group_clustered_reduce_min(lane, 4) == first + 1);
}

FACTS(rotations) {
    int lane = OWN;
    CHECK(sub_group_rotate(lane, 1) == (lane + 1) % SIZE && sub_group_rotate(lane * 1.0, -3) == (lane + SIZE - 3) % SIZE);
    CHECK(sub_group_clustered_rotate((short)lane, -1, 4) == (lane & -4) + (lane + 3) % 4);
}

FACTS(intel_shuffles) {
    int lane = OWN;
    SAME(intel_sub_group_shuffle((int2)(lane, -lane), 2), (int2)(2, -2));
    CHECK(intel_sub_group_shuffle_xor(lane * 2.0f, 3) == (lane ^ 3) * 2);
    CHECK(intel_sub_group_shuffle_down(lane, SIZE + lane, lane) == 2 * lane);
    CHECK(intel_sub_group_shuffle_up(lane - SIZE, lane, 3) == lane - 3);
}

FACTS(intel_blocks) {
    uint lane = OWN;
    global uint *block = (global uint *)zeros + 4 + 4 * SIZE * get_sub_group_id();
    intel_sub_group_block_write4(block, lane + (uint4)(0, 1, 2, 3) * SIZE);
    sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
    CHECK(block[4 * lane + 3] == 4 * lane + 3 && intel_sub_group_block_read(block) == lane);
    SAME(intel_sub_group_block_read2(block + SIZE), lane + (uint2)(1, 2) * SIZE);
    CHECK(intel_sub_group_block_read_us8((global ushort *)block).s2 == (lane % 2 ? 0 : SIZE + lane / 2));
}
