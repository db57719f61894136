// From OpenCL C 2.0 on, a plain pointer can point into any address space but __constant.
// flags: -cl-std=CL2.0
// flags: -cl-std=CL3.0 -O0
const int fixed[] = {5, 6};

int doubled(int *value) { return *value *= 2; }

int test(int zero) {
    int own[2] = {1, 2 + zero};
    int *any = own + 1;
    const int *either = zero ? any : fixed;
    CHECK(doubled(any) == 4 && own[1] == 4 && either[1] == 6 && any == &own[1] && any - own == 1);
    CHECK(to_private(any) == (private int *)any && to_global(any) == NULL && !to_local(any++) && any == own + 2);
    return 0;
}
