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

// -----
// RUN: stage-ssa,bind-arguments,lower-matrices
// FLAGS: --enable cooperative-matrix
// An array that holds only matrices leaves memory, even with indices that are no constants.
// CHECK-NOT: mem.alloca
// CHECK: %[[all]] = matrix.variable{{.*}}count=3
// CHECK-NOT: mem.alloca
// CHECK: %[[one]] = matrix.cell %[[all]],
// CHECK: matrix.insert
// CHECK-NOT: mem.alloca
typedef float Sum __attribute__((aclspv_coop_mat(memory_scope_sub_group, 8, 8, ACLSPV_COOP_MAT_ACCUMULATOR)));
kernel void k(global float *p, int which, int element) {
  Sum all[3];
  all[which] = 1;
  all[1][element] = 2;
  aclspv_coop_mat_store(p, all[1], 0, 8);
}

// -----
// RUN: stage-ssa,bind-arguments,lower-matrices
// FLAGS: --enable cooperative-matrix
// A matrix whose bytes are seen as another type stays in memory, and is copied there from a cell.
// CHECK: mem.alloca
// CHECK: matrix.length
// CHECK: matrix.extract
// CHECK: mem.store
typedef float Sum __attribute__((aclspv_coop_mat(memory_scope_sub_group, 8, 8, ACLSPV_COOP_MAT_ACCUMULATOR)));
kernel void k(global int *p) {
  Sum sum = 1;
  *p = *(int *)&sum;
}
