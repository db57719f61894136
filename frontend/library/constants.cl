//! The limits and layouts of the types, and mathematical constants. A floating literal with no suffix has the type T.

#pragma overload
#define char_MIN (-128)
#define char_MAX 127
#define uchar_MIN 0
#define uchar_MAX 255
#define short_MIN (-32768)
#define short_MAX 32767
#define ushort_MIN 0
#define ushort_MAX 65535
#define int_MIN (-0x7fffffff - 1)
#define int_MAX 0x7fffffff
#define uint_MIN 0
#define uint_MAX 0xffffffffu
#define long_MIN (-0x7fffffffffffffffl - 1)
#define long_MAX 0x7fffffffffffffffl
#define ulong_MIN 0
#define ulong_MAX 0xfffffffffffffffful

#define WIDTH (8 * (int)sizeof(T))
#define SIGN_BIT ((U)I_MIN)
#define MANTISSA_MASK (((U)1 << MANTISSA_BITS) - 1)
#define INFINITY ((T)__builtin_inff())
#define NAN ((T)__builtin_nanf(""))

#define PI 3.14159265358979323846
#define HALF_PI 1.57079632679489661923
#define INVERSE_PI 0.31830988618379067154
#define TWO_OVER_PI 0.63661977236758134308
#define SQRT_HALF 0.70710678118654752440
#define LN2 0.69314718055994530942
#define LN10 2.30258509299404568402
#define LOG2_E 1.44269504088896340736
#define LOG2_10 3.32192809488736234787
#define LOG10_2 0.30102999566398119521
#define LOG10_E 0.43429448190325182765

#pragma overload T(half)
#define MANTISSA_BITS 10
#define LEAST_NORMAL 0x1p-14

#pragma overload T(float)
#define MANTISSA_BITS 23
#define EXPONENT_BIAS 127
#define LEAST_NORMAL 0x1p-126
// Adding it leaves a small integer in the low bits.
#define INTEGER_SHIFTER 0x1.8p23
// Past it, exp is far out of range, yet 2^k still splits into two normal factors.
#define EXP_LIMIT 160.0
// A sum of a few squares neither overflows nor loses bits if the greatest root lies between these.
#define LEAST_SAFE_ROOT 0x1p-50
#define GREATEST_SAFE_ROOT 0x1p50

#pragma overload T(double)
#define MANTISSA_BITS 52
#define EXPONENT_BIAS 1023
#define LEAST_NORMAL 0x1p-1022
#define INTEGER_SHIFTER 0x1.8p52
#define EXP_LIMIT 1300.0
#define LEAST_SAFE_ROOT 0x1p-450
#define GREATEST_SAFE_ROOT 0x1p450
