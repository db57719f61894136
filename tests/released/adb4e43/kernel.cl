// The source of the module, the record and the IR text beside it. It is a test file too.
/*!
[config]
name: weighted sums
kernel_name: weigh
dimensions: 1
global_size: 4 0 0
local_size: 2 0 0
[test]
name: negative values
arg_out: 0 buffer int[4] 13 -12 -46 14
arg_in: 1 buffer int[8] 3 -7 1 9 -20 5 4 -1
arg_in: 2 buffer int[2] 2 -3
arg_in: 3 buffer int[2] NULL
arg_in: 4 int 2
!*/
typedef struct Pair { int first, second; } Pair;
enum Side { LEFT, RIGHT };
constant int bias[2] = {-1, 1};

static int mix_pair(Pair pair, constant int *weights) {
    int parts[2] = {pair.first, pair.second}, sum = 0;
    for (int side = LEFT; side <= RIGHT; side++)
        sum += parts[side] * weights[side];
    return sum;
}

kernel void weigh(global int *out, global const Pair *in, constant int *weights, local int *scratch, int divisor) {
    size_t own = get_local_id(0);
    scratch[own] = mix_pair(in[get_global_id(0)], weights);
    barrier(CLK_LOCAL_MEM_FENCE);
    float halved = scratch[own] * 0.5f + 0.25f;
    out[get_global_id(0)] = scratch[own] / divisor + (halved < -20 ? bias[LEFT] * 19 : 0) + (scratch[1 - own] < -50 ? 9 : 0);
}
