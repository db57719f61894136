// Conjugate gradients for Poisson's equation on a square grid, whose matrix is the five-point stencil.
// The scalars stay on the device too, so that an iteration needs nothing from the host.

// Where `sums` keeps each dot product: r.r before and after a step, and p.Ap.
enum { OLD_NORM, NEW_NORM, CURVATURE };

kernel void apply_stencil(global float *out, global const float *in, int side) {
    int i = get_global_id(0), x = i % side, y = i / side;
    out[i] = 4 * in[i] - (x > 0 ? in[i - 1] : 0) - (x < side - 1 ? in[i + 1] : 0)
                       - (y > 0 ? in[i - side] : 0) - (y < side - 1 ? in[i + side] : 0);
}

// One work-group sums the whole product.
kernel __attribute__((reqd_work_group_size(128, 1, 1)))
void dot_product(global float *sums, int slot, global const float *a, global const float *b, int length) {
    local float parts[128];
    int own = get_local_id(0);
    float sum = 0;
    for (int i = own; i < length; i += 128) sum += a[i] * b[i];
    parts[own] = sum;
    for (int step = 64; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < step) parts[own] += parts[own + step];
    }
    if (own == 0) {
        if (slot == NEW_NORM) sums[OLD_NORM] = sums[NEW_NORM];
        sums[slot] = parts[0];
    }
}

kernel void descend(global float *x, global float *residual, global const float *direction,
                    global const float *applied, global const float *sums) {
    int i = get_global_id(0);
    float step = sums[CURVATURE] > 0 ? sums[NEW_NORM] / sums[CURVATURE] : 0;
    x[i] += step * direction[i];
    residual[i] -= step * applied[i];
}

kernel void turn(global float *direction, global const float *residual, global const float *sums) {
    int i = get_global_id(0);
    direction[i] = residual[i] + (sums[OLD_NORM] > 0 ? sums[NEW_NORM] / sums[OLD_NORM] : 0) * direction[i];
}
