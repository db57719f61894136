#version 460
#extension GL_GOOGLE_include_directive : require
#include "prelude.glsl"

struct Pose { vec3 place; mat2x3 basis; float weights[3]; };
layout(binding = 1, std430) buffer Layouts {
    layout(offset = 65536, row_major) mat3x2 by_rows[16];
    layout(column_major) mat3 by_columns[16];
    Pose poses[16];
};

void main() {
    mat4 m = mat4(reals(0), reals(4), reals(8), reals(12)) + mat4(9.0);
    mat3x2 wide = mat3x2(m);
    mat2x3 tall = mat2x3(m * 0.5);
    vec4 v = reals(5);
    PUT(m * v); PUT(v * m); PUT(wide * v.xyz); PUT(v.xy * wide);
    PUT((wide * tall)[1]); PUT((tall * wide)[2]); PUT(transpose(wide)[1]); PUT(outerProduct(v.xyz, v.zw)[1]);
    PUT(determinant(m)); PUT(determinant(mat3(m))); PUT(determinant(mat2(m)));
    for (int column = 0; column < 4; column++) PUT(inverse(m)[column]);
    PUT(inverse(mat3(m))[1]); PUT(inverse(mat2(m))[0]);

    by_rows[ID] = wide;
    by_columns[ID] = mat3(m);
    by_rows[ID][ID % 3].y = 7.0;
    PUT(by_rows[ID][1]); PUT(by_columns[ID][ID % 3]);
    for (uint at = 0; at < 4; at++) PUT(uintBitsToFloat(results[8192 + ID * 4 + at].x));

    Pose pose = Pose(v.xyz, tall, float[](1.0, v.w, 3.0));
    pose.weights[ID % 3] += 1.0;
    poses[ID] = pose;
    Pose again = poses[ID];
    PUT(again.basis * v.xy + again.place); PUT(again.weights[1]);
}
