// What the sweep does not reach: second results, vectors, and results that ought to be exact.

FACTS(second_results) {
    float whole;
    int exponent, sign, quotient;
    CHECK(fract(-1.25f, &whole) == 0.75f && whole == -2);
    CHECK(fract(-0x1p-30f, &whole) == 0x1.fffffep-1f);
    CHECK(fract(INFINITY, &whole) == 0 && whole == INFINITY);
    CHECK(modf(-1.25f, &whole) == -0.25f && whole == -1);
    CHECK(frexp(-12.0, &exponent) == -0.75 && exponent == 4);
    CHECK(frexp(INFINITY, &exponent) == INFINITY && exponent == 0);
    CHECK(remquo(-1000.0f, 3.0f, &quotient) == -1 && quotient == -(333 & 127));
    CHECK(remquo(7.0, 2.0, &quotient) == -1 && quotient == 4);
    NEAR(lgamma_r(-0.5f, &sign), 1.265512f);
    CHECK(sign == -1);
    NEAR(lgamma_r(-11.5f, &sign), -17.581541f);
    CHECK(sign == 1 && lgamma(-3.0f) == INFINITY && lgamma(-30.0f) == INFINITY);
}

FACTS(second_results_of_vectors_in_each_space) {
    local float2 cosines;
    SAME(sincos((float2)(0, 2), &cosines), (float2)(0, sin(2.0f)));
    SAME(cosines, (float2)(1, cos(2.0f)));
    SAME(frexp((float4)(1, 2, 4, 0), (global int4 *)zeros), (float4)(0.5f, 0.5f, 0.5f, 0));
    SAME(vload4(0, zeros), (int4)(1, 2, 3, 0));
    half3 wholes;
    SAME(fract((half3)(1.5h, -0x1p-14h, 2), &wholes), (half3)(0.5h, 0x1.ffcp-1h, 0));
    SAME(wholes, (half3)(1, -1, 2));
    int2 exponents;
    SAME(frexp((half2)(3, 0.25h), &exponents), (half2)(0.75h, 0.5h));
    SAME(exponents, (int2)(2, -1));
}

FACTS(representations) {
    CHECK(ilogb(0.0f) == FP_ILOGB0 && ilogb(NAN) == FP_ILOGBNAN && ilogb(-0.3) == -2);
    CHECK(isnan(nan(5u)) && isnan(nan(5ul)) && isnan(nan((ushort)5)));
    SAME_BITS(copysign(0.0f, -1.0f), -0.0f);
    SAME_BITS(nextafter(0.0f, -1.0f), 0x80000001u);
    CHECK(nextafter(1.0f, 2.0f) == 1 + FLT_EPSILON && nextafter(-INFINITY, 0.0f) == -FLT_MAX);
    CHECK(nextafter(-1.0, -2.0) == -1 - DBL_EPSILON && nextafter(1.0h, 0.0h) == 0x1.ffcp-1h);
    CHECK(maxmag(-3.0f, 2.0f) == -3 && minmag(-3.0f, 2.0f) == 2 && maxmag(-2.0f, 2.0f) == 2);
    CHECK(fmax(NAN, 1.0f) == 1 && fmin(1.0f, NAN) == 1);
    SAME(ldexp((float2)(1, 3), 4), (float2)(16, 48));
    CHECK(ldexp(1.0f, INT_MAX) == INFINITY && ldexp(1.0f, INT_MIN) == 0);
}

FACTS(exact_where_people_expect_it) {
    CHECK(pow(3.0f, 4.0f) == 81 && pow(10.0, 15.0) == 1e15 && pown(-2.0f, 5) == -32 && rootn(81.0f, 4) == 3);
    CHECK(cbrt(-27.0f) == -3 && log10(1000.0f) == 3 && log2(1024.0) == 10 && exp2(-3.0f) == 0.125f);
    CHECK(tgamma(5.0f) == 24 && lgamma(1.0f) == 0 && lgamma(2.0) == 0 && erfc(0.0f) == 1);
    CHECK(atan2pi(1.0f, -1.0f) == 0.75f && acospi(-1.0f) == 1 && asinpi(1.0) == 0.5);
    CHECK(pown(-1.0f, INT_MAX) == -1 && pown(1 + FLT_EPSILON, INT_MIN) == 0);
}

// The first product is a tie that only the addend breaks. The second overflows before the sum.
FACTS(fma_rounds_once) {
    CHECK(fma(1 + 0x1p-12f, 1 + 0x1p-12f, 0x1p-60f) == 1 + 0x1p-11f + 0x1p-23f);
    CHECK(fma(0x1p600, 0x1p424, -0x1p1023) == 0x1p1023);
}

FACTS(common_functions) {
    SAME(clamp((float3)(-1, 0.5f, 2), 0.0f, 1.0f), (float3)(0, 0.5f, 1));
    SAME(mix((float2)(0, 10), (float2)(4, 20), 0.25f), (float2)(1, 12.5f));
    SAME(step(1.0f, (float3)(0, 1, 2)), (float3)(0, 1, 1));
    SAME(smoothstep(0.0, 2.0, (double3)(-1, 1, 3)), (double3)(0, 0.5, 1));
    SAME(sign((float4)(-3, 0, 2, NAN)), (float4)(-1, 0, 1, 0));
    SAME_BITS(sign(-0.0f), -0.0f);
    NEAR(degrees(M_PI_F), 180.0f);
    NEAR(radians(90.0), M_PI_2);
}

FACTS(geometry) {
    CHECK(dot((float4)(1, 2, 3, 4), (float4)(5, 6, 7, 8)) == 70 && dot(2.0, 3.0) == 6);
    SAME(cross((float4)(1, 2, 3, 9), (float4)(4, 5, 6, 9)), (float4)(-3, 6, -3, 0));
    NEAR(distance((float2)(4, 5), (float2)(1, 1)), 5.0f);
    NEAR(fast_distance((float2)(4, 5), (float2)(1, 1)), 5.0f);
    NEAR(length((float2)(3e30f, 4e30f)), 5e30f);
    NEAR(length((double3)(3e-200, 0, 4e-200)), 5e-200);
    CHECK(length((half2)(3000, 4000)) == 5000 && length((float3)0) == 0);
    NEAR(normalize((float2)(3e-30f, -4e-30f)).y, -0.8f);
    NEAR(normalize((float2)(0x1p66f, 0x1.6p-48f)).y, 0x1.6p-114f);
    NEAR(normalize((float3)(INFINITY, 7, -INFINITY)).z, -M_SQRT1_2_F);
    NEAR(fast_normalize((float2)(3, 4)).x, 0.6f);
    SAME(normalize((float4)0), fast_normalize((float4)0));
    CHECK(all(isnan(normalize((float2)(NAN, 1)))));
}
