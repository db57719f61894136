#pragma aclspv side(device_only)
#include "collatz.h"

// Replaces each number by its count of steps.
kernel void steps(global u32 *numbers) {
    size_t index = get_global_id(0);
    numbers[index] = collatz_steps(numbers[index]);
}
