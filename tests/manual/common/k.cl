kernel void twice(global float *data) { data[get_global_id(0)] *= 2; }
