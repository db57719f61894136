#version 460
// Instructions of extensions. Each of eight invocations has a row of results.
#extension GL_ARB_shader_ballot : require
#extension GL_ARB_shader_group_vote : require
#extension GL_ARB_gpu_shader_int64 : require
#extension GL_AMD_shader_trinary_minmax : require
#extension GL_EXT_spirv_intrinsics : require
#extension GL_KHR_shader_subgroup_basic : require
layout(local_size_x = 8) in;
layout(binding = 0) buffer Results { int rows[8][8]; };

spirv_instruction(extensions = ["SPV_KHR_quad_control"], capabilities = [5087], id = 5110) bool quadAll(bool vote);
spirv_instruction(extensions = ["SPV_KHR_quad_control"], capabilities = [5087], id = 5111) bool quadAny(bool vote);

void main() {
    int id = int(gl_SubgroupInvocationID);
    int votes = int(allInvocationsARB(id < 7)) + 2 * int(anyInvocationARB(id == 5)) + 4 * int(allInvocationsEqualARB(id < 9));
    rows[id] = int[](votes, int(ballotARB(id % 3 == 0)), readFirstInvocationARB(id + 40), readInvocationARB(-id, 6),
        int(quadAll(id != 2)) + 2 * int(quadAny(id == 2)), mid3(id, -3, 4), int(min3(uint(id), uint(-1), 5u)),
        int(max3(float(id), -1.0, 3.5) * 2.0));
}
