//! What an operation costs on a GPU, in units of an integer addition.

use aclspv_dialects::arith::*;
use aclspv_dialects::{math, raw, vector};
use aclspv_ir::{Body, Op, OpKind, Type};

/// The cost of a kind of operation. `ty` is the widest type that it works on.
pub fn of(kind: OpKind, ty: Type) -> u32 {
    let narrow = match kind {
        BITCAST | TRUNCI | vector::BUILD | vector::EXTRACT => return 1,
        MULI | POPCOUNT | CLZ | SITOFP | UITOFP | FPTOSI | FPTOUI | CONVERTF => 3,
        raw::PURE => return 3,
        MULHSI | MULHUI => 4,
        DIVF | math::SQRT | math::RSQRT | math::EXP2 | math::LOG2 | math::EXP | math::LOG | math::SIN | math::COS => 8,
        math::POW | math::TAN | math::ASIN | math::ACOS | math::ATAN | math::ATAN2 => 20,
        DIVUI | REMUI => 24,
        DIVSI | REMSI => 28,
        _ => 1,
    };
    // GPUs have 32-bit registers.
    narrow * ty.lanes() * if ty.bits() == 64 { 3 } else { 1 }
}

/// The same for an operation of a function.
pub fn of_op(body: &Body, op: Op) -> u32 {
    let types = body.operands(op).iter().chain(body.results(op)).map(|&value| body.ty(value));
    of(body.kind(op), types.max_by_key(|ty| ty.bits()).unwrap_or(Type::I32))
}
