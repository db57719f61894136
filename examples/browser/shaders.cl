// A kernel fills a picture with the Mandelbrot set, and a pair of shaders draws it.
#include <aclspv.h>

// The coordinates have 28 bits of fraction, so a product needs a long. WGSL has none, and aclspv emulates it.
#define FRACTION 28
#define ONE (1L << FRACTION)
#define MAX_STEPS 64

__attribute__((reqd_work_group_size(8, 8, 1)))
kernel void mandelbrot(write_only image2d_t picture, global uint *inside, int size) {
    int2 pixel = (int2)(get_global_id(0), get_global_id(1));
    long real = 3 * ONE * pixel.x / size - 2 * ONE, imaginary = 3 * ONE * pixel.y / size - 3 * ONE / 2;
    long x = 0, y = 0;
    int steps = 0;
    for (; steps < MAX_STEPS && x * x + y * y <= 4 * ONE * ONE; steps++) {
        long next_x = ((x * x - y * y) >> FRACTION) + real;
        y = (2 * x * y >> FRACTION) + imaginary;
        x = next_x;
    }
    if (steps == MAX_STEPS) atomic_inc(inside);
    float glow = steps == MAX_STEPS ? 0.0f : sqrt((float)steps / MAX_STEPS);
    write_imagef(picture, pixel, (float4)(glow * glow, glow, 0.25f, 1.0f));
}

// One triangle that covers the canvas.
aclspv_vertex kernel void cover(
    aclspv_vertex_index int corner, aclspv_position float4 *position, aclspv_out(0) float2 *place)
{
    *place = (float2)(corner & 1 ? 2.0f : 0.0f, corner & 2 ? 2.0f : 0.0f);
    *position = (float4)(2.0f * place->x - 1.0f, 1.0f - 2.0f * place->y, 0.0f, 1.0f);
}

aclspv_fragment kernel void paint(aclspv_in(0) float2 place, read_only image2d_t picture, aclspv_out(0) float4 *pixel) {
    *pixel = aclspv_sample(picture, place);
}
