// A lit scene with shadows, under a sky box, behind a pane of glass.
#include <aclspv.h>

#define AMBIENT 0.3f
// Keeps a surface from shadowing itself.
#define SHADOW_BIAS 0.008f

typedef struct {
    float4x4 to_screen, to_shadow_map;
    float3 eye, to_sun;
} View;

// The fourth number of a solid's colour is how much it mirrors. That of glass is how opaque it is.
typedef struct {
    float3 place, normal;
    float4 colour;
} Vertex;

typedef struct {
    Vertex vertex;
    float3 in_shadow_map;
} Surface;

// Both stages have the view at one binding.
#define VIEW aclspv_binding(0) constant View *view

aclspv_vertex kernel void place_for_sun(VIEW, aclspv_in(0) Vertex vertex, aclspv_position float4 *position) {
    *position = view->to_shadow_map * (float4)(vertex.place, 1.0f);
}

aclspv_fragment kernel void only_depth(void) {}

aclspv_vertex kernel void place(VIEW, aclspv_in(0) Vertex vertex, aclspv_position float4 *position, aclspv_out(0) Surface *out) {
    float4 for_sun = view->to_shadow_map * (float4)(vertex.place, 1.0f);
    *out = (Surface){vertex, (float3)(for_sun.xy * 0.5f + 0.5f, for_sun.z)};
    *position = view->to_screen * (float4)(vertex.place, 1.0f);
}

aclspv_fragment kernel void light(
    VIEW, aclspv_in(0) Surface in, read_only image2d_depth_t shadows, read_only imagecube_t sky, aclspv_out(0) float4 *pixel)
{
    float3 normal = normalize(in.vertex.normal), gaze = normalize(in.vertex.place - view->eye);
    float sunlit = aclspv_sample_compare(shadows, in.in_shadow_map.xy, in.in_shadow_map.z - SHADOW_BIAS);
    float brightness = AMBIENT + (1.0f - AMBIENT) * sunlit * fmax(dot(normal, view->to_sun), 0.0f);
    float3 mirrored = aclspv_reflect(gaze, normal);
    float glint = sunlit * pown(fmax(dot(mirrored, view->to_sun), 0.0f), 60);
    float3 shine = aclspv_sample(sky, mirrored).xyz + glint;
    *pixel = (float4)(mix(brightness * in.vertex.colour.xyz, shine, in.vertex.colour.w), 1.0f);
}

aclspv_fragment kernel void tint(aclspv_in(0) Surface in, aclspv_out(0) float4 *pixel) { *pixel = in.vertex.colour; }

// One triangle that covers the screen, as far away as anything can be.
aclspv_vertex kernel void place_sky(
    VIEW, aclspv_vertex_index int index, aclspv_position float4 *position, aclspv_out(0) float3 *gaze)
{
    *position = (float4)((float2)(index & 1, index >> 1) * 4.0f - 1.0f, 1.0f, 1.0f);
    float4 far = aclspv_inverse(view->to_screen) * *position;
    *gaze = far.xyz / far.w - view->eye;
}

aclspv_fragment kernel void paint_sky(aclspv_in(0) float3 gaze, aclspv_binding(1) read_only imagecube_t sky, aclspv_out(0) float4 *pixel) {
    *pixel = aclspv_sample(sky, gaze);
}
