// RUN: stage-ssa,lower-dialects,bind-arguments,lower-pointers,func.func(gvn,licm,unroll-partly)
// A dot product gets rounds of eight, and keeps its loop for the rest.
// CHECK: scf.loop
// CHECK: arith.addi {{.*}}, 8
// CHECK: scf.loop
kernel void k(global float *out, global const float *x, int count) {
    float sum = 0;
    for (int i = 0; i < count; i++) sum += x[i] * x[i];
    *out = sum;
}

// -----
// RUN: stage-ssa,lower-dialects,bind-arguments,lower-pointers,func.func(gvn,licm,unswitch)
// The test of how the hardware converts a half is made once, and each answer has a loop of its own.
// CHECK: math.unpack_half
// CHECK: scf.if
// CHECK: scf.loop
// CHECK: math.unpack_half
// CHECK: scf.loop
// CHECK-NOT: math.unpack_half
kernel void k(global float4 *out, global const half *x, int count) {
    float4 sum = 0;
    for (int i = 0; i < count; i++) sum += vload_half4(i, x);
    *out = sum;
}
