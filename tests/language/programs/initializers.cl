// Designators, braces that are left out, strings, and constant data with pointers in it.
// flags: -O2
// flags: -O0
typedef struct { int x, y; } Point;
typedef struct { Point corners[2]; char name[4]; union { float f; int i; } u; float2 scale; } Shape;

constant int primes[] = {2, 3, [4] = 11, 13, [2] = 5, 7};
constant int ranges[8] = {[1 ... 6] = 9, [3] = 0};
constant Shape shapes[] = {1, 2, 3, 4, "box", 1.0f, 2.0f, [1].corners[1].y = 7, "ab", {.i = 5}};
constant Point origin = {8, 9};
constant int *constant pointers[] = {&primes[1] + 1, &origin.y, 0};
constant char *constant words[] = {"one", "t" "wo"};
constant int twice = 2 * primes[3];
constant sampler_t nearest = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
const short plain[] = {4, 5};
typedef struct { Point first, second; } Line;
constant struct { uchar text[24]; char cut[18]; } sayings[] = {
    {"more than sixteen bytes", "exactly eighteen.."}, [0].text[1] = 0, [1 ... 2] = {"and these are copied"}};
constant Point nowhere = {0, 0};
constant Line diagonal = {{1, 2}, {3, 4}};
constant Line lines[] = {diagonal, [0].first = nowhere};
typedef struct { constant int *first, *second; } Pair;
constant Pair pairs[] = {(Pair){&origin.x, &origin.y}, [0].first = 0, [1] = (Pair){primes, primes}, [1].first = &twice};

int test(int zero) {
    CHECK(sizeof primes == 24 && primes[zero + 3] == 7 && primes[zero + 5] == 13 && twice == 14 && plain[zero + 1] == 5);
    CHECK((uint)nearest == (CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST));
    CHECK(ranges[zero] == 0 && ranges[zero + 2] == 9 && ranges[zero + 3] == 0 && ranges[zero + 6] == 9);
    CHECK(sizeof shapes == 2 * sizeof(Shape) && shapes[zero].corners[1].x == 3 && shapes[zero].name[2] == 'x');
    CHECK(shapes[zero].scale.y == 2 && shapes[zero + 1].corners[1].y == 7 && shapes[zero + 1].u.i == 5);
    CHECK(*pointers[zero] == 5 && *pointers[zero + 1] == 9 && !pointers[zero + 2] && words[zero + 1][2] == 'o');

    for (int round = zero; round < 2; round++) {
        Point point = {round, 6};
        Shape shape = {{point, [0].y = 3}, .name = {"z"}};
        CHECK(shape.corners[0].x == round && shape.corners[0].y == 3 && shape.corners[1].y == 0 && shape.name[1] == 0);
        shape.corners[1].y = 1;
    }
    Point again[] = {[0].x = 1, [0] = {.y = 2}};
    char text[] = "a\x62\143", exact[2] = "hi";
    uchar table[20] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18};
    int *literal = zero ? 0 : (int[]){4, 5, zero};
    CHECK(again[zero].x == 0 && sizeof text == 4 && text[zero + 2] == 'c' && exact[1] == 'i');
    CHECK(table[zero + 17] == 18 && table[zero + 19] == 0 && literal[1] == 5 && (int){3} == 3);

    char saying[40] = "more than sixteen bytes";
    CHECK(saying[zero + 22] == 's' && saying[zero + 23] == 0 && saying[zero + 39] == 0);
    CHECK(sayings[zero].text[1] == 0 && sayings[zero].text[2] == 'r' && sayings[zero].cut[17] == '.');
    CHECK(sayings[zero + 2].text[19] == 'd' && sayings[zero + 2].text[20] == 0 && sayings[zero + 1].cut[0] == 0);
    Line own[] = {diagonal, [0].first = nowhere};
    CHECK(lines[zero].first.y == 0 && lines[zero].second.y == 4 && own[zero].first.y == 0 && own[zero].second.y == 4);
    struct { int a; struct { int b; union { struct { int c, d; }; }; }; } nested = {1, {.d = 4, .b = 2}};
    CHECK(nested.b == 2 && nested.c == 0 && nested.d == 4);
    CHECK(!pairs[zero].first && *pairs[zero].second == 9 && *pairs[zero + 1].first == 14 && *pairs[zero + 1].second == 2);
    CHECK(0x1.00000100000000001p0f == 0x1.000002p0f && 0x1.000001p0f == 1.0f);
    return 0;
}
