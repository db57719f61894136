// A function for the device has only types that the profile has.
// flags: --disable float64
// twin: restrict(amp) => restrict(cpu)
double area(float side) restrict(amp); // error@8: 'double' needs the feature float64, which the profile 'vulkan1.3' lacks
void count(global double *total) restrict(amp); // error@27: 'double' needs the feature float64
struct Sample { double weights[2]; };
void add(struct Sample sample) restrict(amp); // error@24: 'double' needs the feature float64
// -----
// twin: restrict(amp) => restrict(cpu)
int sum(int count, ...) restrict(amp); // error@20: a function that runs on the device cannot be variadic
// -----
// twin: restrict(amp) => restrict(cpu)
void a(void) restrict(amp) throw(); // error@28: cannot have an exception specification
void b(void) noexcept restrict(amp); // error@14: cannot have an exception specification
void c(void) restrict(amp) throw(int, float) {} // error@28: cannot have an exception specification
__declspec(nothrow) void d(void) restrict(amp); // error@12: cannot have an exception specification
// -----
// twin: amp, cpu => amp
extern "C" void a(void) restrict(amp, cpu); // error@1: and the host cannot be 'extern "C"'
extern "C" { // error@1: and the host cannot be 'extern "C"'
void b(void) restrict(amp, cpu);
}
// -----
// twin: restrict(amp) => restrict(cpu)
virtual void f(void) restrict(amp); // error@1: a function that runs on the device cannot be 'virtual'
// -----
// twin: restrict(cpu) => restrict(amp, cpu)
int load(void) restrict(cpu) { return 1; } // note@5: it is declared here
int f(void) restrict(amp) { return load(); } // error@36: 'f' runs on the device, so it cannot call 'load', which is restrict(cpu)
// -----
// flags: --target host
// twin: restrict(amp) => restrict(amp, cpu)
int lane(void) restrict(amp) { return 1; } // note@5: it is declared here
int f(void) { return lane(); } // error@22: 'lane' runs only on the device
// -----
// twin: restrict(amp) => restrict(cpu)
int apply(int (*step)(int)) restrict(amp) { // error@17: function pointers are not allowed in device code
    return step(1); // error@12: device code cannot call through a function pointer
}
// -----
// No kernel needs to reach a cycle for it to be refused.
// twin: return even(n - 1); => return n;
int even(int n);
int odd(int n) { return even(n - 1); } // error@25: 'odd' is recursive // note@25: 'odd' calls 'even' here
int even(int n) { return n == 0 || odd(n - 1); } // note@36: 'even' calls 'odd' here
// -----
void a(void) restrict(gpu); // error@23: there is no restriction 'gpu'
void b(void) restrict(amp); // note@6: the other is here
void b(void) restrict(amp, cpu); // error@6: the restrictions of 'b' overlap
void c(void) restrict(amp) {}
void c(void) restrict(cpu) {}
