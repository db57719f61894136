// aclspv headers build/include && cc -I build/include -DMAX_STEPS=1000 src/main.c src/collatz.c -o build/collatz
#pragma aclspv side(host)
#include "collatz.h"
#include <stdio.h>

int main(void) {
    for (u32 number = 25; number < 29; number++)
        printf("%u\n", collatz_steps(number));
    return 0;
}
