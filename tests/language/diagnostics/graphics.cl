kernel void k(global float4x3 *m, global float4 *v) {
    v[0] = v[1] * m[0]; // error@17: '*' does not apply to 'float4' and 'float4x3'
    m[1] = m[0] * m[0]; // error@17: '*' does not apply to 'float4x3' and 'float4x3'
    v[0].xyz = m[0][4]; // error@21: 'float4x3' has no column 4
    m[1] = aclspv_inverse(m[0]); // error@12: no overload of 'aclspv_inverse' takes (float4x3)
    m[1] = (float4x3)(1, 2); // error@12: needs 4 columns, 12 numbers, one number or a matrix
}
// -----
kernel void k(global int *out, read_only image2d_t maps[2]) {
    out[0] = get_image_width(maps[2]); // error@35: the index 2 is outside the array of textures
    out[1] = maps == 0; // error@14: can only be indexed, or passed to a function
}
void none(read_only image2d_t maps[0]); // error@36: an array holds 1 to 256 textures
void paint(write_only imagecube_t sky); // error@12: a cube map can only be read
// -----
#include <aclspv.h>
typedef struct { float4 colour; float2 uv; } Pair;
aclspv_fragment kernel void k(aclspv_in(0) Pair pair, // note@49: 'pair' is here
    aclspv_in(1) float late) {} // error@24: the inputs 'pair' and 'late' are both at location 1
// -----
#define FRAGMENT __attribute__((annotate("aclspv_execmodel(4)")))
typedef struct { float4 colour; short narrow; } Mixed;
FRAGMENT kernel void k(__attribute__((annotate("aclspv_storage_class(1)"))) Mixed in) {} // error@39: needs a 32-bit scalar
