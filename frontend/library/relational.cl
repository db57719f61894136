//! Comparisons, and choices among lanes and bits. Truth is 1 in a scalar and -1 in a vector, as with the operators.

#pragma overload T(real)
Bn isequal(Tn x, Tn y) { return x == y; }
Bn isnotequal(Tn x, Tn y) { return x != y; }
Bn isgreater(Tn x, Tn y) { return x > y; }
Bn isgreaterequal(Tn x, Tn y) { return x >= y; }
Bn isless(Tn x, Tn y) { return x < y; }
Bn islessequal(Tn x, Tn y) { return x <= y; }
Bn islessgreater(Tn x, Tn y) { return (x < y) | (x > y); }
Bn isordered(Tn x, Tn y) { return (x == x) & (y == y); }
Bn isunordered(Tn x, Tn y) { return (x != x) | (y != y); }
Bn isnan(Tn x) { return x != x; }
Bn isinf(Tn x) { return fabs(x) == INFINITY; }
Bn isfinite(Tn x) { return fabs(x) < INFINITY; }
Bn isnormal(Tn x) { return (fabs(x) >= LEAST_NORMAL) & isfinite(x); }
Bn signbit(Tn x) { return as_In(x) < (I)0; }

#pragma overload T(signed) n(1)
int any(T x) { return x < 0; }
int all(T x) { return x < 0; }

#pragma overload T(signed) n(2, 3, 4, 8, 16)

int any(Tn x) {
    T bits = 0;
    EACH_LANE(bits |= x[LANE]);
    return bits < 0;
}

int all(Tn x) { return !any(~x); }

#pragma overload T(integer, real)
Tn select(Tn a, Tn b, In condition) { return condition ? b : a; }
Tn select(Tn a, Tn b, Un condition) { return as_In(condition) ? b : a; }
Tn bitselect(Tn a, Tn b, Tn mask) { return as_Tn((Un)(as_Un(a) ^ (as_Un(a) ^ as_Un(b)) & as_Un(mask))); }

#pragma overload T(integer, real) n(2, 4, 8, 16) m(2, 4, 8, 16)
Tn shuffle(Tm x, Un mask) { return (Tn)(EACH_LANE(x[(uint)mask[LANE] % m])); }
Tn shuffle2(Tm x, Tm y, Un mask) { return (mask & (U)m) != (U)0 ? shuffle(y, mask) : shuffle(x, mask); }
