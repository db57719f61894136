#ifndef AGAIN
#define AGAIN 1
#define JOIN(a, b) a ## b
#define TEXT(x) #x
#define CALL(f, ...) f(0, ## __VA_ARGS__)
#define SELF(x) SELF(x) + \
    JOIN(x, __LINE__)
#define HEADER "again.h"
#include HEADER
#if defined(AGAIN) && (1 << 3) / 2 > -1u % 5 ? 'a' : __has_include(<absent.h>)
CALL(SELF) CALL(JOIN, 1.5e+3f) TEXT("a\n" 'b' /* c */ d)
#elif __OPENCL_VERSION__ >= 120
#error unreachable
#endif
#undef SELF
#line 70 "other.cl"
_Pragma("OPENCL FP_CONTRACT OFF") __FILE__ __COUNTER__
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma unroll 4
#warning twice
#endif
