#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_EXT_shader_atomic_float : require
#include "prelude.glsl"

shared uint ring[8], cells[8];
shared int least, most;
shared float total;

void main() {
    uint here = gl_LocalInvocationIndex;
    PUT(gl_WorkGroupID.x); PUT(gl_NumWorkGroups.x); PUT(gl_LocalInvocationID.x); PUT(gl_WorkGroupSize.x);
    ring[here] = word(0);
    cells[here] = here % 2 == 0 ? 0u : ~0u;
    if (here == 0) { least = 0; most = 0; total = 0.0; }
    memoryBarrierShared();
    barrier();
    PUT(ring[(here + 1) % 8]);
    atomicAdd(cells[0], word(1)); atomicAnd(cells[1], word(1)); atomicOr(cells[2], word(1)); atomicXor(cells[3], word(1));
    atomicMax(cells[4], word(1)); atomicMin(cells[5], word(1));
    atomicMin(least, int(word(1))); atomicMax(most, int(word(1))); atomicAdd(total, float(here));
    barrier();
    PUT(cells[here]); PUT(least); PUT(most); PUT(total);
    PUT(atomicExchange(ring[here], here));
    PUT(atomicCompSwap(ring[here], 3, 30));
    PUT(atomicLoad(ring[here], gl_ScopeWorkgroup, 0, 0));
    atomicStore(ring[here], 5u, gl_ScopeWorkgroup, 0, 0);
    PUT(ring[here]);
}
