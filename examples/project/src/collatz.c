// One function for both sides. `aclspv check` holds it to the rules of each.
#pragma aclspv side(host_and_device)
#include "collatz.h"

// The steps from `number` to 1, halving even numbers and taking odd ones to 3n + 1.
u32 collatz_steps(u32 number) restrict(amp, cpu) {
    u32 steps = 0;
    for (; number > 1 && steps < MAX_STEPS; steps++)
        number = number % 2 ? 3 * number + 1 : number / 2;
    return steps;
}
