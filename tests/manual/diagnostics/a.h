#define ONE onr
int f(int one) { return ONE; }
