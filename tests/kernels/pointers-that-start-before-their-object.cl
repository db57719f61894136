// LAPACK's 1-based pointers, far before their objects: in variables, arrays, structs and integers, and through calls.
/*!
[config]
name: pointers that start before their object
kernel_name: k
dimensions: 1
global_size: 4 0 0
local_size: 4 0 0
[test]
name: 8 KB before
arg_out: 0 buffer int[28] \
    8 16 24 32  101 12 103 14  23 12 21 10  5 18 7 20  3 2 3 2  15 15 15 15  -2001 -2001 -2001 -2001
arg_in: 1 buffer int[4] 1 2 3 4
arg_in: 2 buffer int[4] 11 12 13 14
arg_in: 3 int 2000
[test]
name: 2 MB before
arg_out: 0 buffer int[28] \
    8 16 24 32  101 12 103 14  23 12 21 10  5 18 7 20  3 2 3 2  15 15 15 15  -500001 -500001 -500001 -500001
arg_in: 1 buffer int[4] 1 2 3 4
arg_in: 2 buffer int[4] 11 12 13 14
arg_in: 3 int 500000
!*/
constant int table[4] = {101, 102, 103, 104};
constant int other[4] = {11, 12, 13, 14};

typedef struct { local int *first, *second; } Tiles;

__attribute__((noinline)) local int *pick(const Tiles *tiles, int which) { return which ? tiles->second : tiles->first; }

kernel void k(global int *out, global int *a, global int *b, int lda) {
  local int left[4], right[4];
  int g = get_global_id(0), before = 1 + lda, at = g + before, odd = g & 1;
  left[g] = 20 + g;
  right[g] = 10 + g;
  barrier(CLK_LOCAL_MEM_FENCE);

  global int *buffers[2] = {a - before, b - before};
  global uchar *bytes = (global uchar *)buffers[odd];
  out[12 + g] = bytes[4 * at] + 4 + 2 * odd;

  global int *src = a - before, *dst = out - before;
  for (int pass = 0; pass < 3; pass++) {
    dst[at] = src[at] * 2;
    global int *swap = src; src = dst; dst = swap;
  }

  constant int *tables[2] = {table - before, other - before};
  out[4 + g] = tables[odd][at];

  Tiles tiles = {left - before, right - before};
  out[8 + g] = pick(&tiles, odd)[3 - g + before];

  int mine[2] = {3, 0}, yours[2] = {2, 0};
  int *own[2] = {mine - before, yours - before};
  out[16 + g] = own[odd][before];

  global int *start = odd ? b : a, *stray = buffers[odd];
  out[20 + g] = (stray < start) + 2 * (stray != 0) + 4 * (stray + before == start) + 8 * ((size_t)stray < (size_t)start);
  out[24 + g] = (int)((ptrdiff_t)((size_t)stray - (size_t)start) / 4);
}
