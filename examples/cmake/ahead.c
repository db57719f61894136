/* The generated header has the module, and every number that a Vulkan pipeline for it needs. */
#include "scale.spv.h"

#include <stdio.h>

int main(void) {
    printf("module: %d bytes, magic %#x\n", scale_SPV_SIZE, (unsigned)scale_spv[0]);
    printf("%s: groups of %d, in at binding %d, factor at offset %d\n", scale_scale_ENTRY, scale_scale_WORKGROUP_SIZE_X,
           scale_scale_ARG_in_BINDING, scale_scale_ARG_factor_OFFSET);
    return 0;
}
