//! What the work-items of a sub-group compute together. All of it is made of a fold, a shuffle and a ballot,
//! which take only the work-items that reach them.

#pragma overload T(integer)
#define FOLD_add addi
#define FOLD_mul muli
#define FOLD_and andi
#define FOLD_or ori
#define FOLD_xor xori

#pragma overload T(signed)
#define FOLD_min minsi
#define FOLD_max maxsi

#pragma overload T(unsigned)
#define FOLD_min minui
#define FOLD_max maxui

#pragma overload T(real)
#define FOLD_add addf
#define FOLD_mul mulf
#define FOLD_min minf
#define FOLD_max maxf

#pragma overload
uint get_max_sub_group_size(void) asm("gpu.subgroup_size");
uint get_enqueued_num_sub_groups(void) { return get_num_sub_groups(); }
uint get_sub_group_id(void) asm("gpu.subgroup_id");
uint get_num_sub_groups(void) asm("gpu.num_subgroups");
uint get_sub_group_local_id(void) asm("gpu.subgroup_local_id");

void sub_group_barrier(cl_mem_fence_flags flags) asm("gpu.subgroup_barrier");

void sub_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    fence_if_beyond_sub_group(flags, scope);
    sub_group_barrier(flags);
    fence_if_beyond_sub_group(flags, scope);
}

uint4 sub_group_ballot(bool predicate) asm("gpu.subgroup_ballot");
int sub_group_any(int predicate) { return any(sub_group_ballot(predicate) != 0u); }
int sub_group_all(int predicate) { return !sub_group_any(!predicate); }
int sub_group_elect(void) { return sub_group_scan_exclusive_add(1) == 0; }

// A device may leave any sub-group short, so they are counted, at a point that every work-item reaches.
#pragma overload at_entry
uint get_sub_group_size(void) { return sub_group_reduce_add(1u); }

// The sub-group's id, and the number of sub-groups. Mesa 22's lavapipe starts a sub-group with each row of the
// work-group, but leaves the short ones out of its count and gives them the id of another.
static uint2 sub_group_place(void) {
    local uint count, greatest_id;
    uint id = __builtin_op(uint, "gpu.subgroup_id"), size = get_max_sub_group_size(), ticket = 0;
    if (get_local_size(0) == group_size() || get_local_size(0) % size == 0)
        return (uint2)(id, max(__builtin_op(uint, "gpu.num_subgroups"), (group_size() - 1) / size + 1));
    if (get_local_linear_id() == 0) count = greatest_id = 0;
    barrier(LOCAL_FENCE);
    if (sub_group_elect()) ticket = atomic_inc(&count), atomic_max(&greatest_id, id);
    barrier(LOCAL_FENCE);
    ticket = sub_group_reduce_add(ticket);
    return (uint2)(greatest_id + 1 == count ? id : ticket, count);
}

#pragma overload when(quirk_sub_group_count)
uint get_sub_group_id(void) { return sub_group_place().x; }
uint get_num_sub_groups(void) { return sub_group_place().y; }

#pragma overload when(partial_groups)

uint get_enqueued_num_sub_groups(void) {
    uint size = get_enqueued_local_size(0) * get_enqueued_local_size(1) * get_enqueued_local_size(2);
    return size == group_size() ? get_num_sub_groups() : (size - 1) / get_max_sub_group_size() + 1;
}

#pragma overload T(integer, real)
Tn sub_group_broadcast(Tn x, uint lane) asm("gpu.subgroup_shuffle");
Tn sub_group_shuffle(Tn x, uint lane) asm("gpu.subgroup_shuffle");
Tn sub_group_shuffle_xor(Tn x, uint mask) { return sub_group_shuffle(x, get_sub_group_local_id() ^ mask); }
Tn sub_group_shuffle_up(Tn x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() - delta); }
Tn sub_group_shuffle_down(Tn x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() + delta); }
Tn sub_group_non_uniform_broadcast(Tn x, uint lane) asm("gpu.subgroup_shuffle");
Tn sub_group_broadcast_first(Tn x) { return sub_group_shuffle(x, sub_group_ballot_find_lsb(sub_group_ballot(1))); }
Tn sub_group_rotate(Tn x, int delta) { return sub_group_clustered_rotate(x, delta, get_max_sub_group_size()); }

Tn sub_group_clustered_rotate(Tn x, int delta, uint size) {
    uint lane = get_sub_group_local_id();
    return sub_group_shuffle(x, (lane & -size) | (lane + delta & size - 1));
}

int sub_group_non_uniform_all_equal(T x) { return sub_group_all(x == sub_group_broadcast_first(x)); }

#pragma overload
int sub_group_non_uniform_any(int predicate) { return sub_group_any(predicate); }
int sub_group_non_uniform_all(int predicate) { return sub_group_all(predicate); }

// A ballot has a bit for each lane. Those past the greatest sub-group mean nothing.
static uint4 lanes_below(uint lane) {
    uint4 count = sub_sat((uint4)lane, (uint4)(0, 32, 64, 96));
    return count < 32u ? ((uint4)1 << count) - 1u : (uint4)~0u;
}

static uint4 within_sub_group(uint4 bits) { return bits & lanes_below(get_max_sub_group_size()); }

uint4 get_sub_group_lt_mask(void) { return within_sub_group(lanes_below(get_sub_group_local_id())); }
uint4 get_sub_group_le_mask(void) { return within_sub_group(lanes_below(get_sub_group_local_id() + 1)); }
uint4 get_sub_group_ge_mask(void) { return within_sub_group(~get_sub_group_lt_mask()); }
uint4 get_sub_group_gt_mask(void) { return within_sub_group(~get_sub_group_le_mask()); }
uint4 get_sub_group_eq_mask(void) { return get_sub_group_le_mask() ^ get_sub_group_lt_mask(); }

int sub_group_inverse_ballot(uint4 bits) { return sub_group_ballot_bit_extract(bits, get_sub_group_local_id()); }
uint sub_group_ballot_inclusive_scan(uint4 bits) { return sub_group_ballot_bit_count(bits & get_sub_group_le_mask()); }
uint sub_group_ballot_exclusive_scan(uint4 bits) { return sub_group_ballot_bit_count(bits & get_sub_group_lt_mask()); }

int sub_group_ballot_bit_extract(uint4 bits, uint lane) {
    uint2 pair = lane < 64 ? bits.xy : bits.zw;
    return (lane & 32 ? pair.y : pair.x) >> lane & 1;
}

uint sub_group_ballot_bit_count(uint4 bits) {
    uint4 counts = popcount(within_sub_group(bits));
    return counts.x + counts.y + counts.z + counts.w;
}

uint sub_group_ballot_find_lsb(uint4 bits) {
    uint4 at = ctz(within_sub_group(bits));
    return at.x < 32 ? at.x : at.y < 32 ? 32 + at.y : at.z < 32 ? 64 + at.z : 96 + at.w;
}

uint sub_group_ballot_find_msb(uint4 bits) {
    uint4 above = clz(within_sub_group(bits));
    return above.w < 32 ? 127 - above.w : above.z < 32 ? 95 - above.z : above.y < 32 ? 63 - above.y : 31 - above.x;
}

#pragma overload
#define REDUCE __builtin_op(T, "gpu.subgroup_fold operation=FOLD_OP scan=reduce", x)
#define INCLUSIVE_SCAN __builtin_op(T, "gpu.subgroup_fold operation=FOLD_OP scan=inclusive", x)
#define EXCLUSIVE_SCAN __builtin_op(T, "gpu.subgroup_fold operation=FOLD_OP scan=exclusive", x)

#pragma overload T(integer, real) OP(add, min, max)
T sub_group_reduce_OP(T x) { return REDUCE; }
T sub_group_scan_inclusive_OP(T x) { return INCLUSIVE_SCAN; }
T sub_group_scan_exclusive_OP(T x) { return EXCLUSIVE_SCAN; }

#pragma overload T(integer, real) OP(add, mul, min, max)
T sub_group_non_uniform_reduce_OP(T x) { return REDUCE; }
T sub_group_non_uniform_scan_inclusive_OP(T x) { return INCLUSIVE_SCAN; }
T sub_group_non_uniform_scan_exclusive_OP(T x) { return EXCLUSIVE_SCAN; }
T sub_group_clustered_reduce_OP(T x, cluster_size size) { return reduce_cluster_OP(x, size); }

#pragma overload T(integer) OP(and, or, xor)
T sub_group_non_uniform_reduce_OP(T x) { return REDUCE; }
T sub_group_non_uniform_scan_inclusive_OP(T x) { return INCLUSIVE_SCAN; }
T sub_group_non_uniform_scan_exclusive_OP(T x) { return EXCLUSIVE_SCAN; }
T sub_group_clustered_reduce_OP(T x, cluster_size size) { return reduce_cluster_OP(x, size); }

#pragma overload OP(and, or, xor)
int sub_group_non_uniform_reduce_logical_OP(int p) { return sub_group_non_uniform_reduce_OP(p != 0); }
int sub_group_non_uniform_scan_inclusive_logical_OP(int p) { return sub_group_non_uniform_scan_inclusive_OP(p != 0); }
int sub_group_non_uniform_scan_exclusive_logical_OP(int p) { return sub_group_non_uniform_scan_exclusive_OP(p != 0) & 1; }
int sub_group_clustered_reduce_logical_OP(int p, cluster_size size) { return reduce_cluster_OP(p != 0, size); }

// Without the hardware's own, each work-item reads its whole cluster, in the order of the lanes.
#pragma overload T(integer, real) OP(add, mul, and, or, xor, min, max)

static T reduce_cluster_OP(T x, cluster_size size) {
    uint4 active = sub_group_ballot(1);
    uint first = get_sub_group_local_id() & -size;
    T total = x;
    bool has_begun = false;
    for (uint i = 0; i < size; i++) {
        T next = sub_group_shuffle(x, first + i);
        if (sub_group_ballot_bit_extract(active, first + i)) total = has_begun ? combine_OP(total, next) : next, has_begun = true;
    }
    return total;
}

#pragma overload T(integer, real) OP(add, mul, and, or, xor, min, max) when(clustered_subgroups)

static T reduce_cluster_OP(T x, cluster_size size) {
    return size == 1 ? x
         : size == 2 ? __builtin_op(T, "gpu.subgroup_fold operation=FOLD_OP scan=reduce cluster=2", x)
         : size == 4 ? __builtin_op(T, "gpu.subgroup_fold operation=FOLD_OP scan=reduce cluster=4", x)
         : size == 8 ? __builtin_op(T, "gpu.subgroup_fold operation=FOLD_OP scan=reduce cluster=8", x)
         : size == 16 ? __builtin_op(T, "gpu.subgroup_fold operation=FOLD_OP scan=reduce cluster=16", x)
         : size == 32 ? __builtin_op(T, "gpu.subgroup_fold operation=FOLD_OP scan=reduce cluster=32", x)
         : size == 64 ? __builtin_op(T, "gpu.subgroup_fold operation=FOLD_OP scan=reduce cluster=64", x)
         : REDUCE;
}
