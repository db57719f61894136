#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_vote : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_quad : require
#include "prelude.glsl"

// A work-group of eight is one sub-group, on any device whose sub-groups are that large.
void main() {
    uint a = word(0), lane = gl_SubgroupInvocationID;
    int i = int(a);
    float x = real(1);
    bool p = a % 3 != 0;
    PUT(gl_SubgroupID); PUT(gl_NumSubgroups); PUT(gl_SubgroupSize >= 8);
    PUT(gl_SubgroupEqMask.x); PUT(gl_SubgroupLtMask.x); PUT(gl_SubgroupLeMask.x);
    PUT(gl_SubgroupGtMask.x & 255); PUT(gl_SubgroupGeMask.x & 255);
    PUT(subgroupAll(p)); PUT(subgroupAny(p)); PUT(subgroupAllEqual(a)); PUT(subgroupAllEqual(vec2(gl_WorkGroupID.xy)));
    PUT(subgroupBroadcast(a, 5)); PUT(subgroupShuffle(vec2(x, 1.0), a % 8)); PUT(subgroupShuffleXor(a, 3));
    uint up = subgroupShuffleUp(a, 2), down = subgroupShuffleDown(a, 2);
    PUT(lane >= 2 ? up : down);
    PUT(subgroupQuadBroadcast(a, 2)); PUT(subgroupQuadSwapVertical(a)); PUT(subgroupQuadSwapDiagonal(a));

    uvec4 votes = subgroupBallot(p);
    PUT(votes.xy); PUT(subgroupInverseBallot(votes)); PUT(subgroupBallotBitExtract(votes, a % 8));
    PUT(subgroupBallotBitCount(votes)); PUT(subgroupBallotInclusiveBitCount(votes)); PUT(subgroupBallotExclusiveBitCount(votes));
    PUT(subgroupBallotFindLSB(votes)); PUT(subgroupBallotFindMSB(votes));
    subgroupBarrier();
    if (p) {
        PUT(subgroupElect()); PUT(subgroupBroadcastFirst(a));
        PUT(subgroupAdd(a)); PUT(subgroupInclusiveAdd(x)); PUT(subgroupExclusiveMul(a)); PUT(subgroupMul(x));
        PUT(subgroupExclusiveMin(i)); PUT(subgroupMin(a)); PUT(subgroupMin(x));
        PUT(subgroupExclusiveMax(i)); PUT(subgroupMax(a)); PUT(subgroupMax(x));
        PUT(subgroupExclusiveAnd(a)); PUT(subgroupOr(a)); PUT(subgroupXor(a));
        PUT(subgroupAnd(i < 0)); PUT(subgroupOr(i < 0)); PUT(subgroupXor(i < 0));
    }
    PUT(subgroupAdd(1));
}
