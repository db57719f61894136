//! What the work-items of a sub-group or of a work-group compute together. OP is add, min or max.

#pragma overload T(integer, real)
static T combine_add(T x, T y) { return x + y; }
static T combine_sub(T x, T y) { return x - y; }
static T combine_min(T x, T y) { return min(x, y); }
static T combine_max(T x, T y) { return max(x, y); }
#define IDENTITY_add 0

#pragma overload T(integer)
#define IDENTITY_min T_MAX
#define IDENTITY_max T_MIN
#define FOLD_add addi

#pragma overload T(signed)
#define FOLD_min minsi
#define FOLD_max maxsi

#pragma overload T(unsigned)
#define FOLD_min minui
#define FOLD_max maxui

#pragma overload T(real)
#define IDENTITY_min INFINITY
#define IDENTITY_max (-INFINITY)
#define FOLD_add addf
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
int work_group_any(int predicate) { return work_group_reduce_max((int)(predicate != 0)); }
int work_group_all(int predicate) { return work_group_reduce_min((int)(predicate != 0)); }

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

#pragma overload T(integer, real)
Tn sub_group_broadcast(Tn x, uint lane) asm("gpu.subgroup_shuffle");
Tn sub_group_shuffle(Tn x, uint lane) asm("gpu.subgroup_shuffle");
Tn sub_group_shuffle_xor(Tn x, uint mask) { return sub_group_shuffle(x, get_sub_group_local_id() ^ mask); }
Tn sub_group_shuffle_up(Tn x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() - delta); }
Tn sub_group_shuffle_down(Tn x, uint delta) { return sub_group_shuffle(x, get_sub_group_local_id() + delta); }

#pragma overload T(integer, real) OP(add, min, max)
T sub_group_reduce_OP(T x) { return __builtin_op(T, "gpu.subgroup_fold operation=FOLD_OP scan=reduce", x); }
T sub_group_scan_inclusive_OP(T x) { return __builtin_op(T, "gpu.subgroup_fold operation=FOLD_OP scan=inclusive", x); }
T sub_group_scan_exclusive_OP(T x) { return __builtin_op(T, "gpu.subgroup_fold operation=FOLD_OP scan=exclusive", x); }

#pragma overload T(int, uint, long, ulong, real) OP(add, min, max)
#define SLOTS 256

T work_group_reduce_OP(T x) { return prefixes_OP(x).z; }
T work_group_scan_inclusive_OP(T x) { return prefixes_OP(x).y; }
T work_group_scan_exclusive_OP(T x) { return prefixes_OP(x).x; }

T work_group_broadcast(T x, size_t i) { return work_group_broadcast(x, i, 0, 0); }
T work_group_broadcast(T x, size_t i, size_t j) { return work_group_broadcast(x, i, j, 0); }

T work_group_broadcast(T x, size_t i, size_t j, size_t k) {
    local T slot;
    if (get_local_id(0) == i && get_local_id(1) == j && get_local_id(2) == k) slot = x;
    barrier(LOCAL_FENCE);
    x = slot;
    barrier(LOCAL_FENCE);
    return x;
}

// The exclusive prefix, the inclusive one and the total, by Hillis and Steele's scan. A large group takes turns.
static T3 prefixes_OP(T x) {
    local T slots[SLOTS];
    T3 prefixes = (T)IDENTITY_OP;
    for (uint first = 0; first < group_size(); first += SLOTS) {
        uint slot = get_local_linear_id() - first, count = min(group_size() - first, (uint)SLOTS);
        if (slot < count) slots[slot] = slot == 0 ? combine_OP(prefixes.z, x) : x;
        barrier(LOCAL_FENCE);
        for (uint reach = 1; reach < count; reach *= 2) {
            bool takes_part = slot < count && slot >= reach;
            T earlier = takes_part ? slots[slot - reach] : x;
            barrier(LOCAL_FENCE);
            if (takes_part) slots[slot] = combine_OP(earlier, slots[slot]);
            barrier(LOCAL_FENCE);
        }
        if (slot < count) prefixes.xy = (T2)(slot == 0 ? prefixes.z : slots[slot - 1], slots[slot]);
        prefixes.z = slots[count - 1];
        barrier(LOCAL_FENCE);
    }
    return prefixes;
}
