#include "tuning.h"

__attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))
kernel void scale(global float *out, global const float *in, uint count, float factor) {
    if (get_global_id(0) < count) out[get_global_id(0)] = factor * in[get_global_id(0)];
}
