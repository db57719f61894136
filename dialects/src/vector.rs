//! Vectors are built from scalars and taken apart again. Swizzles and insertions are those two, which fold.

use crate::{arith, ensure, keys};
use aclspv_ir::Class::{Any, Number, Rest, Vector};
use aclspv_ir::{
    AttrKind, Attrs, Body, Builder, Op, OpDef, Proposal, Surroundings, Traits, Type, Value, ValueDef, Values, ops,
};

const PURE: OpDef = OpDef::new().with(Traits::PURE);

ops! {
    /// Moving lanes into and out of vectors.
    dialect vector;

    /// A vector of these scalars.
    BUILD "build" = PURE.takes(&[Rest]).gives(&[Vector]).verify(verify_build).fold(fold_build);
    /// The scalar in `lane`.
    EXTRACT "extract" as Extract(vector; lane: u32 = keys::LANE) =
        PURE.takes(&[Vector]).gives(&[Any]).attrs(&[(keys::LANE, AttrKind::Int)]).verify(verify_extract).fold(fold_extract);
    /// The same little-endian bytes in another number of lanes. Either side may be a scalar.
    BITCAST "bitcast" = PURE.takes(&[Number]).gives(&[Number]).verify(verify_bitcast).expand(expand_bitcast);
}

/// Builds the vector of these lanes. One scalar stays as it is.
pub fn build(b: &mut Builder, lanes: &[Value]) -> Value {
    match *lanes {
        [scalar] => scalar,
        _ => b.value(BUILD, lanes, b.ty(lanes[0]).with_lanes(lanes.len() as u32), Attrs::NONE),
    }
}

/// Builds the vector with `scalar` in each lane.
pub fn splat(b: &mut Builder, scalar: Value, lanes: u32) -> Value {
    build(b, &Values::from_elem(scalar, lanes as usize))
}

/// One lane of a vector. A scalar is each of its own lanes.
pub fn extract(b: &mut Builder, vector: Value, lane: u32) -> Value {
    let ty = b.ty(vector);
    if !ty.is_vector() {
        return vector;
    }
    known_lane(b.body, vector, lane)
        .unwrap_or_else(|| b.value(EXTRACT, &[vector], ty.scalar(), Attrs::of(keys::LANE, lane)))
}

/// Builds each lane of a vector. A scalar is its own one lane.
pub fn lanes(b: &mut Builder, vector: Value) -> Values {
    (0..b.ty(vector).lanes()).map(|lane| extract(b, vector, lane)).collect()
}

/// The same bytes as `to`, whatever the lanes on each side.
pub fn reinterpret(b: &mut Builder, value: Value, to: Type) -> Value {
    let kind = if b.ty(value).lanes() == to.lanes() { arith::BITCAST } else { BITCAST };
    b.convert(kind, value, to)
}

/// The lane that an `extract` takes.
pub fn lane_of(body: &Body, extract: Op) -> u32 {
    body.attrs(extract).int(keys::LANE).unwrap_or_default() as u32
}

fn known_lane(body: &mut Body, vector: Value, lane: u32) -> Option<Value> {
    let scalar = body.ty(vector).scalar();
    match body.value_def(vector) {
        ValueDef::Constant(bits) => Some(body.constant(scalar, bits)),
        ValueDef::Undef => Some(body.undef(scalar)),
        _ => body.operands(body.defined_by(vector, BUILD)?).get(lane as usize).copied(),
    }
}

fn fold_extract(body: &mut Body, op: Proposal) -> Option<Value> {
    known_lane(body, op.operands[0], op.attrs.int(keys::LANE)? as u32)
}

fn fold_build(body: &mut Body, op: Proposal) -> Option<Value> {
    let first = op.operands[0];
    match body.value_def(first) {
        ValueDef::Constant(bits) if op.operands.iter().all(|&lane| lane == first) => {
            Some(body.constant(op.result, bits))
        }
        ValueDef::Undef if op.operands.iter().all(|&lane| lane == first) => Some(body.undef(op.result)),
        _ => {
            let whole = Extract::defining(body, first)?.vector;
            let is_in_place = |(lane, &scalar): (u32, &Value)| {
                Extract::defining(body, scalar).is_some_and(|extract| (extract.vector, extract.lane) == (whole, lane))
            };
            (body.ty(whole) == op.result && (0..).zip(op.operands).all(is_in_place)).then_some(whole)
        }
    }
}

/// Cuts wide lanes with shifts, or joins narrow ones.
fn expand_bitcast(b: &mut Builder, op: Proposal) -> Value {
    let (from, to) = (Type::int(b.ty(op.operands[0]).bits()), Type::int(op.result.bits()));
    let sources: Values =
        lanes(b, op.operands[0]).into_iter().map(|lane| b.convert(arith::BITCAST, lane, from)).collect();
    let mut targets = Values::new();
    for start in (0..op.result.lanes()).map(|lane| lane * to.bits()) {
        let mut joined = b.constant(to, 0);
        for bit in (start..start + to.bits()).step_by(from.bits() as usize) {
            let piece = b.apply_with(arith::SHRUI, sources[(bit / from.bits()) as usize], (bit % from.bits()).into());
            let piece = arith::resize(b, piece, to, false);
            let piece = b.apply_with(arith::SHLI, piece, (bit - start).into());
            joined = b.apply(arith::ORI, &[joined, piece]);
        }
        targets.push(b.convert(arith::BITCAST, joined, op.result.scalar()));
    }
    build(b, &targets)
}

fn verify_build(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let ty = body.ty(body.result(op));
    crate::ensure_types(body, body.operands(op), &vec![ty.scalar(); ty.lanes() as usize], "the vector holds")
}

fn verify_extract(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let ty = body.ty(Extract::at(body, op).vector);
    ensure(
        (0..ty.lanes().into()).contains(&body.attrs(op).int(keys::LANE).unwrap_or(-1)),
        "names a lane that the vector lacks",
    )?;
    ensure(body.ty(body.result(op)) == ty.scalar(), "must give the type of a lane")
}

fn verify_bitcast(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    ensure(body.ty(body.operand(op, 0)).size() == body.ty(body.result(op)).size(), "must keep the size")
}
