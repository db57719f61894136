//! What shaders of the graphics stages use. Textures go through the device's sampler, with mip-maps.
//! A texture fixes n: the number of its coordinates, which for a cube are a direction. An array's layer is the last.

#pragma overload T(float)
Tn aclspv_dfdx(Tn x) asm("gpu.derivative_x");
Tn aclspv_dfdy(Tn x) asm("gpu.derivative_y");
Tn aclspv_fwidth(Tn x) { return fabs(aclspv_dfdx(x)) + fabs(aclspv_dfdy(x)); }

#pragma overload
void aclspv_discard(void) asm("gpu.discard");

#pragma overload T(real) n(1, 2, 3, 4)

Tn aclspv_reflect(Tn incident, Tn normal) { return incident - 2.0 * dot(normal, incident) * normal; }

Tn aclspv_refract(Tn incident, Tn normal, T ratio) {
    T cosine = dot(normal, incident), square = 1.0 - ratio * ratio * (1.0 - cosine * cosine);
    return square < 0.0 ? (Tn)0.0 : ratio * incident - (ratio * cosine + sqrt(square)) * normal;
}

Tn aclspv_faceforward(Tn normal, Tn incident, Tn reference) { return dot(reference, incident) < 0.0 ? normal : -normal; }

#pragma overload Image(1d, 1d_array, 2d, 2d_array, 3d, cube, cube_array)

float4 aclspv_sample(readable Image image, floatn at) { return __builtin_op(float4, "gpu.image_sample", image, image, at); }

float4 aclspv_sample_bias(readable Image image, floatn at, float bias) {
    return __builtin_op(float4, "gpu.image_sample bias", image, image, at, bias);
}

float4 aclspv_sample_lod(readable Image image, floatn at, float level) {
    return __builtin_op(float4, "gpu.image_sample", image, image, at, level);
}

// OpenCL gives three coordinates as a vector of four.
#pragma overload Image(2d_array, 3d)
float4 aclspv_sample(readable Image image, float4 at) { return aclspv_sample(image, at.xyz); }
float4 aclspv_sample_lod(readable Image image, float4 at, float level) { return aclspv_sample_lod(image, at.xyz, level); }

// A gradient has no layer.
#pragma overload
#define SAMPLE_BY_GRADIENTS __builtin_op(float4, "gpu.image_sample gradients", image, image, at, dx, dy)

#pragma overload Image(1d, 1d_array)
float4 aclspv_sample_grad(readable Image image, floatn at, float dx, float dy) { return SAMPLE_BY_GRADIENTS; }

#pragma overload Image(2d, 2d_array)
float4 aclspv_sample_grad(readable Image image, floatn at, float2 dx, float2 dy) { return SAMPLE_BY_GRADIENTS; }

#pragma overload Image(3d, cube, cube_array)
float4 aclspv_sample_grad(readable Image image, floatn at, float3 dx, float3 dy) { return SAMPLE_BY_GRADIENTS; }

// Vulkan takes only a constant for the channel.
#pragma overload Image(2d, 2d_array, cube, cube_array)
float4 aclspv_gather(readable Image image, floatn at, int channel) {
    if (channel == 0) return __builtin_op(float4, "gpu.image_gather channel", image, image, at, 0);
    if (channel == 1) return __builtin_op(float4, "gpu.image_gather channel", image, image, at, 1);
    if (channel == 2) return __builtin_op(float4, "gpu.image_gather channel", image, image, at, 2);
    return __builtin_op(float4, "gpu.image_gather channel", image, image, at, 3);
}

#pragma overload Image(2d_depth, 2d_array_depth, cube_depth, cube_array_depth)

float aclspv_sample_compare(readable Image image, floatn at, float depth) {
    return __builtin_op(float, "gpu.image_sample reference", image, image, at, depth);
}

float aclspv_sample_compare_lod(readable Image image, floatn at, float depth, float level) {
    return __builtin_op(float, "gpu.image_sample reference level", image, image, at, depth, level);
}

float4 aclspv_gather_compare(readable Image image, floatn at, float depth) {
    return __builtin_op(float4, "gpu.image_gather reference", image, image, at, depth);
}

#pragma overload Image(1d, 1d_array, 2d, 2d_array, 3d)
float4 aclspv_fetch(readable Image image, intn at, int level) { return __builtin_op(float4, "gpu.image_read", image, at, level); }

#pragma overload Image(1d, 1d_array, 2d, 2d_array, 3d, 2d_depth, 2d_array_depth)
intn aclspv_texture_size(readable Image image, int level) asm("gpu.image_size");

#pragma overload Image(cube, cube_depth)
int2 aclspv_texture_size(readable Image image, int level) asm("gpu.image_size");

#pragma overload Image(cube_array, cube_array_depth)
int3 aclspv_texture_size(readable Image image, int level) asm("gpu.image_size");

#pragma overload Image(1d, 1d_array, 2d, 2d_array, 3d, cube, cube_array, 2d_depth, 2d_array_depth, cube_depth, cube_array_depth)
int aclspv_texture_levels(readable Image image) asm("gpu.image_levels");
