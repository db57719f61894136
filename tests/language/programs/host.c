// The plain C that only the host takes.
#include <stdarg.h>
#include <stdint.h>

struct Flags { unsigned low : 3; int middle : 7; unsigned : 0; _Bool on : 1; uint64_t wide : 40; char after; };
#pragma pack(1)
struct Tight { int first : 5; unsigned second : 30; };
#pragma pack()

static int counter, *last = &counter;
static struct Flags preset = {5, -3, 1, 0xabcdef0123, 'z'};
#ifdef __ACLSPV__ // gcc forgets the whole struct where a later initialiser names a part of it
static struct Flags changed[] = {(struct Flags){3, -1}, [0].low = 4};
#else
static struct Flags changed[] = {{4, -1}};
#endif
static const char *names[] = {"zero", "one"};

static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }
static int negated(int n) { return -n; }
static int (*const steps[])(int) = {factorial, negated};
static int (*chosen(int index))(int) { return steps[index]; }

static int next(void) {
    static int calls = 10;
    return ++*last + calls++;
}

static double total(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    double sum = va_arg(arguments, double);
    while (count--) sum += va_arg(arguments, int);
    sum += *va_arg(arguments, const char *);
    va_end(arguments);
    return sum;
}

int test(int zero) {
    int global = 1, local = 2, half = global + local;
    CHECK(half == 3 && sizeof(void *) == 8 && sizeof(struct Flags) == 16 && sizeof(struct Tight) == 5);
    CHECK(chosen(zero)(5) == 120 && (*steps[zero + 1])(5) == -5 && chosen(1) == &negated);
    CHECK(next() == 11 && next() == 13 && counter == 2 && names[zero + 1][2] == 'e');
    CHECK(total(2, 0.5f, (char)1, 2, "A") == 68.5);

    struct Flags flags = preset;
    CHECK(flags.low == 5 && flags.middle == -3 && flags.on && flags.wide == 0xabcdef0123 && flags.after == 'z');
    CHECK((flags.low += 4) == 1 && flags.low - 2 < 0 && (flags.middle = 64) == -64 && flags.low-- == 1 && flags.on == 1);
    CHECK(changed[zero].low == 4 && changed[zero].middle == -1);
    struct Tight tight = {-16, 0x3fffffff};
    tight.second -= 1;
    CHECK(tight.first == -16 && tight.second == 0x3ffffffe);
    return 0;
}
