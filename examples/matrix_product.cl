// C = A * B for matrices of half, stored by rows and summed in float, on the device's matrix units.
//
// A work-group computes one tile of C, and each of its sub-groups one part of that tile, which it keeps as
// cooperative matrices of 16 by 16. The group walks along A's rows and B's columns a slab at a time. While it
// multiplies one slab in local memory, the next is on its way there.
//
// M and N must be multiples of the tile's size, and K of SLAB. Launch (N / TILE_N * GROUP_SIZE, M / TILE_M) work-items.

#ifndef SUB_GROUP_SIZE
#define SUB_GROUP_SIZE 32
#endif
#ifndef TILE_M
#define TILE_M 128
#define TILE_N 128
#endif
#ifndef PART_M
#define PART_M 64
#define PART_N 64
#endif
#ifndef SLAB
#define SLAB 16
#endif
#ifndef SIDE
#define SIDE 16
#endif

#define GROUP_SIZE (TILE_M / PART_M * (TILE_N / PART_N) * SUB_GROUP_SIZE)

typedef half Left __attribute__((aclspv_coop_mat(memory_scope_sub_group, SIDE, SIDE, ACLSPV_COOP_MAT_A)));
typedef half Right __attribute__((aclspv_coop_mat(memory_scope_sub_group, SIDE, SIDE, ACLSPV_COOP_MAT_B)));
typedef float Sum __attribute__((aclspv_coop_mat(memory_scope_sub_group, SIDE, SIDE, ACLSPV_COOP_MAT_ACCUMULATOR)));
typedef half Result __attribute__((aclspv_coop_mat(memory_scope_sub_group, SIDE, SIDE, ACLSPV_COOP_MAT_ACCUMULATOR)));

// Memory moves in chunks of 16 bytes. A row in local memory has a spare one, so that rows start in different banks.
typedef uint4 Chunk;
#define CHUNK 8
#define A_WIDTH (SLAB / CHUNK)
#define B_WIDTH (TILE_N / CHUNK)

typedef struct {
    Chunk a[TILE_M][A_WIDTH + 1];
    Chunk b[SLAB][B_WIDTH + 1];
} Slab;

// One work-item's share of a slab.
#define A_CHUNKS (TILE_M * A_WIDTH / GROUP_SIZE)
#define B_CHUNKS (SLAB * B_WIDTH / GROUP_SIZE)

typedef struct {
    Chunk a[A_CHUNKS];
    Chunk b[B_CHUNKS];
} Share;

static Share fetch(const global Chunk *a, uint a_stride, const global Chunk *b, uint b_stride) {
    Share share;
    uint own = get_local_id(0);
    for (uint i = 0; i < A_CHUNKS; i++)
        share.a[i] = a[(own / A_WIDTH + i * (GROUP_SIZE / A_WIDTH)) * a_stride + own % A_WIDTH];
    for (uint i = 0; i < B_CHUNKS; i++)
        share.b[i] = b[(own / B_WIDTH + i * (GROUP_SIZE / B_WIDTH)) * b_stride + own % B_WIDTH];
    return share;
}

static void put(local Slab *slab, const Share *share) {
    uint own = get_local_id(0);
    for (uint i = 0; i < A_CHUNKS; i++) slab->a[own / A_WIDTH + i * (GROUP_SIZE / A_WIDTH)][own % A_WIDTH] = share->a[i];
    for (uint i = 0; i < B_CHUNKS; i++) slab->b[own / B_WIDTH + i * (GROUP_SIZE / B_WIDTH)][own % B_WIDTH] = share->b[i];
}

__attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1), intel_reqd_sub_group_size(SUB_GROUP_SIZE)))
kernel void product(global half *restrict c, const global Chunk *restrict a, const global Chunk *restrict b, uint n, uint k) {
    local Slab slabs[2];
    uint tile_row = get_group_id(1) * TILE_M, tile_column = get_group_id(0) * TILE_N;
    uint row = get_sub_group_id() / (TILE_N / PART_N) * PART_M, column = get_sub_group_id() % (TILE_N / PART_N) * PART_N;
    uint a_stride = k / CHUNK, b_stride = n / CHUNK, slab_count = k / SLAB;
    a += tile_row * a_stride;
    b += tile_column / CHUNK;

    Sum sums[PART_M / SIDE][PART_N / SIDE];
    for (uint i = 0; i < PART_M / SIDE; i++)
        for (uint j = 0; j < PART_N / SIDE; j++) sums[i][j] = 0;

    Share share = fetch(a, a_stride, b, b_stride);
    for (uint s = 0; s < slab_count; s++) {
        // The other slab may still be in use, so one barrier a slab is enough.
        local Slab *slab = &slabs[s % 2];
        put(slab, &share);
        barrier(CLK_LOCAL_MEM_FENCE);
        uint next = min(s + 1, slab_count - 1);
        share = fetch(a + next * A_WIDTH, a_stride, b + next * SLAB * b_stride, b_stride);

        #pragma unroll
        for (uint step = 0; step < SLAB; step += SIDE) {
            Right rights[PART_N / SIDE];
            for (uint j = 0; j < PART_N / SIDE; j++) {
                local half *start = (local half *)slab->b[step] + column + j * SIDE;
                rights[j] = aclspv_coop_mat_load(start, ACLSPV_COOP_MAT_ROW_MAJOR, (B_WIDTH + 1) * CHUNK);
            }
            for (uint i = 0; i < PART_M / SIDE; i++) {
                local half *start = (local half *)slab->a[row + i * SIDE] + step;
                Left left = aclspv_coop_mat_load(start, ACLSPV_COOP_MAT_ROW_MAJOR, (A_WIDTH + 1) * CHUNK);
                for (uint j = 0; j < PART_N / SIDE; j++) sums[i][j] = aclspv_coop_mat_mul_add(left, rights[j], sums[i][j]);
            }
        }
    }

    c += (tile_row + row) * n + tile_column + column;
    for (uint i = 0; i < PART_M / SIDE; i++)
        for (uint j = 0; j < PART_N / SIDE; j++)
            aclspv_coop_mat_store(c + i * SIDE * n + j * SIDE, (Result)sums[i][j], ACLSPV_COOP_MAT_ROW_MAJOR, n);
}
