float norm(float x);

kernel void solve(global float *x) { *x = norm(*x); }
