#version 460
layout(location = 0) in vec2 place;
layout(location = 0) out vec4 colour;
layout(binding = 0) uniform sampler2D picture;

void main() {
    float wave = place.x * place.y;
    vec2 offset = interpolateAtOffset(place, vec2(0.25, 0.0)) - interpolateAtCentroid(place);
    colour = texture(picture, place) + textureProj(picture, vec3(place, 2.0));
    colour.xy += vec2(dFdxFine(wave), dFdyFine(wave)) + fwidthFine(wave) + offset + interpolateAtSample(place, 0);
    colour.zw += dFdx(place) + dFdy(place) + dFdxCoarse(place) + dFdyCoarse(place) + fwidth(place) + fwidthCoarse(place);
    if (int(gl_FragCoord.x) == int(gl_FragCoord.y)) discard;
}
