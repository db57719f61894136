// Matrices: literals, columns, operators and functions. And `reflect` with its kin.
// flags: -O2
// flags: -O0
#define SAME(left, ...) CHECK(all((left) == (__VA_ARGS__)))
#define NEAR(left, ...) CHECK(distance(left, __VA_ARGS__) < 1e-5f)

constant float2x2 quarter_turn = {{0, 1}, {-1, 0}};
float2x2 *counted(float2x2 *matrix, int *count) { return ++*count, matrix; }

int test(int zero) {
    float3x2 wide = (float3x2)(1, 2, 3, 4, 5, 6 + zero);
    float2x3 tall = aclspv_transpose(wide);
    CHECK(sizeof wide == 24 && sizeof tall == 32 && sizeof(float4x4) == 64);
    SAME(tall[1 + zero], (float3)(2, 4, 6));
    CHECK(wide[2][0] == 5 && wide[zero + 1].y == 4);
    SAME(wide * (float3)(1, 10, 100), (float2)(531, 642));
    SAME((float2)(1, 10) * wide, (float3)(21, 43, 65));

    float2x2 square = wide * tall;
    SAME((float4)(square[0], square[1]), (float4)(35, 44, 44, 56));
    SAME((quarter_turn * square)[0], (float2)(-44, 35));
    SAME((2 * square - square / 2 + 1)[1], (float2)(67, 85));
    SAME((-aclspv_multiply_elements(square, quarter_turn))[1], (float2)(44, 0));
    SAME(aclspv_outer_product((float2)(1, 2), (float3)(3, 4, 5 + zero))[2], (float2)(5, 10));

    int count = 0;
    *counted(&square, &count) *= quarter_turn;
    square[zero].x += 1;
    CHECK(count == 1);
    SAME((float4)(square[0], square[1]), (float4)(45, 56, -35, -44));

    float4x4 grown = (float4x4)(wide);
    SAME((float8)(grown[2], grown[3]), (float8)(5, 6, 1, 0, 0, 0, 0, 1));
    SAME(((float2x2)grown)[1], (float2)(3, 4));
    SAME((float3x3)(7 + zero)[1], (float3)(0, 7, 0));
    grown[3] = (float4)(-1, 2, 0.5f, 4);
    grown[0].w = 3;
    CHECK(aclspv_determinant(grown) == 25 && aclspv_determinant((float3x3)grown) == -2);
    for (int column = 0; column < 4; column++) NEAR((aclspv_inverse(grown) * grown)[column], (float4x4)(1)[column]);

    float2 up = (float2)(zero, 1), falling = (float2)(0.6f, -0.8f);
    NEAR(aclspv_reflect(falling, up), (float2)(0.6f, 0.8f));
    NEAR(aclspv_refract(falling, up, 4.0f / 3), (float2)(0.8f, -0.6f));
    SAME(aclspv_refract(falling, up, 2.0f), 0);
    SAME(aclspv_faceforward(up, -falling, up), -up);

    // The names are only typedefs, so a program may have its own.
    typedef struct { int cells[4]; } float2x2;
    CHECK((float2x2){{1, 2, 3, 4}}.cells[3] == 4);
    return 0;
}
