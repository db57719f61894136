#version 460
#extension GL_GOOGLE_include_directive : require
#include "prelude.glsl"

layout(binding = 2) uniform sampler2D levels;
layout(binding = 3) uniform samplerCubeArray cubes;
layout(binding = 4) uniform texture2D depths;
layout(binding = 5) uniform samplerShadow greater;
layout(binding = 6) uniform sampler2D maps[4];
layout(binding = 7) readonly buffer Layer { uint words[]; } layers[2];

float shadow(texture2D image, samplerShadow how, vec3 at) { return textureLod(sampler2DShadow(image, how), at, 0.0); }
vec4 second(sampler2D all[4]) { return texelFetch(all[1], ivec2(0), 0); }

void main() {
    vec4 at = reals(0);
    PUT(uvec2(textureSize(levels, 3))); PUT(textureQueryLevels(levels)); PUT(uvec2(textureSize(cubes, 1).yz));
    PUT(texelFetch(levels, ivec2(ID % 2, 0), 2));
    PUT(textureLod(levels, at.xy, float(ID % 8) / 2.0));
    PUT(textureGrad(levels, at.xy, vec2(exp2(float(ID % 3)) / 8.0, 0.0), vec2(0.0)));
    PUT(textureLodOffset(levels, at.xy, 1.0, ivec2(1, -1)));
    const ivec2 offsets[4] = ivec2[](ivec2(0, 1), ivec2(-2, 0), ivec2(3, 1), ivec2(1, -1));
    PUT(textureGatherOffsets(levels, at.xy, offsets, 1));
    PUT(textureLod(cubes, at, 0.0)); PUT(textureLod(cubes, at.wzyx, 1.0));
    PUT(shadow(depths, greater, vec3(at.xy, unit(5))));
    PUT(textureProjLod(sampler2DShadow(depths, greater), vec4(at.xy, unit(5), 2.0), 0.0));
    PUT(textureGather(sampler2DShadow(depths, greater), at.xy, unit(6)));
    PUT(texelFetch(maps[2], ivec2(0), 0)); PUT(second(maps));
    PUT(layers[1].words[ID % 3]); PUT(layers[0].words.length()); PUT(layers[1].words.length());
}
