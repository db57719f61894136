// twin: lenght => length
// twin: totl => total
float f(float4 v, float total) {
    return lenght(v) // error@12: 'lenght' is not declared // help: did you mean 'length'?
        + totl; // error@11: 'totl' is not declared // help: did you mean 'total'?
}
// -----
void f(float4 v, float3 w, int4 i, float x, int n, char4 c) {
    v + w; // error@7: '+' does not apply to 'float4' and 'float3'
    v = i; // error@9: cannot convert 'int4' to 'float4' // help: convert_float4()
    v = (float4)i; // error@9: cannot convert 'int4' to 'float4'
    i * x; // error@7: 'float' has a higher rank than the elements of 'int4'
    c + n; // error@7: 'int' has a higher rank
    x % 2; // error@7: '%' does not apply to 'float' and 'int'
    n << i; // error@7: '<<' does not apply to 'int' and 'int4'
    ~x; // error@5: does not apply to 'float'
    v++; // error@6: do not apply to 'float4'
    v = (float4)(x, w, x); // error@9: 'float4' needs 4 elements, but has 5
    w.w; // error@7: 'float3' has no component 'w'
    v.xyzwx; // error@7: there is no vector of 5 components
    v.xx = 1; // error@10: assigns to one component twice
    &v.x; // error@5: the components of a vector have no address
    c ? v : v; // error@5: 'char4' cannot choose between values of 'float4'
    if (i) {} // error@9: a condition cannot be 'int4' // help: any() and all()
}
// -----
struct P { int x; const int fixed; };
kernel void k(constant int *table, global const int *in, global struct P *p, global int *g, local int *l) {
    const int one = 1; // note@15: it is declared here
    table[0] = 1; // error@14: cannot write to __constant memory
    in[0] += 1; // error@11: cannot write to something that is 'const'
    one = 2; // error@9: cannot write to something that is 'const'
    one + 1 = 2; // error@13: this is only a value
    p[0] = p[1]; // error@10: 'struct P' has a 'const' member
    p.x; // error@7: has no member 'x' // help: did you mean '->x'?
    p[0]->x; // error@9: 'struct P' is not a pointer // help: did you mean '.x'?
    *one; // error@5: 'int' is not a pointer
    g[1.0f]; // error@6: cannot be indexed by 'float'
    g = l; // error@9: points to another address space
    g = (global int *)l; // error@9: points to another address space
    if (g < l) {} // error@11: points to another address space
    g - p; // error@7: '-' does not apply
    one(); // error@5: 'int' is not a function
}
// -----
// What clang only warns of.
kernel void k(global const int *in, global uchar4 *bytes, int y, int n) {
    global int *writable = in; // warning@28: drops a qualifier
    global char4 *other = bytes; // warning@27: without a cast
    global int *from_number = n; // warning@31: without a cast
    char small = 300; // warning@18: 300 becomes 44 in 'char'
    int pair[2];
    pair[3] = y / 0; // warning@10: the index 3 is outside 'int[2]' // warning@17: this divides by zero
    if (0 < y <= n) y == n; // warning@15: is '&&' meant? // warning@23: is '=' meant?
    while (y = n) {} // warning@14: is '==' meant?
}
// -----
void two(int a, int b); // note@6: it is declared here
__attribute__((overloadable)) void pick(long a); // note@36: one is 'void (long)'
__attribute__((overloadable)) void pick(float a);
void f(float4 v) {
    two(1); // error@5: takes 2 arguments, but is given 1
    two(v, 1); // error@9: cannot convert 'float4' to 'int'
    pick(1); // error@5: no single overload of 'pick' fits (int) best
    sin(v, v); // error@5: sin
    int size = sizeof(struct Missing); // error@16: incomplete type
    _Generic(v, int: 1); // error@14: has no case for 'float4'
}
// -----
// flags: -cl-std=CL2.0
// twin: int *b = table; => constant int *b = table;
// twin: local int *c = a; => local int *c = (local int *)a;
// twin: *counter + => atomic_load(counter) +
int f(global int *g, constant int *table, global atomic_int *counter) {
    int *a = g;
    int *b = table; // error@14: points to another address space
    local int *c = a; // error@20: points to another address space
    return *counter + 1; // error@12: can only be read by the atomic functions
}
// -----
// twin: (bool b) => (uchar b)
char f(bool b) { return as_char(b); } // error@25: not (bool)
// -----
// An arm that is not chosen need not make sense, but it must parse.
void f(int n, float4 v) {
    _Generic(n, float4: ({ n.x + missing; break; }), int: n, default: ({ v.nothing; }));
    _Generic(n, float: ({ 1 + ; }), int: n); // error@31: expected an expression
    _Generic(n, int: n, float: ({ 1 + ; })); // error@39: expected an expression
    _Generic(n, default: ({ 1 + ; }), int: n); // error@33: expected an expression
}
// -----
constant char FORMAT[] = "%d";
kernel void k(global char *text, int n, long big, float x, float4 v, short2 s) {
    printf("%% %-+8.3f %#x %hhx %c %lu %ld %s %p %v4hlf %v4f %v2hd\n", x, n, n, n, get_global_id(0), big, "a", text, v, v, s);
    printf("%d", x); // warning@18: '%d' cannot print 'float'; use '%f'
    printf("%5.2f", n); // warning@21: '%5.2f' cannot print 'int'; use '%d'
    printf("%d", big); // warning@18: use '%ld'
    printf("%f", v); // warning@18: use '%v4hlf'
    printf("%v2hhd", s); // warning@22: use '%v2hd'
    printf("%s", text); // warning@18: a string must be in __constant or private memory
    printf("%x", text); // warning@18: use '%p'
    printf("%s", n); // warning@18: use '%d'
    printf(FORMAT, x); // warning@20: use '%f'
    printf("%d %d", n); // warning@12: '%d' has no argument
    printf("%d", n, n); // warning@21: no conversion for this argument
    printf("%n", &n); // warning@12: '%n' is not a conversion
    printf("%*d", n, n); // warning@12: takes its width from an argument
    printf("%v5f", v); // warning@12: needs a vector width
    printf("100%"); // warning@12: '%' is not finished
    printf("%é"); // warning@12: '%é' is not a conversion
}
