// Layout, structs as values, and pointers.
// flags: -O2
// flags: -O0 --size-t 64
#define OFFSET(type, member) ((size_t)&((type *)0)->member)

typedef struct { char tag; float3 position; short tail[3]; } Padded;
typedef struct __attribute__((packed)) { char tag; int value; short pair[2]; } Packed;
#pragma pack(push, 2)
typedef struct { char tag; long value; } Pragma;
#pragma pack(pop)
typedef struct { char tag; int value __attribute__((aligned(32))); } Aligned;
typedef struct { int kind; union { struct { short low, high; }; uint both; }; } Nested;
typedef struct { int cells[3]; } Row;

_Static_assert(sizeof(Padded) == 48 && __builtin_offsetof(Padded, tail[2]) == 36 && _Alignof(Padded) == 16, "");
_Static_assert(sizeof(Packed) == 9 && sizeof(Pragma) == 10 && OFFSET(Aligned, value) == 32 && sizeof(struct {}) == 0, "");

Row reversed(Row row) {
    row.cells[1] *= 2;
    return (Row){{row.cells[2], row.cells[1], row.cells[0]}};
}

int corner(int grid[][3], int row) { return grid[row][2]; }

int test(int zero) {
    Row a = {{1, 2, 3 + zero}}, b, c;
    c = b = reversed(a);
    CHECK(a.cells[1] == 2 && b.cells[1] == 4 && c.cells[0] == 3 && reversed(reversed(a)).cells[zero + 1] == 8);
    a = reversed(a);
    CHECK(a.cells[0] == 3 && a.cells[2] == 1 && (zero ? a : reversed(a)).cells[0] == 1 && (zero++, zero--, a).cells[0] == 3);

    Packed packed[2] = {{1, 0x11223344, {5, 6}}, {2, zero - 1}};
    packed[zero + 1].pair[1] = packed[zero].pair[zero];
    CHECK(packed[zero].value == 0x11223344 && packed[1].pair[1] == 5 && ((uchar *)packed)[zero + 1] == 0x44);

    Nested nested = {.both = 0x00020001 + zero};
    CHECK(nested.low == 1 && (&nested)->high == 2);

    int grid[2][3] = {1, 2, 3, 4, 5, 6}, (*row)[3] = grid + 1, *first = *grid, *last = &grid[1][2 + zero];
    CHECK(corner(grid, zero) == 3 && (*row)[1] == 5 && 1[first] == 2 && last - first == 5 && first - last == -5);
    CHECK(first < last && last >= last && last[-1] == 5 && *(last - 2u) == 4 && *first++ == 1 && *++first == 3);
    CHECK(&packed[zero + 1] - packed == 1 && (zero ? first : NULL) == 0 && (char *)((void *)last + 1) == (char *)last + 1);
    return 0;
}
