#version 460
#extension GL_GOOGLE_include_directive : require
#include "prelude.glsl"

layout(binding = 2) uniform sampler2D tiled;
layout(binding = 3) uniform texture2DArray layers;
layout(binding = 4) uniform sampler nearest;
layout(binding = 5, rgba32f) uniform image2D canvas;
layout(binding = 6, r32ui) uniform uimage2D counts;

void main() {
    vec3 at = reals(0).xyz;
    ivec2 cell = ivec2(ID % 4, ID / 4);
    PUT(uvec2(textureSize(tiled, 0))); PUT(textureQueryLevels(tiled)); PUT(uvec2(imageSize(canvas)));
    PUT(textureLod(tiled, at.xy, 0.0)); PUT(textureLodOffset(tiled, at.xy, 0.0, ivec2(1, -2)));
    PUT(textureProjLod(tiled, vec3(at.xy, 2.0), 0.0));
    PUT(textureLod(sampler2DArray(layers, nearest), at, 0.0));
    PUT(texelFetch(tiled, cell, 0)); PUT(texelFetchOffset(tiled, cell / 2, 0, ivec2(1, 1)));
    PUT(textureGather(tiled, at.xy, 2)); PUT(textureGatherOffset(tiled, at.xy, ivec2(1, 0)));
    PUT(imageAtomicAdd(counts, cell, ID)); PUT(imageAtomicMax(counts, cell, 0));
    PUT(imageLoad(canvas, cell));
    imageStore(canvas, cell, vec4(at, 1.0));
    memoryBarrierImage();
    PUT(imageLoad(canvas, cell));
}
