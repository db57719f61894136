//! What shaders of the graphics stages use. Textures go through the device's sampler, with mip-maps.

#pragma overload T(float)
Tn aclspv_dfdx(Tn x) asm("gpu.derivative_x");
Tn aclspv_dfdy(Tn x) asm("gpu.derivative_y");
Tn aclspv_fwidth(Tn x) { return fabs(aclspv_dfdx(x)) + fabs(aclspv_dfdy(x)); }

#pragma overload
void aclspv_discard(void) asm("gpu.discard");

#pragma overload Image(1d, 1d_array, 2d, 2d_array, 3d)

float4 aclspv_sample(readable Image image, floatm at) {
    return __builtin_op(float4, "gpu.image_sample", image, image, meaningful(at));
}

float4 aclspv_sample_lod(readable Image image, floatm at, float level) {
    return __builtin_op(float4, "gpu.image_sample", image, image, meaningful(at), level);
}
