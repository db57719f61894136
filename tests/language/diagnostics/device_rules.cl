// twin: class Shape { public: int sides; } => struct Shape { int sides; }
class Shape { public: int sides; }; // error@1: classes are not allowed in device code
// -----
// twin: int counter => constant int counter
// twin: static int calls => int calls
int counter = 1; // error@5: mutable globals such as 'counter' are not allowed in device code
void f(void) { static int calls; calls++; } // error@27: mutable globals such as 'calls'
// -----
// twin: restrict(amp) => restrict(cpu)
void f(int n) restrict(amp) {
    int *a = new int[4]; // error@14: 'new' and 'delete' are not allowed in device code
    delete[] a; // error@5: 'new' and 'delete' are not allowed in device code
    int *b = malloc(n); // error@14: heap allocation ('malloc') is not allowed in device code
    asm volatile("nop"); // error@5: 'asm' is not allowed in device code
    try { n++; } catch (...) {} // error@5: exceptions are not allowed in device code
    throw n; // error@5: exceptions are not allowed in device code
    typeid(n); // error@5: 'typeid' is not allowed in device code
}
// -----
struct A { virtual void f(void); }; // error@25: a struct must be plain old data
struct B { B(); }; // error@12: a struct must be plain old data
struct C { ~C(); }; // error@12: a struct must be plain old data
struct D { int f(void) { return 1; } }; // error@24: a struct must be plain old data
struct E : A { int x; }; // error@10: a struct must be plain old data
// -----
// C++'s keywords are still names in C.
struct S { int class, new; };
int f(struct S try, int delete) { int throw = try.class, virtual = try.new, typeid = delete; return throw + virtual + typeid; }
// -----
// twin: -O2 => --target host
// flags: -O2
void f(int n) { int row[n]; } // error@25: variable-length arrays are not allowed in device code
// -----
// twin: const char * => constant char *
constant char banner[] = "data";
kernel void k(global char *out) {
    const char *text = "text"; // error@24: string literals are not allowed in device code
    printf("%s\n", "format and argument");
    *out = banner[0] + text[0];
}
// -----
// What the host shares is not OpenCL's alone, so there a literal is not __constant unless it is asked to be.
// twin: "abc" => ((constant char *)"abc")
#pragma aclspv side(host_and_device)
char f(int i) { return "abc"[i]; } // error@24: string literals are not allowed in device code
// -----
// twin: restrict(amp) => restrict(cpu)
int twice(int n) { return 2 * n; }
void f(void) restrict(amp) {
    int (*pointer)(int) = // error@11: function pointers are not allowed in device code
        twice; // error@9: cannot take the address of a function
}
// -----
// twin: -O2 => --target host
// flags: -O2
struct Table { void (*run)(void); }; // error@23: function pointers are not allowed in device code
struct Flags { int low : 4; }; // error@26: bit-fields are not allowed in device code
// -----
// A type that the profile lacks is reported where a value of it is, once a function.
// flags: --target webgpu
// twin: double wide => float wide
typedef double wide;
kernel void k(global float *p) {
    wide a = *p, b = a; // error@10: 'double' needs the feature float64, which the profile 'webgpu' lacks
    *p = b * 0.5;
}
