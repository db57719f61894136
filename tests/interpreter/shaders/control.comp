#version 460
#extension GL_GOOGLE_include_directive : require
#include "prelude.glsl"

layout(constant_id = 3) const uint ROUNDS = 2;
layout(constant_id = 4) const bool IS_ODD = true;
layout(constant_id = 5) const bool IS_LOUD = false;
layout(constant_id = 6) const float GAIN = 1.5;
const uint TWICE = ROUNDS * 2 + 1;
const uvec2 BOTH = uvec2(ROUNDS, TWICE);
const uint PRIMES[5] = uint[](2, 3, 5, 7, 11);

uint first_factor(uint n, out bool is_found) {
    is_found = true;
    for (int i = 0; i < 5; i++)
        if (n % PRIMES[i] == 0) return PRIMES[i];
    is_found = false;
    return n;
}

void main() {
    uint list[TWICE], a = word(0), b = word(1);
    for (uint i = 0; i < TWICE; i++) list[i] = word(i);
    PUT(list[ID % TWICE]); PUT(BOTH); PUT(IS_ODD); PUT(IS_LOUD); PUT(GAIN);

    bool is_found;
    PUT(first_factor(a, is_found)); PUT(is_found);
    for (uint round = 0; round < ID; round++) {
        switch (word(round) % 5) {
        case 0: a += 1;
        case 1: a *= 3; break;
        case 2: continue;
        default: do { b = b / 2 + a % 7; } while (b > 1000 && first_factor(b, is_found) != 11);
        }
        uint swap = a; a = b; b = swap;
        if (a % 9 == 0) break;
    }
    PUT(uvec2(a, b));
}
