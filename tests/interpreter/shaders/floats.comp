#version 460
#extension GL_GOOGLE_include_directive : require
#include "prelude.glsl"

void main() {
    float x = real(0), y = real(1), u = unit(2), nan = uintBitsToFloat(word(0) | 0x7fc00000u);
    PUT(x + y); PUT(x - y); PUT(x * y); PUT(x / y); PUT(-x); PUT(mod(x, y)); PUT(fma(x, y, u));
    PUT(x < y); PUT(x <= y); PUT(x > y); PUT(x >= y); PUT(x == y); PUT(x != y);
    PUT(isnan(nan)); PUT(isnan(x)); PUT(isinf(x)); PUT(isinf(uintBitsToFloat(0x7f800000u | word(0) << 31)));
    PUT(round(x)); PUT(roundEven(float(ID) + 0.5)); PUT(trunc(x)); PUT(floor(x)); PUT(ceil(x)); PUT(fract(x));
    PUT(abs(x)); PUT(sign(x)); PUT(radians(x)); PUT(degrees(x));
    PUT(sin(x)); PUT(cos(x)); PUT(tan(u)); PUT(asin(u)); PUT(acos(u)); PUT(atan(x)); PUT(atan(y, x));
    PUT(sinh(x)); PUT(cosh(x)); PUT(tanh(x)); PUT(asinh(x)); PUT(acosh(u + 1.0)); PUT(atanh(u));
    PUT(pow(u, x)); PUT(exp(x)); PUT(log(u)); PUT(exp2(x)); PUT(log2(u)); PUT(sqrt(u)); PUT(inversesqrt(u));
    PUT(min(x, y)); PUT(max(x, y)); PUT(clamp(x, -1.0, u)); PUT(mix(x, y, u)); PUT(step(x, y)); PUT(smoothstep(-3.0, 3.0, x));

    float whole;
    int exponent;
    PUT(modf(x, whole)); PUT(whole);
    PUT(frexp(x, exponent)); PUT(exponent); PUT(ldexp(x, int(ID) - 8));

    vec4 v = reals(3), w = reals(7);
    PUT(packSnorm4x8(v)); PUT(packUnorm4x8(v)); PUT(packSnorm2x16(v.xy)); PUT(packUnorm2x16(v.xy));
    PUT(unpackHalf2x16(packHalf2x16(floor(v.xy * 64.0))));
    PUT(unpackSnorm4x8(word(3))); PUT(unpackUnorm4x8(word(3))); PUT(unpackSnorm2x16(word(3))); PUT(unpackUnorm2x16(word(3)));
    PUT(unpackDouble2x32(packDouble2x32(uvec2(word(0), word(1) >> 2)) * 2.0lf));
    PUT(unpackDouble2x32(double(word(0)) + 0.25lf));
    PUT(float(float16_t(ID) * float16_t(0.5)));

    PUT(dot(v, w)); PUT(length(v)); PUT(length(x)); PUT(distance(v, w)); PUT(normalize(v)); PUT(cross(v.xyz, w.xyz));
    PUT(faceforward(v, w, v.yzwx)); PUT(reflect(v, normalize(w))); PUT(refract(normalize(v), normalize(w), u * 2.0));
    PUT(mix(v, w, lessThan(v, w))); PUT(v * x); PUT(v[ID % 4]); PUT((v + w)[ID % 4]);
}
