#version 450
layout(local_size_x = 64) in;
layout(constant_id = 3) const uint RADIUS = 1;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Target { float target[]; };

void main() {
    uint at = gl_GlobalInvocationID.x;
    target[at] = (source[at] + source[max(at, RADIUS) - RADIUS]) / 2;
}
