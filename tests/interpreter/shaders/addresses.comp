#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#include "prelude.glsl"

layout(buffer_reference) buffer Node;
layout(buffer_reference) buffer Node { Node next; uint value; };

void main() {
    Node node = Node(uint64_t(word(0)) << 20);
    PUT(unpack32(uint64_t(node + 3))); PUT(uvec2(Node(uvec2(word(1), word(2)))));
}
