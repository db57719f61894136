// A name is a type or not by the scope that it stands in.
// flags: -O2
typedef int T, *Pointer, Pair[2];
typedef unsigned int uint;
typedef struct Node Node;
struct Node { T T; Node *next; };

int hidden_by_parameter(int T) { return (T)*2; }
T visible_again(T value) { return (T)*&value; }
int (parenthesized)(int (value), int (*rows)[2]) { return value + (*rows)[1]; }
int min(int a, int b, int c) { return a + b + c; }

int test(int zero) {
    T a = 3, b = 4;
    Pair pair = {5, 6};
    {
        int T = 2, uint = 7;
        T *a;
        CHECK((T)-a == -1 && sizeof(uint) == 4 && (uint)&b);
    }
    {
        typedef char a;
        enum { Pair = 9 };
        a(c) = 1;
        CHECK(sizeof(a) == 1 && (a)-c == -1 && (Pair)+1 == 10);
    }
    for (int T = zero; T < 2; T++) a += (T)*b;
    for (T Pointer = 0; Pointer < 1; Pointer++) { Pointer *b; }
    Pointer p = &a;
    Node last = {.T = 8}, first = {1, &last};
    goto T;
T:;
    float length = 2, float4 = 3;
    CHECK(*p == 7 && first.next->T == 8 && length * float4 == 6 && min(1, 2, 3) == 6);
    CHECK(hidden_by_parameter(4) == 8 && visible_again(4) == 4 && parenthesized(1, &pair) == 7);
    return 0;
}
