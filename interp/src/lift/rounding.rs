//! Rounding in other directions than to the nearest, and denormals that flush to zero.
//!
//! The machine rounds to the nearest. A directed result is that one or its neighbour, so the error of the nearest is
//! worked out exactly, and its sign says whether to step.
//!
//! ```text
//! %r = arith.addf %a, %b        %r = arith.addf %a, %b;  %e = (%a + %b) - %r;  step(%r, %e)
//! ```

use super::term::Term;
use aclspv_dialects::spirv::enums::{ExecutionMode, FPRoundingMode};
use aclspv_dialects::spirv::{Mode, Operand};
use aclspv_dialects::{arith, math};
use aclspv_ir::{Attrs, Body, Builder, Context, Op, OpKind, Type, Values};
use std::cell::RefCell;

/// The operations whose result is defined by one rounding.
const ROUNDED: [OpKind; 6] = [arith::ADDF, arith::SUBF, arith::MULF, arith::CONVERTF, arith::SITOFP, arith::UITOFP];

/// Rewrites the float operations of a body as the execution modes of its entry point ask.
pub fn apply_modes(cx: &mut Context, body: &mut Body, modes: &[Mode]) {
    let widths = |wanted| {
        let operands = modes.iter().filter(|mode| mode.0 == wanted).flat_map(|mode| &mode.1);
        operands.fold(0, |all, width| if let Operand::Literal(width) = width { all | *width as u32 } else { all })
    };
    let (flushed, truncated) = (widths(ExecutionMode::DenormFlushToZero), widths(ExecutionMode::RoundingModeRTZ));
    if flushed | truncated == 0 || body.is_empty() {
        return;
    }
    for op in body.walk() {
        let (kind, operands, &[result]) = (body.kind(op), Values::from(body.operands(op)), body.results(op)) else {
            continue;
        };
        let ty = body.ty(result);
        let is_affected = operands.iter().chain([&result]).any(|&value| is_among(body.ty(value), flushed | truncated));
        if !is_affected || !computes(body, op) {
            continue;
        }
        let builder = RefCell::new(Builder::before(cx, body, op));
        let operands = Vec::from_iter(operands.iter().map(|&value| flush(Term::new(&builder, |_| value), flushed)));
        let mode = if is_among(ty, truncated) { FPRoundingMode::RTZ } else { FPRoundingMode::RTE };
        let new = flush(rounded(kind, &operands, ty, mode), flushed).value;
        body.replace(op, &[new]);
    }
}

/// Whether it is arithmetic, and does not only move bits.
fn computes(body: &Body, op: Op) -> bool {
    body.def(op).eval.is_some() && !matches!(body.kind(op), arith::SELECT | arith::BITCAST)
}

/// `widths` are those of floats, or-ed together.
fn is_among(ty: Type, widths: u32) -> bool {
    ty.is_float() && ty.bits() & widths != 0
}

fn flush(float: Term, widths: u32) -> Term {
    if !is_among(float.ty, widths) {
        return float;
    }
    let least_normal = match float.ty.bits() {
        16 => f64::from(half::f16::MIN_POSITIVE),
        32 => f64::from(f32::MIN_POSITIVE),
        _ => f64::MIN_POSITIVE,
    };
    float.apply(math::ABSF).less(least_normal).select(float * 0.0, float)
}

/// The operation, with a result of the type `ty` that is rounded by `mode`.
pub fn rounded<'t>(kind: OpKind, operands: &[Term<'t>], ty: Type, mode: FPRoundingMode) -> Term<'t> {
    let values: Values = operands.iter().map(|operand| operand.value).collect();
    let nearest = operands[0].then(|b| b.value(kind, &values, ty, Attrs::NONE));
    if mode == FPRoundingMode::RTE || !ROUNDED.contains(&kind) {
        return nearest;
    }
    let error = error_of(kind, operands, nearest);
    let (is_low, is_high) = (error.like(0.0).less(error), error.less(0.0));
    let bits = nearest.convert(arith::BITCAST, Type::int(ty.bits()));
    let is_negative = bits.less(0);
    let (up, down) = match mode {
        FPRoundingMode::RTP => (is_low, is_low & !is_low),
        FPRoundingMode::RTN => (is_high & !is_high, is_high),
        _ => (is_low & is_negative, is_high & !is_negative),
    };
    // Floats of one sign are in the order of their bits.
    let stepped = (up ^ is_negative).select(bits + 1, bits - 1);
    (up | down).select(stepped, bits).convert(arith::BITCAST, ty)
}

/// A double with the sign of the exact result less `nearest`. It is 0 or a NaN where `nearest` is exact.
fn error_of<'t>(kind: OpKind, operands: &[Term<'t>], nearest: Term<'t>) -> Term<'t> {
    let double = |float: Term<'t>| float.convert(arith::CONVERTF, Type::F64);
    let (first, last, nearest) = (operands[0], operands[operands.len() - 1], double(nearest));
    if !first.ty.is_float() {
        // Each half of the integer is exact as a double.
        let whole = first.resize(Type::I64, kind == arith::SITOFP);
        let [high, low] = [whole & !0xffff_ffff_i64, whole & 0xffff_ffff_i64].map(|part| part.convert(kind, Type::F64));
        return high - nearest + low;
    }
    let (a, b) = (double(first), if kind == arith::SUBF { -double(last) } else { double(last) });
    let error = match kind {
        arith::CONVERTF => a - nearest,
        arith::MULF => {
            let operands = [a, b, -nearest].map(|term| term.value);
            a.then(|builder| builder.apply(math::MAD, &operands))
        }
        _ => {
            let sum = a + b;
            let from_b = sum - a;
            (sum - nearest) + ((a - (sum - from_b)) + (b - from_b))
        }
    };
    let has_overflowed = nearest.apply(math::ISINF) & !a.apply(math::ISINF) & !b.apply(math::ISINF);
    has_overflowed.select(-nearest, error)
}
