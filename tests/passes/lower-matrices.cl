// RUN: stage-ssa,bind-arguments,lower-matrices
// Without matrix units, nothing of the dialect is left.
// CHECK-NOT: matrix.
// CHECK: gpu.subgroup_shuffle
// CHECK-NOT: matrix.
#define MATRIX(role) __attribute__((aclspv_coop_mat(memory_scope_sub_group, 8, 8, ACLSPV_COOP_MAT_##role)))
typedef float A MATRIX(A);
typedef float B MATRIX(B);
typedef float Sum MATRIX(ACCUMULATOR);
kernel void k(global float *p) { aclspv_coop_mat_store(p, aclspv_coop_mat_mul_add((A)1, (B)2, (Sum)3), 0, 8); }
