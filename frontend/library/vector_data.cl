//! Vector loads and stores, which need only an element's alignment. The half forms move bits, so any device has them.

#pragma overload T(integer, real) n(2, 3, 4, 8, 16)

Tn vloadn(size_t offset, const T *p) {
    p += offset * n;
    return (Tn)(EACH_LANE(p[LANE]));
}

void vstoren(Tn data, size_t offset, T *p) {
    p += offset * n;
    EACH_LANE(p[LANE] = data[LANE]);
}

#pragma overload n(1)
float vload_halfn(size_t offset, const half *p) { return decode((uint)((const space ushort *)p)[offset]); }

#pragma overload T(float, double) n(1)
void vstore_halfn_R(T data, size_t offset, half *p) { ((space ushort *)p)[offset] = encode_R(data); }

#pragma overload n(2, 3, 4, 8, 16)
floatn vload_halfn(size_t offset, const half *p) {
    return decode(convert_uintn(vloadn(offset, (const space ushort *)p)));
}

#pragma overload T(float, double) n(2, 3, 4, 8, 16)
void vstore_halfn_R(Tn data, size_t offset, half *p) { EACH_LANE(vstore_half_R(data[LANE], offset * n + LANE, p)); }

// The aligned forms differ only in stepping over a fourth lane where there are three.
#pragma overload
floatn vloada_halfn(size_t offset, const half *p) { return vload_halfn(0, p + offset * vec_step(floatn)); }

#pragma overload T(float, double)
void vstorea_halfn_R(Tn data, size_t offset, half *p) { vstore_halfn_R(data, 0, p + offset * vec_step(Tn)); }
void vstorea_halfn(Tn data, size_t offset, half *p) { vstorea_halfn_rte(data, offset, p); }
void vstore_halfn(Tn data, size_t offset, half *p) { vstore_halfn_rte(data, offset, p); }
