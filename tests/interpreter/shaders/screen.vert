#version 460
layout(location = 0) in vec2 corner;
layout(location = 0) out vec2 place;
layout(push_constant) uniform Camera { mat2 turn; };

void main() {
    gl_Position = vec4(corner, 0.0, 1.0);
    place = turn * corner + float(gl_VertexIndex / 3);
}
