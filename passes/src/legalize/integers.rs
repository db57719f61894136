//! The integer operations that Vulkan lacks at some widths, or leaves undefined for some operands.
//!
//! ```text
//! %r = arith.remsi %a, %b    =>    %q = arith.divsi %a, %b
//!                                  %whole = arith.muli %q, %b
//!                                  %r = arith.subi %a, %whole
//! ```

use super::State;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::arith::*;
use aclspv_ir::rewrite::Rewrite;
use aclspv_ir::{Builder, Op, Type, Value};

/// Vulkan leaves a remainder of negative operands undefined.
pub fn signed_remainder(b: &mut Builder, op: Op, _: &mut State) -> Result<Rewrite> {
    let [left, right] = [0, 1].map(|index| b.body.operand(op, index));
    let quotient = b.apply(DIVSI, &[left, right]);
    let whole = b.apply(MULI, &[quotient, right]);
    Ok(b.apply(SUBI, &[left, whole]).into())
}

/// A count past the width wraps round in OpenCL, and is undefined in SPIR-V.
pub fn mask_shift_count(b: &mut Builder, op: Op, state: &mut State) -> Result<Rewrite> {
    let [_, count] = b.body.first_operands(op);
    let greatest = u64::from(b.ty(count).bits() - 1);
    if state.known.of(b.body, count).max > greatest {
        let masked = b.apply_with(ANDI, count, greatest);
        b.body.set_operand(op, 1, masked);
    }
    Ok(Rewrite::Done)
}

/// The high half of a product. Most drivers have an instruction for it only at 32 bits, and WGSL has none.
pub fn high_product(b: &mut Builder, op: Op, state: &mut State) -> Result<Rewrite> {
    let ([left, right], is_signed) = ([0, 1].map(|index| b.body.operand(op, index)), b.body.kind(op) == MULHSI);
    let ty = b.ty(left);
    if ty.bits() < 32 {
        let factors = [left, right].map(|factor| resize(b, factor, Type::I32.with_lanes(ty.lanes()), is_signed));
        let product = b.apply(MULI, &factors);
        let high = b.apply_with(SHRUI, product, ty.bits().into());
        return Ok(b.convert(TRUNCI, high, ty).into());
    }
    let lacks_instruction = state.is_web || ty.bits() == 64 && !state.has_wide_mul_hi;
    Ok(lacks_instruction.then(|| long_multiplication(b, left, right, is_signed)).into())
}

/// Vulkan counts and reverses bits only in words.
pub fn bits_by_words(b: &mut Builder, op: Op, _: &mut State) -> Result<Rewrite> {
    let [value] = b.body.first_operands(op);
    Ok((b.ty(value).bits() != 32).then(|| by_words(b, op, value)).into())
}

/// The high half of a product, from the operands' halves.
pub fn long_multiplication(b: &mut Builder, left: Value, right: Value, is_signed: bool) -> Value {
    let half = u64::from(b.ty(left).bits() / 2);
    let split = |b: &mut Builder, value| [b.apply_with(ANDI, value, (1 << half) - 1), b.apply_with(SHRUI, value, half)];
    let multiply_add = |b: &mut Builder, factors: [Value; 2], addend| {
        let product = b.apply(MULI, &factors);
        b.apply(ADDI, &[product, addend])
    };
    let ([left_low, left_high], [right_low, right_high]) = (split(b, left), split(b, right));
    let lowest = b.apply(MULI, &[left_low, right_low]);
    let carry = b.apply_with(SHRUI, lowest, half);
    let first = multiply_add(b, [left_high, right_low], carry);
    let [first_low, first_high] = split(b, first);
    let second = multiply_add(b, [left_low, right_high], first_low);
    let second_high = b.apply_with(SHRUI, second, half);
    let highest = multiply_add(b, [left_high, right_high], first_high);
    let mut high = b.apply(ADDI, &[highest, second_high]);
    if is_signed {
        for (factor, other) in [(left, right), (right, left)] {
            let sign = b.apply_with(SHRSI, factor, 2 * half - 1);
            let excess = b.apply(ANDI, &[sign, other]);
            high = b.apply(SUBI, &[high, excess]);
        }
    }
    high
}

/// Counts or reverses the bits of an integer of 8, 16 or 64 bits, with the operations for 32.
pub fn by_words(b: &mut Builder, op: Op, value: Value) -> Value {
    let (kind, ty) = (b.body.kind(op), b.ty(value));
    let on_word = |b: &mut Builder, part| {
        let word = resize(b, part, Type::I32.with_lanes(ty.lanes()), false);
        b.apply(kind, &[word])
    };
    let low = on_word(b, value);
    if ty.bits() < 32 {
        let spare = u64::from(32 - ty.bits());
        let exact =
            if kind == POPCOUNT { low } else { b.apply_with(if kind == CLZ { SUBI } else { SHRUI }, low, spare) };
        return b.convert(TRUNCI, exact, ty);
    }
    let high = b.apply_with(SHRUI, value, 32);
    let high = on_word(b, high);
    if kind == REVERSE {
        let [low, high] = [low, high].map(|word| b.convert(EXTUI, word, ty));
        let low = b.apply_with(SHLI, low, 32);
        return b.apply(ORI, &[low, high]);
    }
    let mut count = b.apply(ADDI, &[low, high]);
    if kind == CLZ {
        let is_high_empty = b.apply_with(EQ, high, 32);
        count = b.apply(SELECT, &[is_high_empty, count, high]);
    }
    b.convert(EXTUI, count, ty)
}
