// An argument is a 32-bit decimal integer.
kernel void k(
    global int *a __attribute__((annotate("aclspv_set(-1)"))), // error@34: 'aclspv_set' takes one 32-bit decimal integer, not '(-1)'
    global int *b __attribute__((annotate("aclspv_set(0x1)"))), // error@34: takes one 32-bit decimal integer
    global int *c __attribute__((annotate("aclspv_set(4294967296)"))), // error@34: takes one 32-bit decimal integer
    global int *d __attribute__((annotate("aclspv_set(1, 2)"))), // error@34: takes one 32-bit decimal integer
    global int *e __attribute__((annotate("aclspv_sett(1)"))) // error@34: there is no attribute 'aclspv_sett' // help: 'aclspv_set'
) {}
// -----
// It may stand before the type, after a `*` or after the declarator, with any spaces. Other tools' annotations pass.
kernel void k(
    __attribute__((annotate("aclspv_set(1)"))) global int *a,
    global int *__attribute__((annotate(" aclspv_set ( 2 ) "))) b,
    global int *c __attribute__((annotate("aclspv_set(3)"))) __attribute__((annotate("other_tool")))
) {}
// -----
// twin: (8, 2, 1) => (8, 1, 1)
__attribute__((reqd_work_group_size(8, 1, 1))) // note@16: the earlier one is here
__attribute__((annotate("aclspv_wrkgroup_size(8, 2, 1)"))) // error@16: this attribute contradicts an earlier one
kernel void k(void) {}
// -----
__attribute__((annotate("reqd_work_group_size(0, 1, 1)"))) kernel void a(void) {} // error@16: is empty
__attribute__((reqd_work_group_size(1, 1, 1))) void b(void) {} // error@16: only a kernel can have this attribute
// -----
// twin: execmodel(3) => execmodel(5)
__attribute__((annotate("aclspv_execmodel(3)"))) kernel void k(void) {} // error@16: the execution model Geometry (3) is not supported
// -----
#include <aclspv.h>
kernel void compute(float a aclspv_storage_class(1)) {} // error@29: Input (1) is only for vertex and fragment shaders
aclspv_execmodel(0) kernel void vertex(
    float4 a aclspv_storage_class(3), // error@14: Output (3) needs a pointer to write through
    double b aclspv_storage_class(1), // error@14: needs a 32-bit scalar
    global int *c aclspv_storage_class(5), // error@19: CrossWorkgroup (5) is not supported on Vulkan
    global int *d aclspv_storage_class(2), // error@19: needs a value, or a pointer to constant data
    float e aclspv_location(1) // error@13: only a stage's input or output
) {
    int f aclspv_storage_class(12); // error@11: is only for an entry point's parameters
}
kernel void variables(void) {
    int shared[4] aclspv_storage_class(4), own aclspv_storage_class(6), plain aclspv_storage_class(7);
}
// -----
// twin: second IN => second IN aclspv_location(1)
#include <aclspv.h>
#define IN aclspv_storage_class(1)
aclspv_execmodel(4) kernel void fragment(
    float first IN, // note@11: 'first' is here
    float second IN, // error@11: the inputs 'first' and 'second' are both at location 0
    float4 *color aclspv_storage_class(3)
) {}
// -----
// twin: global float *data => constant float *data
// twin: write_only => read_only
#include <aclspv.h>
aclspv_execmodel(4) kernel void fragment(
    global float *data, // error@19: must be an input, an output, a uniform or a sampled image
    write_only image2d_t image, // error@26: must be an input, an output, a uniform or a sampled image
    float gain, sampler_t sampler
) {}
// -----
#include <aclspv.h>
enum { COUNT aclspv_specid(1) = 4 }; // warning@14: ignored on an enumerator
constant int limit aclspv_specid(2) = 4; // warning@20: ignored on a __constant variable
float gain aclspv_specid(9) = 1.5f;
struct Row { int cells[4] aclspv_specid(3); }; // error@18: cannot apply to a member
kernel void k(int n) {
    float4 vector aclspv_specid(4) = 0; // error@19: must be an integer or a float, not 'float4'
    int unset aclspv_specid(5); // error@15: the first use of specialisation constant 5 needs a constant
    int first aclspv_specid(6) = 1, later aclspv_specid(6) = n, none aclspv_specid(0xFFFFFFFF) = n;
    int literal = (int aclspv_specid(8))1; // warning@24: ignored on a literal
    local int tile[16] aclspv_specid(7);
    _Static_assert(sizeof tile, ""); // error@20: this must be an integer constant
}
// -----
// flags: -cl-std=CL2.0
int sum(int x) { return sub_group_reduce_add(x); }
__attribute__((intel_reqd_sub_group_size(24))) kernel void a(global int *p) { *p = sum(1); } // error@16: must be a power of two
__attribute__((intel_reqd_sub_group_size(16))) kernel void b(global int *p) { *p = 1; }
// -----
// Nothing that could change a result is dropped.
typedef int byte __attribute__((mode(QI))); // error@33: 'mode' is not supported
void f(__attribute__((address_space(1))) int *p) { // error@23: 'address_space' is not supported
    int x __attribute__((__cleanup__(f))); // error@26: 'cleanup' is not supported
}
enum __attribute__((aligned(8))) Wide { A }; // error@1: an enum cannot be 'aligned'
typedef struct { char c; int i; } Late __attribute__((packed)); // warning@35: 'packed' is ignored here
__attribute__((aligned(8))) struct Early { char c; }; // warning@29: 'aligned' is ignored here
// -----
#pragma OPENCL SELECT_ROUNDING_MODE rte
#pragma OPENCL SELECT_ROUNDING_MODE rtz // error@2: a rounding mode other than to nearest
#pragma STDC FENV_ROUND FE_UPWARD // error@2: a rounding mode other than to nearest
#pragma clang fp eval_method(double) // error@2: excess precision
#pragma ms_struct on // error@2: layout of structs
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
#pragma clang attribute push(__attribute__((overloadable)), apply_to = function) // error@2: applying 'overloadable'
// -----
struct __attribute__((packed)) Declared;
void takes(struct Declared *);
struct Declared { char c; int i; };
#pragma options align=packed
struct Tight { char c; int i; };
#pragma options align=reset
struct Loose { char c; int i; };
_Static_assert(sizeof(struct Declared) == 5 && sizeof(struct Tight) == 5 && sizeof(struct Loose) == 8, "");
