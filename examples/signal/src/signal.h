#define SIGNAL_OP(name) __attribute__((annotate("aclspv_op(" #name ")")))

typedef struct { float re, im; } complex;

complex cadd(complex a, complex b) SIGNAL_OP(complex.add);
complex cmul(complex a, complex b) SIGNAL_OP(complex.mul);
complex conj(complex a) SIGNAL_OP(complex.conj);
float cnorm(complex a) SIGNAL_OP(complex.norm);

int correlate(uint taps, uint samples, int sum) SIGNAL_OP(dot.accumulate);
