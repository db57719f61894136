//! Evaluates operations on constants, with the same [`Kernel`]s that the interpreter runs.

mod kernel;

pub use kernel::{CHUNK, Chunk, Kernel, Lane, Operand, Word, binary, ones, ternary, unary, vectorised};

use crate::{Attrs, Body, OpDef, Proposal, Type, Value};
use half::f16;
use smallvec::SmallVec;

/// The bits of an element-wise operation's result, given those of its operands.
pub fn evaluate(def: &OpDef, operands: &[(Type, u64)], result: Type) -> Option<u64> {
    if def.has_meaning() { evaluate_with(def, &Attrs::NONE, operands, result) } else { None }
}

fn evaluate_with(def: &OpDef, attrs: &Attrs, operands: &[(Type, u64)], result: Type) -> Option<u64> {
    let types: SmallVec<[Type; 4]> = operands.iter().map(|operand| operand.0.scalar()).collect();
    let kernel = def.kernel(attrs, &types, result.scalar())?;
    Some(kernel.one(std::array::from_fn(|index| operands.get(index).map_or(0, |operand| operand.1))))
}

/// A value that can stand for the result of `def` with no new operation.
pub fn fold(body: &mut Body, def: &OpDef, proposal: Proposal) -> Option<Value> {
    if def.has_kernel() && proposal.operands.iter().all(|&operand| body.as_constant(operand).is_some()) {
        let operands: SmallVec<[_; 4]> =
            proposal.operands.iter().filter_map(|&value| Some((body.ty(value), body.as_constant(value)?))).collect();
        if let Some(bits) = evaluate_with(def, proposal.attrs, &operands, proposal.result) {
            return Some(body.constant(proposal.result, canonical_nan(proposal, &operands, bits)));
        }
    }
    def.fold?(body, proposal)
}

/// Hosts differ in the sign of a NaN that arithmetic creates, and modules must not.
fn canonical_nan(proposal: Proposal, operands: &[(Type, u64)], bits: u64) -> u64 {
    let ty = proposal.result;
    let is_nan = |ty: Type, bits| ty.is_float() && float_from_bits(ty, bits).is_nan();
    let is_created = is_nan(ty, bits) && operands.iter().all(|&(from, bits)| from.is_float() && !is_nan(from, bits));
    if is_created { float_to_bits(ty, f64::NAN) } else { bits }
}

/// The value of one lane of the float type `ty`.
pub fn float_from_bits(ty: Type, bits: u64) -> f64 {
    match ty.bits() {
        16 => f16::from_bits(bits as u16).to_f64(),
        32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// Rounds to the nearest value of `ty`.
pub fn float_to_bits(ty: Type, value: f64) -> u64 {
    match ty.bits() {
        16 => round_to_half(value).to_bits().into(),
        32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}

/// Rounds once. Going through an `f32` would round twice, so that step rounds to odd.
#[inline]
pub fn round_to_half(value: f64) -> f16 {
    let near = value as f32;
    if f64::from(near) == value || !near.is_finite() {
        return f16::from_f32(near);
    }
    let towards_zero = near.to_bits() - u32::from(f64::from(near).abs() > value.abs());
    f16::from_f32(f32::from_bits(towards_zero | 1))
}
