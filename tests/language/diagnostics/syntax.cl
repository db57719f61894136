// Parsing goes on after each fault, and the names in a broken statement bring no more messages.
kernel void k(global int *p) {
    int a = 1 // error@14: expected ';' after '1'
    int b = 2;
    p[0] = a + b;
    p[1] = (a + ; // error@17: expected an expression, found ';'
    if (a { p[2] = 1; } // error@11: expected ')', found '{'
    for (int i = 0; i < 4 i; i++) p[i] = 0; // error@26: expected ';' after '4'
    p[3] = missing; // error@12: 'missing' is not declared
}
// -----
struct S { int a int b; float c; }; // error@17: expected ';' after 'a'
float f(struct S s) { return s.c + s.a; }
int g(int x, ) { return x; } // error@14: expected a parameter
int h(void) { return g(1); }
// -----
void f(void) {}
} // error@1: this '}' closes nothing
// -----
void f(int x) { if (x) int y = 1; } // error@24: a declaration needs braces around it here
void g(int x) { if (x) } // error@24: expected a statement, found '}'
void h(int x) { do x++; until (x); } // error@25: expected 'while', found 'until'
// -----
void f(void) { int (^block)(void); } // error@21: blocks are not supported
// -----
constant int a = 09; // error@18: has an invalid digit or suffix
constant int b = 1uu; // error@18: has an unknown suffix
constant long c = 18446744073709551616; // error@19: too large for any integer type
constant float d = 1e; // error@20: is malformed
constant float e = 0x1.8; // error@20: is malformed
constant int f = '\x100'; // error@18: malformed or out of range
constant char u[] = "\u41"; // error@21: malformed or out of range
constant int g = 'ab'; // warning@18: more than one character
constant int h = L'a'; // error@18: wide characters and strings are not supported
// -----
// An error spoils only its own piece.
struct S { int a; int = 2; float b; }; // error@22: expected ';' after 'int'
enum { A, B C, D }; // error@13: expected '}', found 'C'
constant int table[] = {1, 2 3}; // error@30: expected '}', found '3'
int f(struct S s, int n) {
    for (int i = 0, i < n; i++) first = 1; // error@22: expected ';' after 'i' // error@33: 'first' is not declared
    if (n) n = ; else second = 1; // error@16: expected an expression // error@23: 'second' is not declared
    if (n n) n = 1; else n = 2; // error@11: expected ')', found 'n'
    do third = 1; while n; // error@8: 'third' is not declared // error@25: expected '(', found 'n'
    return s.b + A + D + table[1];
}
// -----
// Where only a type can stand, a name is a misspelt type, and what it declares brings no more messages.
typedef flaot Real; // error@9: there is no type 'flaot' // help: 'float'
Real twice(Real x) { Real *p = &x; return (Real)2 * *p; }
void f(int n, flaot) {} // error@15: there is no type 'flaot'
void g(global void *p) {
    flaot *q = p; // error@5: there is no type 'flaot'
    *q = *(flaot *)p; // error@12: there is no type 'flaot'
}
// -----
typedef int T;
int f(void) { return 1 + T; } // error@26: 'T' is a type, not a value
// -----
// A function inside another is declared at file scope and checked, and then the outer one goes on.
int outer(int x) {
    int inner(int y) { return y + z; } // error@9: cannot be defined inside another // error@35: 'z' is not declared
    goto done;
done:
    return inner(x) + y; // error@23: 'y' is not declared
}
int later(void) { return inner(1); }
// -----
// The body of a function for the other side is parsed, and no more.
void host(int n) restrict(cpu) {
    typedef struct { int a int b; } Pair; // error@27: expected ';' after 'a'
    Pair *p = unknown(n) + 09;
    n = ({ n +; }); // error@15: expected an expression
}
// -----
int f(int n) { goto last; last: return n n; } // error@41: expected ';' after 'n'
void g(int a], int b); // error@13: expected ')', found ']'
