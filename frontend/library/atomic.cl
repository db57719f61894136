//! Atomics. Those of OpenCL 1.x are relaxed operations; those of C11 put fences around them.

#pragma overload T(int, long)
T atomic_min(volatile shared T *p, T x) asm("mem.atomic_minsi");
T atomic_max(volatile shared T *p, T x) asm("mem.atomic_maxsi");

#pragma overload T(uint, ulong)
T atomic_min(volatile shared T *p, T x) asm("mem.atomic_minui");
T atomic_max(volatile shared T *p, T x) asm("mem.atomic_maxui");

#pragma overload T(int, uint, long, ulong) OP(add, sub, and, or, xor, min, max)
T atomic_add(volatile shared T *p, T x) asm("mem.atomic_add");
T atomic_sub(volatile shared T *p, T x) asm("mem.atomic_sub");
T atomic_and(volatile shared T *p, T x) asm("mem.atomic_and");
T atomic_or(volatile shared T *p, T x) asm("mem.atomic_or");
T atomic_xor(volatile shared T *p, T x) asm("mem.atomic_xor");
T atomic_xchg(volatile shared T *p, T x) asm("mem.atomic_exchange");
T atomic_cmpxchg(volatile shared T *p, T expected, T x) asm("mem.atomic_compare_exchange");
T atomic_inc(volatile shared T *p) { return atomic_add(p, 1); }
T atomic_dec(volatile shared T *p) { return atomic_sub(p, 1); }

T atom_OP(volatile shared T *p, T x) { return atomic_OP(p, x); }
T atom_xchg(volatile shared T *p, T x) asm("mem.atomic_exchange");
T atom_cmpxchg(volatile shared T *p, T expected, T x) asm("mem.atomic_compare_exchange");
T atom_inc(volatile shared T *p) { return atomic_add(p, 1); }
T atom_dec(volatile shared T *p) { return atomic_sub(p, 1); }

static T update_OP(volatile shared T *p, T x) { return atomic_OP(p, x); }

#pragma overload T(float, double) OP(add, sub, min, max)
T atomic_xchg(volatile shared T *p, T x) { return as_T(atomic_xchg((volatile space U *)p, as_U(x))); }

static T update_OP(volatile shared T *p, T x) {
    volatile space U *bits = (volatile space U *)p;
    U found = __builtin_op(U, "mem.atomic_load", bits), expected;
    do {
        expected = found;
        found = atomic_cmpxchg(bits, expected, as_U(combine_OP(as_T(expected), x)));
    } while (found != expected);
    return as_T(found);
}

#pragma overload T(float) OP(add, sub) when(float32_atomic_add)
static T update_OP(volatile shared T *p, T x) { return __builtin_op(T, "mem.atomic_addf", p, ADDEND_OP); }

#pragma overload T(double) OP(add, sub) when(float64_atomic_add)
static T update_OP(volatile shared T *p, T x) { return __builtin_op(T, "mem.atomic_addf", p, ADDEND_OP); }

#pragma overload T(float) OP(min, max) when(float32_atomic_min_max)
static T update_OP(volatile shared T *p, T x) { return __builtin_op(T, "mem.ATOMIC_OP", p, x); }

#pragma overload
#define ADDEND_add x
#define ADDEND_sub -x
#define ATOMIC_min atomic_minf
#define ATOMIC_max atomic_maxf
#define RELAXED 0
#define ACQUIRE 2
#define RELEASE 3
#define SEQ_CST 5
#define BITS ((volatile space U *)p)

static void fence_before(memory_order order) { order >= RELEASE ? mem_fence(MEMORY_FENCES) : (void)0; }
static void fence_after(memory_order order) { order != RELAXED && order != RELEASE ? mem_fence(MEMORY_FENCES) : (void)0; }

void atomic_work_item_fence(cl_mem_fence_flags flags, memory_order order, memory_scope scope) {
    order != RELAXED ? mem_fence(flags) : (void)0;
}

bool atomic_flag_test_and_set(volatile shared atomic_int *p) { return atomic_exchange(p, 1); }
void atomic_flag_clear(volatile shared atomic_int *p) { atomic_store(p, 0); }
void atomic_flag_clear_explicit(volatile shared atomic_int *p, memory_order order) { atomic_store_explicit(p, 0, order); }

void atomic_flag_clear_explicit(volatile shared atomic_int *p, memory_order order, memory_scope scope) {
    atomic_store_explicit(p, 0, order);
}

bool atomic_flag_test_and_set_explicit(volatile shared atomic_int *p, memory_order order) {
    return atomic_exchange_explicit(p, 1, order);
}

bool atomic_flag_test_and_set_explicit(volatile shared atomic_int *p, memory_order order, memory_scope scope) {
    return atomic_exchange_explicit(p, 1, order);
}

#pragma overload T(int, uint, long, ulong, float, double) OP(add, sub, and, or, xor, min, max)

void atomic_init(volatile shared atomic_T *p, T x) { *BITS = as_U(x); }

T atomic_load_explicit(const volatile shared atomic_T *p, memory_order order) {
    U found = __builtin_op(U, "mem.atomic_load", BITS);
    fence_after(order);
    return as_T(found);
}

void atomic_store_explicit(volatile shared atomic_T *p, T x, memory_order order) {
    fence_before(order);
    __builtin_op(void, "mem.atomic_store", BITS, as_U(x));
    fence_after(order);
}

T atomic_exchange_explicit(volatile shared atomic_T *p, T x, memory_order order) {
    fence_before(order);
    U found = atomic_xchg(BITS, as_U(x));
    fence_after(order);
    return as_T(found);
}

T atomic_fetch_OP_explicit(volatile shared atomic_T *p, T x, memory_order order) {
    fence_before(order);
    T found = update_OP((volatile space T *)p, x);
    fence_after(order);
    return found;
}

T atomic_load(const volatile shared atomic_T *p) { return atomic_load_explicit(p, SEQ_CST); }
void atomic_store(volatile shared atomic_T *p, T x) { atomic_store_explicit(p, x, SEQ_CST); }
T atomic_exchange(volatile shared atomic_T *p, T x) { return atomic_exchange_explicit(p, x, SEQ_CST); }
T atomic_fetch_OP(volatile shared atomic_T *p, T x) { return atomic_fetch_OP_explicit(p, x, SEQ_CST); }

// Every atomic has the device's scope, which includes the others.
T atomic_load_explicit(const volatile shared atomic_T *p, memory_order order, memory_scope scope) {
    return atomic_load_explicit(p, order);
}

void atomic_store_explicit(volatile shared atomic_T *p, T x, memory_order order, memory_scope scope) {
    atomic_store_explicit(p, x, order);
}

T atomic_exchange_explicit(volatile shared atomic_T *p, T x, memory_order order, memory_scope scope) {
    return atomic_exchange_explicit(p, x, order);
}

T atomic_fetch_OP_explicit(volatile shared atomic_T *p, T x, memory_order order, memory_scope scope) {
    return atomic_fetch_OP_explicit(p, x, order);
}

#pragma overload T(int, uint, long, ulong, float, double) OP(strong, weak)

bool atomic_compare_exchange_OP_explicit(volatile shared atomic_T *p, T *expected, T x, memory_order success,
                                         memory_order failure) {
    fence_before(success);
    U wanted = as_U(*expected), found = atomic_cmpxchg(BITS, wanted, as_U(x));
    fence_after(failure == RELAXED ? success : ACQUIRE);
    if (found != wanted) *expected = as_T(found);
    return found == wanted;
}

bool atomic_compare_exchange_OP_explicit(volatile shared atomic_T *p, T *expected, T x, memory_order success,
                                         memory_order failure, memory_scope scope) {
    return atomic_compare_exchange_OP_explicit(p, expected, x, success, failure);
}

bool atomic_compare_exchange_OP(volatile shared atomic_T *p, T *expected, T x) {
    return atomic_compare_exchange_OP_explicit(p, expected, x, SEQ_CST, SEQ_CST);
}
