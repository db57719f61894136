// The extensions of gcc and clang that real code uses.
// flags: -O2
// flags: -O0
#define LARGER(a, b) ({ __auto_type first = (a); typeof(b) second = (b); first > second ? first : second; })
typedef float quad __attribute__((ext_vector_type(4)));
typedef int pair __attribute__((vector_size(8)));
typedef struct { int x, y; } Point;
enum __attribute__((packed)) Tiny { LAST = 200 };
;

__attribute__((overloadable)) int kind(int value) { return 1; }
__attribute__((overloadable)) int kind(float value) { return 2; }
__attribute__((overloadable)) int kind(quad value) { return 3; }
__attribute__((overloadable)) int kind(const int *value) { return 4; }
__attribute__((overloadable)) int length(Point point) { return point.x + point.y; }
int side(void) restrict(amp) { return 1; }
int side(void) restrict(cpu) { return 2; }

int early(int n) { return 1 + ({ if (n) return 7; 2; }); }
int counted(int n) { return n + ({ int i = 0; again: if (++i < 3) goto again; if (n) goto out; i; }); out: return -1; }
int skipped(int n) { return ({ goto in; while (n < 3) { n += 10; in: if (n) { on: n++; } else goto on; } n; }); }

int test(int zero) {
    CHECK(skipped(zero) == 12);
    int calls = zero;
    CHECK(LARGER(++calls, 0) == 1 && calls == 1 && (calls++ ?: 9) == 1 && (zero ?: 9) == 9 && calls == 2);
    CHECK(early(zero) == 3 && early(zero + 1) == 7 && counted(zero) == 3 && counted(zero + 1) == -1);
    CHECK(({ Point point = {x: 1, y: zero}; point; }).x == 1 && __extension__ sizeof(enum Tiny) == 1);

    quad q = (float4)(zero, 3, 4, 0);
    CHECK(kind((char)1) == 1 && kind(1.0f) == 2 && kind(q) == 3 && kind(&calls) == 4 && side() == 1);
    CHECK(length((Point){1, 2}) == 3 && fabs(length(q) - 5) < 0.001f);
    CHECK(__builtin_shufflevector(q, q + 1, 2, 5).y == 4 && __builtin_convertvector(q.yz, pair).y == 4);
    CHECK(__builtin_astype(q.y, int) == 0x40400000 && __builtin_expect(zero, 1) == 0 && __builtin_popcount(zero + 7) == 3);
    CHECK(__builtin_constant_p(1 + 2) && !__builtin_constant_p(zero) && __builtin_types_compatible_p(quad, float4));
    calls = zero;
    CHECK(__builtin_expect(zero + 5, calls++) == 5 && calls == 1);
    CHECK(__builtin_choose_expr(1, 2, q) == 2 && sizeof __func__ == 5);
#if !__has_attribute(overloadable) || !__has_builtin(__builtin_offsetof) || __has_builtin(__builtin_nothing)
    CHECK(0);
#endif
    return 0;
}
