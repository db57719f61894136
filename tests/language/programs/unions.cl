// A union holds the member that its initialiser names last, and nothing of the others.
// flags: -O2
// flags: -O0
typedef union { int i; struct { short lo, hi; } s; uchar bytes[4]; char c; } Word;
typedef struct { int before; union { long whole; Word words[2]; }; int after; } Box;
typedef union { Word inner; int other; } Nest;

#define CASES(space)                                                                       \
    space Word switched = {.i = -1, .s.hi = 2}, narrowed = {.i = -1, .c = 1};              \
    space Word kept = {.s.lo = 1, .s.hi = 2}, back = {.s.lo = 1, .i = -1, .s.hi = 2};      \
    space Word elements = {.s = {-1, -1}, .bytes[1] = 3, 4};                               \
    space Box box = {7, -1, 8, .words[1].s.lo = 5, .words[0].i = -1, .words[0].s.hi = 6};  \
    space Nest nest = {.other = -1, .inner.i = -1, .inner.s.lo = 1, .inner.s.hi = 2};      \
    space Word ranged[3] = {[0 ... 2] = {.s.lo = 9}, [1].s.hi = 1, [2].bytes[3] = 1};      \
    space Word unbraced[2] = {-1, -1, [0].s.hi = 1, {.bytes = "a", .c = 0}};               \
    CHECK(BITS(switched) == 0x20000 && BITS(narrowed) == 1 && BITS(kept) == 0x20001);      \
    CHECK(BITS(back) == 0x20000 && BITS(elements) == 0x40300 && BITS(nest.inner) == 0x20001); \
    CHECK(box.before == 7 && BITS(box.words[0]) == 0x60000 && BITS(box.words[1]) == 5 && box.after == 8); \
    CHECK(BITS(ranged[0]) == 9 && BITS(ranged[1]) == 0x10009 && BITS(ranged[2]) == 0x1000000); \
    CHECK(BITS(unbraced[0]) == 0x10000 && BITS(unbraced[1]) == 0)
#define BITS(word) (&(word).i)[zero]

int test(int zero) {
    { CASES(private); }
    { CASES(constant); }
    CHECK(((Word){.i = zero - 1, .s.lo = zero + 3}).i == 3);
    return 0;
}
