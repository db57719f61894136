// Turns each number 201 times by the same step, and gives its norm.
kernel void turn(global complex *restrict z, global const complex *restrict step, global float *restrict norms) {
    size_t i = get_global_id(0);
    for (int n = 0; n < 201; n++)
        z[i] = cmul(z[i], *step);
    z[i] = cadd(z[i], conj(conj(*step)));
    norms[i] = cnorm(conj(z[i]));
}

kernel void filter(global int *sums, global const uint *samples, uint taps, int count) {
    size_t i = get_global_id(0);
#pragma signal count
    for (int n = 0; n < count; n++)
        sums[i] = correlate(taps, samples[i + n], sums[i]);
}
