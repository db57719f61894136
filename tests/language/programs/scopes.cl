// A name changes its meaning at the very point where C says so, also inside one declaration.
// flags: -O2
// flags: -O0
typedef int T;

int hidden_from_the_next_parameter(char T, int row[sizeof(T)], typeof(T) *same) { return sizeof *same + (T + 1); }
int only_in_the_prototype(int (*)[2], int T), after_the_prototype(T value);
int after_the_prototype(T value) { return value; }
int enumerator_among_parameters(enum { SMALL = 3 } size) { return size + SMALL; }
int cast_or_product(int x) restrict(cpu) { typedef int U; int T = (U)-x; U *p = &T; return (T + 1) * *p; }

int test(int zero) {
    int count = zero, row[1];
    for (int T = 0; T < 4;) if (zero < 0) T += 2; else T++, count++;
    for (int T = 0; T < 2; T++) do count += (T) * 2; while ((T) - T);
    for (int T = 0; T < 1; T++) switch (T) case 0: if (T) {} else (T)++, count++;
    T after = count;
    CHECK(after == 7);
    {
        T first = 1, T = 2, product = (T) * first, size = sizeof(T + 1L);
        CHECK(product == 2 && size == 8);
    }
    {
        char (T) = sizeof(T);
        typedef short Short, Pair[sizeof(Short)];
        CHECK(T == 1 && sizeof(Pair) == 4);
    }
    {
        enum { BEFORE = sizeof(T), T = 7, AFTER = (T) - 1 };
        CHECK(BEFORE == 4 && AFTER == 6);
    }
    {
        struct { T T; enum { count = 2 } kind; T cells[(count)]; } record;
        CHECK(sizeof record == 16);
    }
    CHECK(({ typedef char count; (count)-257; }) + (count) - 1 == 5);
    CHECK(({ int T = 3; (T) * 2; }) + (T)-1 == 5);
    char letter;
    CHECK(hidden_from_the_next_parameter(4, row, &letter) == 6 && after_the_prototype(2) == 2);
    CHECK(enumerator_among_parameters(1) == 4);
    int choice = zero ? 1, 2 : 3, next = 4;
    switch (choice) { case 1 ? 3 : 2: next++; }
    CHECK(next == 5);
    return 0;
}
