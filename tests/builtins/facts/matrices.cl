// One work-group, whose first sub-group does all. The shapes are ones that NVIDIA's matrix units have.
// With -DM=8 they are those of lavapipe's.
#include <aclspv_coop_mat.h>

#ifndef M
#define M 16
#endif
#define K M
#define BYTE_K (M == 16 ? 32 : M)

#define MATRIX(rows, columns, role) __attribute__((coop_mat(memory_scope_sub_group, rows, columns, CLK_COOPERATIVE_MATRIX_##role)))
#define ROWS CLK_COOPERATIVE_MATRIX_LAYOUT_ROW_MAJOR
#define COLUMNS CLK_COOPERATIVE_MATRIX_LAYOUT_COLUMN_MAJOR
#define EACH(count) for (int i = get_sub_group_local_id(); i < (count); i += get_max_sub_group_size())
#define BEGIN if (get_sub_group_id() > 0) return
#define SHARE sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
#define ALIGNED __attribute__((aligned(16)))

typedef half HalfA MATRIX(M, K, A);
typedef half HalfB MATRIX(K, 8, B);
typedef half HalfSum MATRIX(M, 8, ACCUMULATOR);
typedef float Sum MATRIX(M, 8, ACCUMULATOR);

static int left(int row, int k) { return (row * 5 + k * 3) % 11 - 5; }
static int right(int k, int column) { return (k * 7 + column) % 9 - 4; }

FACTS(halves) {
    local half a[16][24] ALIGNED, b[8][16] ALIGNED, narrow[8][16] ALIGNED;
    BEGIN;
    EACH(256) a[i / 16][i % 16] = left(i / 16, i % 16);
    EACH(128) b[i % 8][i / 8] = right(i / 8, i % 8);
    SHARE;
    HalfA x = coop_mat_load(a[0], ROWS, 24);
    HalfB y = coop_mat_load((local half8 *)b, COLUMNS, 2);
    Sum sum = coop_mat_init(0.5f);
    global float *out = (global float *)zeros;
    coop_mat_store(out, coop_mat_mulAdd(x, y, sum), ROWS, 8);
    coop_mat_store(narrow[0], coop_mat_mulAdd(x, y, (HalfSum)-1), COLUMNS, 16);
    SHARE;
    EACH(M * 8) {
        int wanted = 0;
        for (int k = 0; k < K; k++) wanted += left(i / 8, k) * right(k, i % 8);
        CHECK(out[i] == wanted + 0.5f && narrow[i % 8][i / 8] == wanted - 1);
    }
}

typedef char ByteA MATRIX(M, BYTE_K, A);
typedef char ByteB MATRIX(BYTE_K, 8, B);
typedef int WordSum MATRIX(M, 8, ACCUMULATOR);
typedef uchar UnsignedA MATRIX(M, BYTE_K, A);
typedef uchar UnsignedB MATRIX(BYTE_K, 8, B);
typedef uint UnsignedSum MATRIX(M, 8, ACCUMULATOR);

FACTS(bytes) {
    local char a[16][32] ALIGNED, b[8][32] ALIGNED;
    BEGIN;
    EACH(512) a[i / 32][i % 32] = 25 * left(i / 32, i % 32);
    EACH(256) b[i % 8][i / 8] = 30 * right(i / 8, i % 8);
    SHARE;
    ByteA x = coop_mat_load(a[0], ROWS, 32);
    ByteB y = coop_mat_load(b[0], COLUMNS, 32);
    coop_mat_store(zeros, coop_mat_mulAdd(x, y, (WordSum)7), ROWS, 8);
    coop_mat_store((global uint *)zeros + 128, coop_mat_mulAdd((UnsignedA)x, (UnsignedB)y, (UnsignedSum)0), ROWS, 8);
#ifdef SATURATES
    coop_mat_store(zeros + 256, aclspv_coop_mat_mul_add_sat(x, y, (WordSum)(INT_MIN + 9)), ROWS, 8);
#endif
    SHARE;
    EACH(M * 8) {
        int wanted = 0, without_signs = 0;
        for (int k = 0; k < BYTE_K; k++) {
            wanted += a[i / 8][k] * b[i % 8][k];
            without_signs += (uchar)a[i / 8][k] * (uchar)b[i % 8][k];
        }
        CHECK(zeros[i] == wanted + 7 && zeros[128 + i] == without_signs);
#ifdef SATURATES
        CHECK(zeros[256 + i] == add_sat(wanted, INT_MIN + 9));
#endif
    }
}

__attribute__((noinline)) static Sum squared(Sum x) { return x * x; }
__attribute__((noinline)) static void halve(Sum *x) { *x /= 2; }

FACTS(elements) {
    global float *out = (global float *)zeros;
    BEGIN;
    EACH(128) out[i] = i - 60;
    SHARE;
    Sum all[3] = {coop_mat_load(out, ROWS, 8), 1};
    struct { int count; Sum sum; } mixed = {2, all[0]};
    Sum pair[2];
    for (int i = 0; i < 2 + zeros[512]; i++) pair[i] = i ? -all[0] : 3 * all[0] - all[1] + all[2];
    for (uint i = 0; i < coop_mat_length(Sum); i++) pair[1][i] = fmax(pair[1][i], 0.0f);
    pair[zeros[512]] += pair[1];
    halve(&mixed.sum);
    coop_mat_store(out + 128, pair[0], ROWS, 8);
    coop_mat_store(out + 256, squared(mixed.sum), ROWS, 8);
    coop_mat_store(zeros + 384, (WordSum)mixed.sum / mixed.count, ROWS, 8);
    SHARE;
    EACH(M * 8) {
        int x = i - 60;
        CHECK(out[128 + i] == 3 * x - 1 + max(-x, 0) && out[256 + i] == x * x * 0.25f && zeros[384 + i] == x / 4);
    }
    CHECK(coop_mat_length(pair[0]) * get_max_sub_group_size() >= M * 8);
}
