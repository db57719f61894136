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
constant int g = 'ab'; // warning@18: more than one character
constant int h = L'a'; // error@18: wide characters and strings are not supported
