// Loops, switches, jumps and the order of evaluation.
// flags: -O2
// flags: -O0
int sections(int n) {
    int trail = 0;
    switch (n) {
        int late;
    case 1: trail = 1;
    default: late = 2; trail = 10 * trail + late;
    case 2: case 3: late = 3; trail = 10 * trail + late; if (n == 3) break;
    case 9 ... 8: trail += 1;
    case 4: trail = 10 * trail + 4; break;
    case 5 ... 7: return -1;
    case -1: trail = 9;
    }
    return trail;
}

int into_a_loop(int n) {
    int total = 0, i = 5;
    if (n) goto inside;
    for (i = 0; i < 7; i++) {
        int step = 1;
        if (i == 1) continue;
        total += step;
    inside:
        if (i == 6) break; else if (i == 99) { never: total = -1; goto never; }
        total += 10;
    }
    return total;
}

#define FOUR(n) x == n ? 2 * n : x == n + 1 ? 2 * n + 2 : x == n + 2 ? 2 * n + 4 : x == n + 3 ? 2 * n + 6 :
int long_ladder(int x) { return FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) -1; }

int bumped(int *counter) { return ++*counter; }

int test(int zero) {
    CHECK(sections(zero + 1) == 1244 && sections(zero) == 244 && sections(zero + 2) == 44 && sections(zero + 3) == 3);
    CHECK(sections(zero + 4) == 4 && sections(zero + 6) == -1 && sections(zero - 1) == 9);
    CHECK(into_a_loop(zero) == 56 && into_a_loop(zero + 1) == 11);
    CHECK(long_ladder(zero + 18) == 36 && long_ladder(zero + 20) == -1);

    int calls = zero, total = 0;
    CHECK(!(zero && calls++) && (zero || ++calls) && (calls || calls++) && (zero ? calls++ : calls) == 1);
    do { if (calls == 2) continue; total += calls; } while (++calls < 4);
    #pragma unroll 2
    for (int i = zero; i < 4; i++) switch (i) { case 1: continue; case 2: break; default: total += 100; }
    while (1) if (total++ > 205) break;
    CHECK(total == 207 && sizeof(calls++) == 4 && calls == 4);
    calls += bumped(&calls);
    CHECK(calls == 10);
    return 0;
}
