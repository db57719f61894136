// RUN: check-device-rules,lower-cl
// The rules see a function that no kernel calls, and lowering then drops it.
// CHECK: func.func @k
// CHECK-NOT: @unused
int later(int n);
int unused(int n) { return later(n); }
kernel void k(global int *p) { *p = 1; }

// -----
int counter; // ERROR: mutable globals such as 'counter' are not allowed in device code
kernel void k(void) {}
