//! Reading a value out of the little-endian bytes of a row of scalars.
//! Invariant: it computes in words, so it needs no 64-bit integers that the source did not use.
//!
//! ```text
//! read([%a: i8, %b: i8, %c: i16], 0, i32)   =>   %a | %b << 8 | %c << 16
//! ```

use aclspv_dialects::{arith, vector};
use aclspv_ir::{Builder, Type, Value, Values};
use smallvec::{SmallVec, smallvec};

/// The value of type `ty` whose bytes are those of `row` from `start` on.
pub fn read(b: &mut Builder, row: &[Value], start: u32, ty: Type) -> Value {
    let lane = ty.scalar();
    let lanes: Values = (0..ty.lanes()).map(|index| read_scalar(b, row, start + index * lane.size(), lane)).collect();
    vector::build(b, &lanes)
}

fn read_scalar(b: &mut Builder, row: &[Value], start: u32, ty: Type) -> Value {
    let overlapping = overlapping(b, 0, row, start, ty);
    if let [(offset, scalar)] = overlapping[..]
        && offset == start
        && b.ty(scalar).size() == ty.size()
    {
        return b.convert(arith::BITCAST, scalar, ty);
    }
    if ty.size() == 8 {
        let halves = read(b, row, start, Type::I32.with_lanes(2));
        return vector::reinterpret(b, halves, ty);
    }
    let mut joined = b.constant(Type::I32, 0);
    for (offset, scalar) in overlapping {
        let words = words(b, scalar);
        for (offset, word) in self::overlapping(b, offset, &words, start, ty) {
            let direction = if offset < start { arith::SHRUI } else { arith::SHLI };
            let placed = b.apply_with(direction, word, (offset.abs_diff(start) * 8).into());
            joined = b.apply(arith::ORI, &[joined, placed]);
        }
    }
    let bits = arith::resize(b, joined, Type::int(ty.bits()), false);
    b.convert(arith::BITCAST, bits, ty)
}

/// The scalars of a row at `offset` that share a byte with a `ty` at `start`, each with its own offset.
fn overlapping(b: &Builder, mut offset: u32, row: &[Value], start: u32, ty: Type) -> SmallVec<[(u32, Value); 4]> {
    let mut found = SmallVec::new();
    for &scalar in row {
        let end = offset + b.ty(scalar).size();
        if end > start && offset < start + ty.size() {
            found.push((offset, scalar));
        }
        offset = end;
    }
    found
}

/// The bits of a scalar as one word, filled with zeros, or as two.
fn words(b: &mut Builder, scalar: Value) -> Values {
    if b.ty(scalar).size() == 8 {
        let halves = vector::reinterpret(b, scalar, Type::I32.with_lanes(2));
        return vector::lanes(b, halves);
    }
    let bits = b.convert(arith::BITCAST, scalar, Type::int(b.ty(scalar).bits()));
    smallvec![arith::resize(b, bits, Type::I32, false)]
}
