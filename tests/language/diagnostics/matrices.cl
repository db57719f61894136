typedef half A __attribute__((aclspv_coop_mat(memory_scope_work_group, 16, 16, ACLSPV_COOP_MAT_A))); // error@31: scope must be memory_scope_sub_group
typedef half B __attribute__((aclspv_coop_mat(memory_scope_sub_group, 16, 256, ACLSPV_COOP_MAT_B))); // error@31: 1 to 128 rows and columns
typedef half C __attribute__((aclspv_coop_mat(memory_scope_sub_group, 16, 16, -1))); // error@31: must be ACLSPV_COOP_MAT_A
typedef half4 D __attribute__((aclspv_coop_mat(memory_scope_sub_group, 16, 16, 0))); // error@32: cannot have elements of 'half4'
// -----
#define MATRIX(rows, role) __attribute__((aclspv_coop_mat(memory_scope_sub_group, rows, 16, ACLSPV_COOP_MAT_##role)))
typedef half A MATRIX(16, A);
typedef half B MATRIX(16, B);
typedef float Sum MATRIX(16, ACCUMULATOR);
typedef float Low MATRIX(8, ACCUMULATOR);
typedef int Whole MATRIX(16, ACCUMULATOR);
kernel void takes(global Sum *p) {} // error@31: a kernel cannot take a cooperative matrix
kernel void k(global half *p, const global float *fixed, constant half *table, int layout) {
  local Sum shared; // error@13: can only be a private variable
  A a = aclspv_coop_mat_load(p, layout, 16); // error@33: the layout must be the constant
  B b = aclspv_coop_mat_load(table, 0, 16); // error@30: in __global or __local memory
  Sum sum = aclspv_coop_mat_load(p, 0, 16); // error@13: the memory holds 'half' // help: cast the pointer
  aclspv_coop_mat_store(fixed, sum, 0, 16); // error@3: cannot write
  aclspv_coop_mat_store(p, aclspv_coop_mat_load(p, 0, 16), 0, 16); // error@28: nothing gives this matrix a shape
  aclspv_coop_mat_mul_add(b, a, sum); // error@3: an A, a B and an accumulator
  aclspv_coop_mat_mul_add(a, b, (Low)0); // error@3: M by K, K by N and M by N
  aclspv_coop_mat_mul_add(a, b, (Whole)0); // error@3: all integers or all floats
  aclspv_coop_mat_mul_add_sat(a, b, sum); // error@3: three matrices of integers
  Whole whole = sum; // error@17: cannot convert 'float matrix(16x16, accumulator)'
  *p = aclspv_coop_mat_load(p, 0, 16)[0]; // error@8: nothing gives this matrix a shape
  b = (B)a; // error@10: cannot convert
  whole *= 0.5f; // error@9: does not apply
  if (sum == sum) return; // error@11: does not apply
}
// -----
// flags: --disable subgroups
typedef half A __attribute__((aclspv_coop_mat(memory_scope_sub_group, 16, 16, ACLSPV_COOP_MAT_A)));
kernel void k(void) { A a = 0; } // error@29: cooperative matrices need sub-groups
