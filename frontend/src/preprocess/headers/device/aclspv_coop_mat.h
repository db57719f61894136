// Cooperative matrices as the draft of cl_khr_cooperative_matrix spells them. The draft may change, and this header
// would then follow it. The names with the prefix aclspv_ stay.
#pragma once

#define coop_mat(scope, rows, columns, role) aclspv_coop_mat(scope, rows, columns, role)

#define CLK_COOPERATIVE_MATRIX_SCOPE_SUBGROUP memory_scope_sub_group
#define CLK_COOPERATIVE_MATRIX_A ACLSPV_COOP_MAT_A
#define CLK_COOPERATIVE_MATRIX_B ACLSPV_COOP_MAT_B
#define CLK_COOPERATIVE_MATRIX_ACCUMULATOR ACLSPV_COOP_MAT_ACCUMULATOR
#define CLK_COOPERATIVE_MATRIX_LAYOUT_ROW_MAJOR ACLSPV_COOP_MAT_ROW_MAJOR
#define CLK_COOPERATIVE_MATRIX_LAYOUT_COLUMN_MAJOR ACLSPV_COOP_MAT_COLUMN_MAJOR

#define coop_mat_init(scalar) (scalar)
#define coop_mat_load aclspv_coop_mat_load
#define coop_mat_store aclspv_coop_mat_store
#define coop_mat_mulAdd aclspv_coop_mat_mul_add
#define coop_mat_length aclspv_coop_mat_length
