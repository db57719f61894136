/*!
[config]
name: seed
kernel_name: k
dimensions: 2
global_size: 2 1 0
build_options: -DN=2
[test]
name: one
arg_in: 0 buffer int[4] repeat 1 -2
arg_out: 0 buffer int[4] 1 2 3 0x4 tolerance 1
arg_in: 1 float4 1.0 nan -inf 0x1p3
arg_in: 2 buffer uchar[8] NULL
!*/
typedef struct Node { char tag; union { float2 xy; ulong bits; } u; short rest[3]; } Node;
enum { ONE = 1, TWO = ONE << 1 };
constant Node table[2] = { { 'a', { (float2)(1.0f, 2) }, { [1] = 7 } }, { .tag = sizeof(Node) } };

static int pick(const Node *n, uint at) { return at < 3 ? n->rest[at] : (int)n->u.xy.y; }

kernel void k(global int *out, float4 v, local uchar *bytes) {
    size_t id = get_global_id(0);
    Node copy = table[id & 1], *p = &copy;
    for (int i = 0; i < out[3]; ++i) {
        switch (i % 4) {
        case ONE: v.wx += v.lo * 2.0f;
        case TWO: continue;
        default: if (v.x > 9 && !out[i]) goto done;
        }
        do bytes[i] ^= (uchar)~i; while (p->tag--);
    }
done:
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(out + 2, pick(p, id) + max(bytes[1], (uchar)3));
    out[id] = as_int(v.s3), *(global short *)&out[1] >>= convert_int4(v).z;
}
