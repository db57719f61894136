// Short names for aclspv's attributes and types.
// gcc and clang can include this file too, and then build a file that host and device share as plain C.
#ifndef ACLSPV_RUNTIME_H
#define ACLSPV_RUNTIME_H

#define ACLSPV_RUNTIME_VERSION 100

#ifdef __ACLSPV__

#define ACLSPV_ANNOTATE(...) __attribute__((annotate(#__VA_ARGS__)))

typedef char i8;
typedef short i16;
typedef int i32;
typedef long i64;
typedef uchar u8;
typedef ushort u16;
typedef uint u32;
typedef ulong u64;
typedef half f16;
typedef float f32;
typedef double f64;

#else

#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define __ACLSPV_HOST__ 1
#define ACLSPV_ANNOTATE(...)

// Only `restrict` with parentheses is replaced, so C's own qualifier keeps working.
#define restrict(...)
#define __kernel
#define __global
#define __local
#define __private
#define __constant const
#ifndef __cplusplus
#define kernel __kernel
#define global __global
#define local __local
#define private __private
#define constant __constant
#endif

typedef int8_t i8;
typedef int16_t i16;
typedef int32_t i32;
typedef int64_t i64;
typedef uint8_t u8, uchar;
typedef uint16_t u16, ushort;
typedef uint32_t u32, uint;
typedef uint64_t u64;
typedef unsigned long ulong;
typedef float f32;
typedef double f64;

#endif

#define aclspv_set(set) ACLSPV_ANNOTATE(aclspv_set(set))
#define aclspv_binding(binding) ACLSPV_ANNOTATE(aclspv_binding(binding))
#define aclspv_specid(id) ACLSPV_ANNOTATE(aclspv_specid(id))
#define aclspv_wrkgroup_size(x, y, z) ACLSPV_ANNOTATE(aclspv_wrkgroup_size(x, y, z))
#define aclspv_execmodel(model) ACLSPV_ANNOTATE(aclspv_execmodel(model))
#define aclspv_storage_class(storage) ACLSPV_ANNOTATE(aclspv_storage_class(storage))
#define aclspv_location(location) ACLSPV_ANNOTATE(aclspv_location(location))

#ifdef __ACLSPV_DEVICE__
#include <aclspv_stages.h>
#endif

#endif
