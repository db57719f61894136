//! C's objects and pointers in untyped memory. A `bool` is a byte, and a bit-field is reached byte by byte,
//! so that it touches nothing beyond its own bytes.
//!
//! ```text
//! %f = cl.load %p shift=2 width=3 : ui32   =>   %byte = arith.extui (mem.load %p : i8)
//!                                               %f = ((%byte >> 2) << 29) >> 29
//! ```

use aclspv_dialects::{arith, cl, keys, mem};
use aclspv_ir::{Attrs, Builder, OpKind, Sign, Type, Value};

/// The first bit of a bit-field, and its width.
fn bit_field(attrs: &Attrs) -> Option<(u32, u32)> {
    attrs.int(keys::WIDTH).map(|width| (attrs.int(keys::SHIFT).unwrap_or(0) as u32, width as u32))
}

/// The type in which the bits of a field are gathered.
fn word_for(ty: Type) -> Type {
    Type::int(ty.bits().max(32))
}

/// Moves bits towards the top, or with a negative count towards the bottom.
fn shifted(b: &mut Builder, bits: Value, count: i64) -> Value {
    b.apply_with(if count < 0 { arith::SHRUI } else { arith::SHLI }, bits, count.unsigned_abs())
}

pub fn load(b: &mut Builder, pointer: Value, ty: Type, attrs: &Attrs) -> Value {
    let stored = match bit_field(attrs) {
        Some((shift, width)) => load_bits(b, pointer, ty, shift, width),
        None => b.value(mem::LOAD, &[pointer], if ty.is_bool() { Type::I8 } else { ty.signless() }, attrs.clone()),
    };
    if ty.is_bool() { b.apply_with(arith::NE, stored, 0) } else { stored }
}

fn load_bits(b: &mut Builder, pointer: Value, ty: Type, shift: u32, width: u32) -> Value {
    let word = word_for(ty);
    let mut bits = b.constant(word, 0);
    for index in 0..i64::from((shift + width).div_ceil(8)) {
        let address = mem::offset_by_bytes(b, pointer, index);
        let byte = mem::load(b, address, Type::I8, 1);
        let byte = arith::resize(b, byte, word, false);
        let piece = shifted(b, byte, 8 * index - i64::from(shift));
        bits = b.apply(arith::ORI, &[bits, piece]);
    }
    let (unused, is_signed) = (u64::from(word.bits() - width), ty.sign() == Sign::Signed);
    let top = b.apply_with(arith::SHLI, bits, unused);
    let field = b.apply_with(if is_signed { arith::SHRSI } else { arith::SHRUI }, top, unused);
    if ty.is_bool() { field } else { arith::resize(b, field, ty.signless(), is_signed) }
}

pub fn store(b: &mut Builder, operands: &[Value], attrs: &Attrs) {
    let (pointer, value, ty) = (operands[0], operands[1], b.ty(operands[1]));
    let Some((shift, width)) = bit_field(attrs) else {
        let stored = if ty.is_bool() { arith::resize(b, value, Type::I8, false) } else { value };
        b.create(mem::STORE, &[pointer, stored], &[], attrs.clone());
        return;
    };
    let bits = arith::resize(b, value, word_for(ty), false);
    for index in 0..i64::from((shift + width).div_ceil(8)) {
        let mask = (((1u128 << width) - 1) << shift >> (8 * index)) as u64;
        let address = mem::offset_by_bytes(b, pointer, index);
        let old = mem::load(b, address, Type::I8, 1);
        let piece = shifted(b, bits, i64::from(shift) - 8 * index);
        let piece = arith::resize(b, piece, Type::I8, false);
        let halves = [b.apply_with(arith::ANDI, old, !mask), b.apply_with(arith::ANDI, piece, mask)];
        let merged = b.apply(arith::ORI, &halves);
        mem::store(b, address, merged, 1);
    }
}

pub fn difference(b: &mut Builder, pointers: &[Value], result: Type, stride: u64) -> Value {
    let bytes = b.value(mem::DIFF, pointers, result, Attrs::NONE);
    match stride.is_power_of_two() {
        true => b.apply_with(arith::SHRSI, bytes, stride.ilog2().into()),
        false => b.apply_with(arith::DIVSI, bytes, stride.max(1)),
    }
}

pub fn compare(b: &mut Builder, kind: OpKind, pointers: &[Value]) -> Value {
    let test = match kind {
        cl::EQ | cl::NE => b.apply(mem::EQ, pointers),
        cl::LT => b.apply(mem::LT, pointers),
        _ => b.apply(mem::LT, &[pointers[1], pointers[0]]),
    };
    if matches!(kind, cl::NE | cl::LE) { arith::not(b, test) } else { test }
}
