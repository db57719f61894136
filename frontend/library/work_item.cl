//! A work-item's place in the launch.

#pragma overload
uint get_work_dim(void) asm("gpu.work_dim");
size_t get_global_id(uint axis) asm("work_item.global_id");
size_t get_global_offset(uint axis) asm("work_item.global_offset");
size_t get_global_size(uint axis) asm("work_item.global_size");
size_t get_group_id(uint axis) asm("work_item.group_id");
size_t get_local_id(uint axis) asm("work_item.local_id");
size_t get_local_size(uint axis) asm("work_item.local_size");
size_t get_enqueued_local_size(uint axis) asm("work_item.local_size");
size_t get_num_groups(uint axis) asm("work_item.num_groups");

size_t get_local_linear_id(void) {
    return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
}

size_t get_global_linear_id(void) {
    uint3 id = __builtin_op(uint3, "gpu.global_id");
    return (id.z * get_global_size(1) + id.y) * get_global_size(0) + id.x;
}

static uint group_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

#pragma overload when(partial_groups)
size_t get_global_size(uint axis) asm("work_item.exact_global_size");
size_t get_enqueued_local_size(uint axis) asm("work_item.enqueued_local_size");
