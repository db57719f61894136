//! Intel's sub-group functions. In a block, each work-item takes one element of each row of a sub-group's width.

#pragma overload T(integer, real)
Tn intel_sub_group_shuffle(Tn x, uint lane) asm("gpu.subgroup_shuffle");
Tn intel_sub_group_shuffle_xor(Tn x, uint mask) { return sub_group_shuffle_xor(x, mask); }

Tn intel_sub_group_shuffle_down(Tn current, Tn next, uint delta) {
    uint size = get_max_sub_group_size(), lane = get_sub_group_local_id() + delta;
    Tn near = sub_group_shuffle(current, lane & size - 1), far = sub_group_shuffle(next, lane & size - 1);
    return lane < size ? near : far;
}

Tn intel_sub_group_shuffle_up(Tn previous, Tn current, uint delta) {
    return intel_sub_group_shuffle_down(previous, current, get_max_sub_group_size() - delta);
}

#pragma overload T(char, uchar, short, ushort)
Tn intel_sub_group_broadcast(Tn x, uint lane) asm("gpu.subgroup_shuffle");

#pragma overload T(unsigned)
#define BLOCK_ELEMENT p[LANE * get_max_sub_group_size() + get_sub_group_local_id()]

// The second argument is there only to give the width.
static Tn read_block(const shared T *p, Tn like) { return (Tn)(EACH_LANE(BLOCK_ELEMENT)); }

#pragma overload T(unsigned) n(1)
static void write_block(shared T *p, Tn data) { p[get_sub_group_local_id()] = data; }

#pragma overload T(unsigned) n(2, 4, 8, 16)
static void write_block(shared T *p, Tn data) { EACH_LANE(BLOCK_ELEMENT = data[LANE]); }

#pragma overload
uint intel_sub_group_block_read(const shared uint *p) { return read_block(p, (uint)0); }
uint2 intel_sub_group_block_read2(const shared uint *p) { return read_block(p, (uint2)0); }
uint4 intel_sub_group_block_read4(const shared uint *p) { return read_block(p, (uint4)0); }
uint8 intel_sub_group_block_read8(const shared uint *p) { return read_block(p, (uint8)0); }
void intel_sub_group_block_write(shared uint *p, uint data) { write_block(p, data); }
void intel_sub_group_block_write2(shared uint *p, uint2 data) { write_block(p, data); }
void intel_sub_group_block_write4(shared uint *p, uint4 data) { write_block(p, data); }
void intel_sub_group_block_write8(shared uint *p, uint8 data) { write_block(p, data); }

#pragma overload
uint intel_sub_group_block_read_ui(const shared uint *p) { return read_block(p, (uint)0); }
uint2 intel_sub_group_block_read_ui2(const shared uint *p) { return read_block(p, (uint2)0); }
uint4 intel_sub_group_block_read_ui4(const shared uint *p) { return read_block(p, (uint4)0); }
uint8 intel_sub_group_block_read_ui8(const shared uint *p) { return read_block(p, (uint8)0); }
void intel_sub_group_block_write_ui(shared uint *p, uint data) { write_block(p, data); }
void intel_sub_group_block_write_ui2(shared uint *p, uint2 data) { write_block(p, data); }
void intel_sub_group_block_write_ui4(shared uint *p, uint4 data) { write_block(p, data); }
void intel_sub_group_block_write_ui8(shared uint *p, uint8 data) { write_block(p, data); }

#pragma overload
uchar intel_sub_group_block_read_uc(const shared uchar *p) { return read_block(p, (uchar)0); }
uchar2 intel_sub_group_block_read_uc2(const shared uchar *p) { return read_block(p, (uchar2)0); }
uchar4 intel_sub_group_block_read_uc4(const shared uchar *p) { return read_block(p, (uchar4)0); }
uchar8 intel_sub_group_block_read_uc8(const shared uchar *p) { return read_block(p, (uchar8)0); }
uchar16 intel_sub_group_block_read_uc16(const shared uchar *p) { return read_block(p, (uchar16)0); }
void intel_sub_group_block_write_uc(shared uchar *p, uchar data) { write_block(p, data); }
void intel_sub_group_block_write_uc2(shared uchar *p, uchar2 data) { write_block(p, data); }
void intel_sub_group_block_write_uc4(shared uchar *p, uchar4 data) { write_block(p, data); }
void intel_sub_group_block_write_uc8(shared uchar *p, uchar8 data) { write_block(p, data); }
void intel_sub_group_block_write_uc16(shared uchar *p, uchar16 data) { write_block(p, data); }

#pragma overload
ushort intel_sub_group_block_read_us(const shared ushort *p) { return read_block(p, (ushort)0); }
ushort2 intel_sub_group_block_read_us2(const shared ushort *p) { return read_block(p, (ushort2)0); }
ushort4 intel_sub_group_block_read_us4(const shared ushort *p) { return read_block(p, (ushort4)0); }
ushort8 intel_sub_group_block_read_us8(const shared ushort *p) { return read_block(p, (ushort8)0); }
ushort16 intel_sub_group_block_read_us16(const shared ushort *p) { return read_block(p, (ushort16)0); }
void intel_sub_group_block_write_us(shared ushort *p, ushort data) { write_block(p, data); }
void intel_sub_group_block_write_us2(shared ushort *p, ushort2 data) { write_block(p, data); }
void intel_sub_group_block_write_us4(shared ushort *p, ushort4 data) { write_block(p, data); }
void intel_sub_group_block_write_us8(shared ushort *p, ushort8 data) { write_block(p, data); }
void intel_sub_group_block_write_us16(shared ushort *p, ushort16 data) { write_block(p, data); }

#pragma overload
ulong intel_sub_group_block_read_ul(const shared ulong *p) { return read_block(p, (ulong)0); }
ulong2 intel_sub_group_block_read_ul2(const shared ulong *p) { return read_block(p, (ulong2)0); }
ulong4 intel_sub_group_block_read_ul4(const shared ulong *p) { return read_block(p, (ulong4)0); }
ulong8 intel_sub_group_block_read_ul8(const shared ulong *p) { return read_block(p, (ulong8)0); }
void intel_sub_group_block_write_ul(shared ulong *p, ulong data) { write_block(p, data); }
void intel_sub_group_block_write_ul2(shared ulong *p, ulong2 data) { write_block(p, data); }
void intel_sub_group_block_write_ul4(shared ulong *p, ulong4 data) { write_block(p, data); }
void intel_sub_group_block_write_ul8(shared ulong *p, ulong8 data) { write_block(p, data); }
