//! Barriers, fences, and the copies that a work-group makes together.

#pragma overload
#define LOCAL_FENCE 1
#define MEMORY_FENCES 3

void barrier(cl_mem_fence_flags flags) asm("gpu.barrier");
void work_group_barrier(cl_mem_fence_flags flags) asm("gpu.barrier");

// A barrier orders memory within its own group. For a wider scope, the first fence acquires what this work-item has
// seen from outside, and the second releases what the whole group has written.
void work_group_barrier(cl_mem_fence_flags flags, memory_scope scope) {
    fence_if_beyond_work_group(flags & ~LOCAL_FENCE, scope);
    barrier(flags);
    fence_if_beyond_work_group(flags & ~LOCAL_FENCE, scope);
}

static void fence_if_beyond_work_group(cl_mem_fence_flags flags, memory_scope scope) {
    flags && (scope == memory_scope_device || scope == memory_scope_all_devices) ? mem_fence(flags) : (void)0;
}

static void fence_if_beyond_sub_group(cl_mem_fence_flags flags, memory_scope scope) {
    scope != memory_scope_work_item && scope != memory_scope_sub_group ? mem_fence(flags) : (void)0;
}

void mem_fence(cl_mem_fence_flags flags) asm("gpu.fence");
void read_mem_fence(cl_mem_fence_flags flags) asm("gpu.fence");
void write_mem_fence(cl_mem_fence_flags flags) asm("gpu.fence");
cl_mem_fence_flags get_fence(const void *pointer) { return MEMORY_FENCES; }

// Each work-item copies its share at once, so an event holds nothing and waiting is a barrier.
void wait_group_events(int count, const event_t *events) { barrier(MEMORY_FENCES); }

#pragma overload T(integer, real)

event_t async_work_group_copy(local Tn *to, const global Tn *from, size_t count, event_t event) {
    return async_work_group_strided_copy(to, from, count, 1, event);
}

event_t async_work_group_copy(global Tn *to, const local Tn *from, size_t count, event_t event) {
    return async_work_group_strided_copy(to, from, count, 1, event);
}

// Vulkan has no such hint.
void prefetch(const global Tn *pointer, size_t count) {}

#pragma overload T(integer, real) n(1, 2, 4, 8, 16)

event_t async_work_group_strided_copy(local Tn *to, const global Tn *from, size_t count, size_t stride, event_t event) {
    for (size_t i = get_local_linear_id(); i < count; i += group_size()) to[i] = from[i * stride];
    return event;
}

event_t async_work_group_strided_copy(global Tn *to, const local Tn *from, size_t count, size_t stride, event_t event) {
    for (size_t i = get_local_linear_id(); i < count; i += group_size()) to[i * stride] = from[i];
    return event;
}

// OpenCL copies vectors of three as vectors of four. Copying a struct moves the fourth lane as
// padding, so the interpreter's checks do not mind if nobody wrote it.
#pragma overload T(integer, real) n(3)

event_t async_work_group_strided_copy(local Tn *to, const global Tn *from, size_t count, size_t stride, event_t event) {
    typedef struct { Tn lanes; } Padded;
    for (size_t i = get_local_linear_id(); i < count; i += group_size())
        ((local Padded *)to)[i] = ((const global Padded *)from)[i * stride];
    return event;
}

event_t async_work_group_strided_copy(global Tn *to, const local Tn *from, size_t count, size_t stride, event_t event) {
    typedef struct { Tn lanes; } Padded;
    for (size_t i = get_local_linear_id(); i < count; i += group_size())
        ((global Padded *)to)[i * stride] = ((const local Padded *)from)[i];
    return event;
}
