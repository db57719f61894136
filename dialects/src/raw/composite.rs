//! Sees through the instructions that build vectors, matrices, arrays and structs, and take them apart.
//!
//! ```text
//! %v = raw.pure %x, %old op="CompositeInsert" literals=[1]   =>   use(%x)
//! use(raw.pure %v op="CompositeExtract" literals=[1])
//! ```

use super::{PURE, defined_by, named, opcode, opcode_in};
use crate::spirv::{self, Operand, Shape, enums::Op as Opcode};
use crate::vector;
use aclspv_ir::rewrite::Rewrite;
use aclspv_ir::{Attr, Body, Builder, Context, Op, Proposal, Type, TypeKind, Value, Values};

/// How many insertions are followed back from one operation.
const MAX_CHAIN: usize = 256;

/// A lane of a constant is that constant, and a vector of one constant is a constant too.
pub fn fold(body: &mut Body, op: Proposal) -> Option<Value> {
    let (&first, is_plain) = (op.operands.first()?, op.result.kind() != TypeKind::Dialect);
    let are_equal = op.operands.iter().all(|&operand| operand == first);
    match opcode_in(op.attrs)? {
        Opcode::CompositeExtract if body.is_undef(first) => Some(body.undef(op.result)),
        Opcode::CompositeExtract | Opcode::CompositeConstruct | Opcode::VectorShuffle | Opcode::Bitcast
            if is_plain && are_equal && body.ty(first).bits() == op.result.bits() =>
        {
            body.as_constant(first).map(|bits| body.constant(op.result, bits))
        }
        _ => None,
    }
}

pub fn canonicalize(b: &mut Builder, op: Op) -> Rewrite {
    if b.body.operands(op).is_empty() || b.body.results(op).is_empty() {
        return Rewrite::Declined;
    }
    match opcode(b.body, op) {
        Some(Opcode::CompositeExtract) => extract_from_source(b, op).into(),
        Some(Opcode::CompositeInsert) => construct_from_insertions(b, op).into(),
        Some(Opcode::CompositeConstruct) => whole_of_parts(b, op).into(),
        _ => Rewrite::Declined,
    }
}

fn path(body: &Body, op: Op) -> Vec<u64> {
    spirv::literals(body.attrs(op)).collect()
}

fn extract(b: &mut Builder, whole: Value, path: &[u64], ty: Type) -> Value {
    if path.is_empty() {
        return whole;
    }
    let attrs = named(Opcode::CompositeExtract).with(spirv::LITERALS, Attr::from_iter(path.iter().copied()));
    b.value(PURE, &[whole], ty, attrs)
}

/// Takes a part from where it was put in.
fn extract_from_source(b: &mut Builder, op: Op) -> Option<Value> {
    let ([start], mut wanted) = (b.body.first_operands(op), path(b.body, op));
    let mut whole = start;
    for _ in 0..MAX_CHAIN {
        let Some(inner) = source_of_part(b.body, whole, &mut wanted) else { break };
        whole = inner;
    }
    (whole != start).then(|| extract(b, whole, &wanted, b.ty(b.body.result(op))))
}

/// One step back: the operand that holds the part of `whole` at `wanted`, which becomes the part's path in that.
fn source_of_part(body: &Body, whole: Value, wanted: &mut Vec<u64>) -> Option<Value> {
    let (source, &index) = (body.defining_op(whole)?, wanted.first()?);
    if body.kind(source) == vector::BUILD {
        return lane_among(body, body.operands(source), index, wanted);
    }
    match (opcode(body, source)?, body.operands(source)) {
        (Opcode::CompositeInsert, &[part, rest]) => {
            let place = path(body, source);
            if wanted.starts_with(&place) {
                wanted.drain(..place.len());
                return Some(part);
            }
            (!place.starts_with(wanted)).then_some(rest)
        }
        (Opcode::CompositeExtract, &[outer]) => {
            wanted.splice(..0, path(body, source));
            Some(outer)
        }
        (Opcode::VectorShuffle, vectors) => lane_among(body, vectors, *path(body, source).get(index as usize)?, wanted),
        (Opcode::CompositeConstruct, parts) if body.ty(whole).is_vector() => lane_among(body, parts, index, wanted),
        (Opcode::CompositeConstruct, parts) => {
            let part = *parts.get(index as usize)?;
            wanted.remove(0);
            Some(part)
        }
        _ => None,
    }
}

/// The one of some scalars and vectors, laid end to end, that has this lane.
fn lane_among(body: &Body, parts: &[Value], mut lane: u64, wanted: &mut Vec<u64>) -> Option<Value> {
    for &part in parts {
        let lanes = u64::from(body.ty(part).lanes());
        if lane < lanes {
            *wanted = Vec::from_iter((lanes > 1).then_some(lane));
            return Some(part);
        }
        lane -= lanes;
    }
    None
}

fn part_count(cx: &Context, ty: Type) -> Option<usize> {
    match Shape::of(cx, ty) {
        None => Some(ty.lanes() as usize),
        Some(Shape::Struct { members, .. }) => Some(members.len()),
        Some(Shape::Matrix { columns, .. }) => Some(columns as usize),
        Some(Shape::Array { length: Some(Operand::Constant(_, length)), .. }) => Some(length as usize),
        _ => None,
    }
}

/// Insertions that set every part are one construction.
fn construct_from_insertions(b: &mut Builder, op: Op) -> Option<Value> {
    let mut whole = b.body.result(op);
    let (ty, count) = (b.ty(whole), part_count(b.cx, b.ty(whole)).filter(|&count| count <= MAX_CHAIN)?);
    let mut parts = vec![None; count];
    for _ in 0..MAX_CHAIN {
        let insertion = defined_by(b.body, whole, Opcode::CompositeInsert)?;
        let (&[part, rest], &[index]) = (b.body.operands(insertion), &path(b.body, insertion)[..]) else { return None };
        parts.get_mut(index as usize)?.get_or_insert(part);
        if let Some(parts) = parts.iter().copied().collect::<Option<Values>>() {
            return Some(b.value(PURE, &parts, ty, named(Opcode::CompositeConstruct)));
        }
        whole = rest;
    }
    None
}

/// The parts of one value, put together in their order, are that value. Lanes of one vector are a shuffle of it.
fn whole_of_parts(b: &mut Builder, op: Op) -> Option<Value> {
    let origin = |&part: &Value| {
        let extraction = defined_by(b.body, part, Opcode::CompositeExtract)?;
        let &[index] = &path(b.body, extraction)[..] else { return None };
        Some((*b.body.operands(extraction).first()?, index))
    };
    let origins: Vec<(Value, u64)> = b.body.operands(op).iter().map(origin).collect::<Option<_>>()?;
    let (whole, ty) = (origins[0].0, b.ty(b.body.result(op)));
    if origins.iter().any(|origin| origin.0 != whole) || part_count(b.cx, ty) != Some(origins.len()) {
        return None;
    }
    let lanes = origins.iter().map(|origin| origin.1);
    if b.ty(whole) == ty && lanes.clone().eq(0..origins.len() as u64) {
        return Some(whole);
    }
    let shuffle = named(Opcode::VectorShuffle).with(spirv::LITERALS, Attr::from_iter(lanes));
    (ty.is_vector() && b.ty(whole).is_vector()).then(|| b.value(PURE, &[whole, whole], ty, shuffle))
}
