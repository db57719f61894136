//! A work-item's place in the launch. Past the third dimension every id is 0 and every size is 1.

#pragma overload
#define GLOBAL_ID __builtin_op(uint3, "gpu.global_id")
#define GLOBAL_OFFSET __builtin_op(uint3, "gpu.global_offset")
#define GROUP_ID __builtin_op(uint3, "gpu.group_id")
#define LOCAL_ID __builtin_op(uint3, "gpu.local_id")
#define LOCAL_SIZE __builtin_op(uint3, "gpu.local_size")
#define NUM_GROUPS __builtin_op(uint3, "gpu.num_groups")

uint get_work_dim(void) asm("gpu.work_dim");
size_t get_global_id(uint axis) { return axis < 3 ? (size_t)GLOBAL_ID[axis] + GLOBAL_OFFSET[axis] : 0; }
size_t get_global_offset(uint axis) { return axis < 3 ? GLOBAL_OFFSET[axis] : 0; }
size_t get_global_size(uint axis) { return axis < 3 ? (size_t)NUM_GROUPS[axis] * LOCAL_SIZE[axis] : 1; }
size_t get_group_id(uint axis) { return axis < 3 ? GROUP_ID[axis] : 0; }
size_t get_local_id(uint axis) { return axis < 3 ? LOCAL_ID[axis] : 0; }
size_t get_local_size(uint axis) { return axis < 3 ? LOCAL_SIZE[axis] : 1; }
size_t get_num_groups(uint axis) { return axis < 3 ? NUM_GROUPS[axis] : 1; }
size_t get_enqueued_local_size(uint axis) { return get_local_size(axis); }

size_t get_local_linear_id(void) { return (LOCAL_ID.z * LOCAL_SIZE.y + LOCAL_ID.y) * LOCAL_SIZE.x + LOCAL_ID.x; }

size_t get_global_linear_id(void) {
    return (GLOBAL_ID.z * get_global_size(1) + GLOBAL_ID.y) * get_global_size(0) + GLOBAL_ID.x;
}

static uint group_size(void) { return LOCAL_SIZE.x * LOCAL_SIZE.y * LOCAL_SIZE.z; }
