//! Dot products of four bytes. None can overflow a word, so only adding the accumulator needs to saturate.

#pragma overload
uint dot_4x8packed_uu_uint(uint a, uint b) { return dot_of_words(convert_int4(as_uchar4(a)), convert_int4(as_uchar4(b))); }
int dot_4x8packed_ss_int(uint a, uint b) { return dot_of_words(convert_int4(as_char4(a)), convert_int4(as_char4(b))); }
int dot_4x8packed_su_int(uint a, uint b) { return dot_of_words(convert_int4(as_char4(a)), convert_int4(as_uchar4(b))); }
int dot_4x8packed_us_int(uint a, uint b) { return dot_4x8packed_su_int(b, a); }

static int dot_of_words(int4 a, int4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

#pragma overload when(integer_dot)
uint dot_4x8packed_uu_uint(uint a, uint b) asm("arith.dotui");
int dot_4x8packed_ss_int(uint a, uint b) asm("arith.dotsi");
int dot_4x8packed_su_int(uint a, uint b) asm("arith.dotsui");

#pragma overload
uint dot_acc_sat_4x8packed_uu_uint(uint a, uint b, uint sum) { return add_sat(dot_4x8packed_uu_uint(a, b), sum); }
int dot_acc_sat_4x8packed_ss_int(uint a, uint b, int sum) { return add_sat(dot_4x8packed_ss_int(a, b), sum); }
int dot_acc_sat_4x8packed_su_int(uint a, uint b, int sum) { return add_sat(dot_4x8packed_su_int(a, b), sum); }
int dot_acc_sat_4x8packed_us_int(uint a, uint b, int sum) { return add_sat(dot_4x8packed_us_int(a, b), sum); }

uint dot(uchar4 a, uchar4 b) { return dot_4x8packed_uu_uint(as_uint(a), as_uint(b)); }
int dot(char4 a, char4 b) { return dot_4x8packed_ss_int(as_uint(a), as_uint(b)); }
int dot(char4 a, uchar4 b) { return dot_4x8packed_su_int(as_uint(a), as_uint(b)); }
int dot(uchar4 a, char4 b) { return dot_4x8packed_us_int(as_uint(a), as_uint(b)); }

uint dot_acc_sat(uchar4 a, uchar4 b, uint sum) { return add_sat(dot(a, b), sum); }
int dot_acc_sat(char4 a, char4 b, int sum) { return add_sat(dot(a, b), sum); }
int dot_acc_sat(char4 a, uchar4 b, int sum) { return add_sat(dot(a, b), sum); }
int dot_acc_sat(uchar4 a, char4 b, int sum) { return add_sat(dot(a, b), sum); }

uint arm_dot(uchar4 a, uchar4 b) { return dot(a, b); }
int arm_dot(char4 a, char4 b) { return dot(a, b); }
uint arm_dot_acc(uchar4 a, uchar4 b, uint sum) { return dot(a, b) + sum; }
int arm_dot_acc(char4 a, char4 b, int sum) { return (uint)dot(a, b) + sum; }
uint arm_dot_acc(ushort2 a, ushort2 b, uint sum) { return (uint)a.x * b.x + (uint)a.y * b.y + sum; }
int arm_dot_acc(short2 a, short2 b, int sum) { return (uint)(a.x * b.x) + (uint)(a.y * b.y) + sum; }
uint arm_dot_acc_sat(uchar4 a, uchar4 b, uint sum) { return dot_acc_sat(a, b, sum); }
int arm_dot_acc_sat(char4 a, char4 b, int sum) { return dot_acc_sat(a, b, sum); }
