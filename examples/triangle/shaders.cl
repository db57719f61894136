// A vertex and a fragment shader in C: a tinted, textured triangle with the texture's clear parts cut out.
#include <aclspv.h>

aclspv_vertex kernel void place(
    aclspv_in(0) float2 corner, aclspv_in(1) float2 texel, aclspv_in(2) float4 tint, float zoom,
    aclspv_position float4 *position, aclspv_out(0) float2 *uv, aclspv_out(1) float4 *colour)
{
    *position = (float4)(zoom * corner, 0.0f, 1.0f);
    *uv = texel;
    *colour = tint;
}

aclspv_fragment kernel void paint(
    aclspv_in(0) float2 uv, aclspv_in(1) float4 colour, read_only image2d_t texture, aclspv_out(0) float4 *pixel)
{
    float4 sample = aclspv_sample(texture, uv);
    if (sample.w < 0.5f) aclspv_discard();
    *pixel = colour * sample;
}
