float norm(float x) { return x * x; }
