#version 460
// Each fragment that passes the depth test appends its digit to its pixel's number.
#extension GL_ARB_fragment_shader_interlock : require
layout(early_fragment_tests, pixel_interlock_ordered) in;
layout(binding = 0) coherent buffer Numbers { int numbers[]; };

void main() {
    beginInvocationInterlockARB();
    numbers[int(gl_FragCoord.x)] = 10 * numbers[int(gl_FragCoord.x)] + gl_PrimitiveID + 1;
    endInvocationInterlockARB();
}
