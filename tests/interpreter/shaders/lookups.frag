#version 460
// What a device may lack. Of a quad, the first fragment writes its results, and the second is demoted.
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require
#extension GL_EXT_demote_to_helper_invocation : require
#extension GL_EXT_nonuniform_qualifier : require
layout(binding = 0) buffer Results { uint writers; float results[]; };
layout(binding = 1) uniform sampler2D levels;
layout(binding = 2) uniform sampler2DShadow depths;
layout(binding = 3) uniform sampler2DMS samples;
layout(binding = 4, r32f) uniform readonly image2D stored;
layout(binding = 5, input_attachment_index = 0) uniform subpassInput earlier;
layout(binding = 6) readonly buffer Open { float number; } open[];
layout(location = 0, component = 0) in float low;
layout(location = 0, component = 1) in float high;
layout(location = 0) out float kept;

int count = 0;
void put(float x) { if (gl_FragCoord.x + gl_FragCoord.y == 1.0) results[count++] = x; }

void main() {
    vec2 at = gl_FragCoord.xy / 2.0;
    if (gl_FragCoord.x > gl_FragCoord.y) demote;
    atomicAdd(writers, 1);
    put(dFdxFine(float(helperInvocationEXT())));
    put(textureQueryLod(levels, 4.0 * at).x); put(textureQueryLod(levels, 4.0 * at).y);
    put(textureClampARB(levels, at, 1.75).x);
    put(texture(depths, vec3(at, 0.5))); put(textureProj(depths, vec4(at, 0.5, 4.0)));
    put(textureSamples(samples)); put(texelFetch(samples, ivec2(1, 0), 1).x);
    put(dFdyFine(subpassLoad(earlier).x));
    put(open[nonuniformEXT(int(high))].number + low);

    vec4 texel;
    float passes;
    put(float(sparseTexelsResidentARB(sparseTextureARB(levels, at, texel)))); put(texel.x);
    sparseTextureLodARB(levels, at, 2.0, texel); put(texel.x);
    sparseTexelFetchARB(levels, ivec2(1), 1, texel); put(texel.x);
    sparseTextureGatherARB(levels, at, texel); put(texel.x);
    sparseImageLoadARB(stored, ivec2(1), texel); put(texel.x);
    sparseTextureARB(depths, vec3(at, 0.1), passes); put(passes);
    sparseTextureLodARB(depths, vec3(at, 0.9), 0.0, passes); put(passes);
    sparseTextureGatherARB(depths, vec2(0.5), 0.5, texel); put(dot(texel, vec4(1, 2, 4, 8)));
    kept = 1.0;
}
