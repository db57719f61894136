//! What the work-items of a work-group compute together, and the operations that they combine their values by.

#pragma overload T(integer, real)
static T combine_add(T x, T y) { return x + y; }
static T combine_sub(T x, T y) { return x - y; }
static T combine_mul(T x, T y) { return x * y; }
static T combine_min(T x, T y) { return min(x, y); }
static T combine_max(T x, T y) { return max(x, y); }
#define IDENTITY_add 0

#pragma overload T(integer)
static T combine_and(T x, T y) { return x & y; }
static T combine_or(T x, T y) { return x | y; }
static T combine_xor(T x, T y) { return x ^ y; }
#define IDENTITY_min T_MAX
#define IDENTITY_max T_MIN

#pragma overload T(real)
#define IDENTITY_min INFINITY
#define IDENTITY_max (-INFINITY)

#pragma overload
int work_group_any(int predicate) { return work_group_reduce_max((int)(predicate != 0)); }
int work_group_all(int predicate) { return work_group_reduce_min((int)(predicate != 0)); }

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
