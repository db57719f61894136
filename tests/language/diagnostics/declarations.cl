flaot4 a(void); // error@1: there is no type 'flaot4' // help: did you mean 'float4'?
struct P { int x; };
void b(P *p); // error@8: there is no type 'P' // help: 'P' is a tag
short long c(void); // error@1: these type specifiers do not go together
queue_t d(void); // error@1: needs device-side enqueue
void e(read_only pipe int p); // error@18: pipes are not supported
// -----
// twin: float x; => float y;
void f(void) {
    int x; // note@9: the first definition is here
    float x; // error@11: 'x' is defined twice
}
// -----
int f(int); // note@5: but here as 'int (int)'
float f(int); // error@7: 'f' is declared here as 'float (int)'
void g(void) {} // note@6: the first definition is here
void g(void) {} // error@6: 'g' is defined twice
struct S { int a, a; }; // note@8: it is declared here // note@16: first definition // error@19: 'a' is defined twice
union S u(void); // error@7: 'S' is the tag of another kind of type
// -----
struct Later;
void f(void) {
    struct Later value; // error@18: a variable cannot have the incomplete type 'struct Later'
    int negative[-1]; // error@18: the length of this array is negative
    int fractional[1.5f]; // error@20: the length of an array must be an integer
    char huge[1 << 30]; // error@10: is larger than the limit
    image2d_t image; // error@15: an image can only be a parameter
    int nested(void) { return 0; } // error@9: cannot be defined inside another
}
// -----
struct Holder { sampler_t sampler; }; // error@27: not plain old data
struct Flexible { int tail[]; int last; }; // error@23: only the last member
// -----
// Where variables may live.
constant int unset; // error@14: a __constant variable needs an initialiser
void helper(global int value) {} // error@24: a parameter cannot be in __global memory
void other(void) { local int shared; } // error@30: outermost block of a kernel
kernel void k(int n) {
    local int set = 1; // error@15: a __local variable cannot have an initialiser
    global int own; // error@16: cannot be in __global memory
    constant int late = n; // error@25: this initialiser must be a constant
    { local int inner; } // error@17: outermost block of a kernel
    generic int *any; // error@5: needs -cl-std=CL2.0
}
// -----
// What a kernel may take and give.
struct Link { global int *next; };
kernel int a(void) { return 0; } // error@12: a kernel must return 'void'
kernel void b(int *p) {} // error@20: must point to __global, __constant or __local memory
kernel void c(bool flag) {} // error@20: cannot take a 'bool'
kernel void size(size_t count) {} // error@18: cannot take a 'size_t'
kernel void rows(global int *global *p) {} // error@38: cannot take a pointer to a pointer
static kernel void hidden(void) {} // error@20: a kernel cannot be 'static'
kernel void d(struct Link link) {} // error@27: cannot hold pointers
// -----
constant int a[2] = {1, 2, 3}; // warning@28: has no room for this initialiser
constant int b[2] = {[2] = 1}; // error@23: this designator names no part of 'int[2]'
constant struct { int count; } c = {.conut = 1}; // error@38: has no member 'conut' // help: did you mean 'count'?
constant int d[2] = 1; // error@21: must be in braces
constant char e[2] = "abc"; // warning@22: this string is too long
constant float4 f = {1, 2, 3}; // error@21: 'float4' needs 4 elements, but has 3
// -----
// twin: == 12 => == 16
_Static_assert(sizeof(float3) == 12, "packed"); // error@31: this static assertion fails: packed
// -----
// twin: unusedd => unused
__attribute__((unusedd)) void f(void) {} // warning@16: the attribute 'unusedd' is unknown // help: did you mean 'unused'?
// -----
typedef float five __attribute__((ext_vector_type(5))); // error@35: the profile 'vulkan1.3' has only vectors of 2, 3, 4, 8 or 16
typedef int odd __attribute__((aligned(3))); // error@40: must be a power of two
// -----
// twin: b, a; => b, c;
struct Twice { int a; struct { int b, a; }; }; // error@39: 'a' is defined twice // note@20: the first definition
// -----
// twin: const int => int
struct Outer { struct { const int fixed; } inner; };
void f(struct Outer *p) { p[0] = p[1]; } // error@32: has a 'const' member
// -----
// twin: 0b1e1 => 0b101
constant int n = 0b1e1; // error@18: has an invalid digit
// -----
// twin: 1 ... 0 => 0 ... 1
constant int a[2] = {[1 ... 0] = 5}; // error@23: this range is empty
// -----
// twin: [0 ... 1][0] => [0][0 ... 1]
constant int a[2][2] = {[0 ... 1][0] = 5}; // error@35: a range must be the last designator
// -----
// twin: .in.a = {1} => .in.a[0] = 1
struct I { int a[2], b; };
int f(struct I i) { struct { struct I in; } s = {.in = i, .in.a = {1}}; return s.in.a[1]; } // error@67: given whole
// -----
// twin: int x, int *r => uint x, uint *r
bool f(uint y, int x, int *r) { return __builtin_add_overflow(x, y, r); } // error@66: cannot hold this operand
