#pragma once
#include <aclspv.h>

u32 collatz_steps(u32 number) restrict(amp, cpu);
