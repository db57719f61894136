//! The identities that need no new operation. Deeper algebra is in the peephole rules.

use super::{ANDI, BITCAST, EXTSI, EXTUI, SELECT, TRUNCI, XORI};
use aclspv_ir::rewrite::Rewrite;
use aclspv_ir::{Body, Builder, Op, Proposal, Value};

fn is(body: &Body, value: Value, bits: u64) -> bool {
    body.as_constant(value) == Some(bits & body.ty(value).mask())
}

/// The other operand, if one of the two is this constant.
fn beside(body: &Body, operands: &[Value], bits: u64) -> Option<Value> {
    (0..2).find(|&side| is(body, operands[side], bits)).map(|side| operands[1 - side])
}

pub fn neutral<const BITS: u64>(body: &mut Body, op: Proposal) -> Option<Value> {
    beside(body, op.operands, BITS)
}

/// For an operation that `BITS` leaves alone only from the right.
pub fn on_right<const BITS: u64>(body: &mut Body, op: Proposal) -> Option<Value> {
    is(body, op.operands[1], BITS).then_some(op.operands[0])
}

/// For an operation that gives `BITS` on equal operands.
pub fn with_itself<const BITS: u64>(body: &mut Body, op: Proposal) -> Option<Value> {
    (op.operands[0] == op.operands[1]).then(|| body.constant(op.result, BITS))
}

fn absorbing(body: &mut Body, op: Proposal, bits: u64) -> Option<Value> {
    beside(body, op.operands, bits).map(|_| body.constant(op.result, bits))
}

pub fn difference(body: &mut Body, op: Proposal) -> Option<Value> {
    on_right::<0>(body, op).or_else(|| with_itself::<0>(body, op))
}

pub fn product(body: &mut Body, op: Proposal) -> Option<Value> {
    neutral::<1>(body, op).or_else(|| absorbing(body, op, 0))
}

/// For "and" and "or": `NEUTRAL` changes nothing, and its complement absorbs all.
pub fn lattice<const NEUTRAL: u64>(body: &mut Body, op: Proposal) -> Option<Value> {
    let same = (op.operands[0] == op.operands[1]).then_some(op.operands[0]);
    same.or_else(|| neutral::<NEUTRAL>(body, op)).or_else(|| absorbing(body, op, !NEUTRAL))
}

pub fn exclusive_or(body: &mut Body, op: Proposal) -> Option<Value> {
    neutral::<0>(body, op).or_else(|| with_itself::<0>(body, op)).or_else(|| {
        let inner = body.operands(body.defined_by(op.operands[0], XORI)?);
        (inner[1] == op.operands[1]).then_some(inner[0])
    })
}

/// C turns a comparison into an `int`, and a condition compares that with zero again.
pub fn inequality(body: &mut Body, op: Proposal) -> Option<Value> {
    with_itself::<0>(body, op).or_else(|| {
        let tested = beside(body, op.operands, 0)?;
        if body.ty(tested) == op.result {
            return Some(tested);
        }
        let &[condition, yes, no] = body.operands(body.defined_by(tested, SELECT)?) else { return None };
        (body.as_constant(yes)? != 0 && is(body, no, 0) && body.ty(condition) == op.result).then_some(condition)
    })
}

pub fn select(body: &mut Body, op: Proposal) -> Option<Value> {
    let &[condition, yes, no] = op.operands else { return None };
    match body.as_constant(condition) {
        Some(0) => Some(no),
        Some(_) => Some(yes),
        None if yes == no || body.is_undef(no) => Some(yes),
        None if body.is_undef(yes) => Some(no),
        None => (body.ty(condition) == op.result && is(body, yes, 1) && is(body, no, 0)).then_some(condition),
    }
}

/// For a conversion that undoes the one before it, or changes nothing.
pub fn round_trip(body: &mut Body, op: Proposal) -> Option<Value> {
    let operand = op.operands[0];
    if body.is_undef(operand) {
        return Some(body.undef(op.result));
    }
    if body.ty(operand) == op.result {
        return Some(operand);
    }
    let lossless = body.defining_op(operand).filter(|&inner| matches!(body.kind(inner), BITCAST | EXTSI | EXTUI));
    lossless.map(|inner| body.operand(inner, 0)).filter(|&before| body.ty(before) == op.result)
}

/// Cutting an integer and widening it again is a mask, which needs no narrow type.
pub fn mask_for_round_trip(b: &mut Builder, widening: Op) -> Rewrite {
    let [narrow] = b.body.first_operands(widening);
    let wide = b.body.defined_by(narrow, TRUNCI).map(|cut| b.body.first_operands(cut));
    let wide = wide.filter(|&[wide]| b.ty(wide) == b.ty(b.body.result(widening)));
    wide.map(|[wide]| b.apply_with(ANDI, wide, b.ty(narrow).mask())).into()
}
