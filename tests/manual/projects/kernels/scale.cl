kernel void scale(global float *data, float gain) { data[get_global_id(0)] *= gain; }
