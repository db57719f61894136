//! Rewrites, within the SSA dialects, the operations that SPIR-V lacks or leaves undefined.
//! Afterwards each operation is one instruction, or a fixed few.

use super::{image, web};
use aclspv_common::Options;
use aclspv_common::profile::Api;
use aclspv_dialects::arith::*;
use aclspv_dialects::{gpu, mem, vector};
use aclspv_ir::{Body, Builder, Context, Name, Op, Proposal, Traits, Type, Value, Values, eval};
use rustc_hash::{FxHashMap, FxHashSet};

/// The widest vector of a shader.
pub const MAX_LANES: u32 = 4;
/// How many operations back [`is_below`] looks.
const RANGE_DEPTH: u32 = 4;

/// What must be known of the whole module before its first function is converted.
#[derive(Default)]
pub struct Survey {
    /// The memory that barriers and fences order, as their operand's bits.
    pub ordered: u64,
    /// For each image, a type that its channels are read or written as.
    pub channels: FxHashMap<Name, Type>,
    /// Whether it makes any 16-bit integer, other than by loading it.
    pub has_shorts: bool,
    /// The globals that it stores to, or has atomics on.
    pub written: FxHashSet<Name>,
    /// On the web, the globals that hold signed words.
    pub signed_objects: FxHashSet<Name>,
}

pub fn legalize(cx: &mut Context, options: &Options, body: &mut Body, survey: &mut Survey) {
    let is_web = options.profile.api == Api::WebGpu;
    let mut pending = body.walk();
    pending.reverse();
    while let Some(op) = pending.pop() {
        if matches!(body.kind(op), gpu::BARRIER | gpu::FENCE | gpu::SUBGROUP_BARRIER) {
            survey.ordered |= ordered_memory(body, op);
        } else if let Some((image, channel)) = image::channel_of(body, op) {
            survey.channels.entry(image.clone()).or_insert(channel);
        } else if let Some(global) = written_global(body, op) {
            survey.written.insert(global.clone());
        }
        let gives_short = body.results(op).iter().any(|&result| body.ty(result).scalar() == Type::I16);
        survey.has_shorts |= gives_short && body.is(op, Traits::PURE);
        let previous = body.previous(op);
        let Some(value) = rewrite(&mut Builder::before(cx, body, op), op, is_web) else { continue };
        let mut built = body.previous(op);
        while let Some(new) = built.filter(|_| built != previous) {
            pending.extend(body.walk_inside(new).into_iter().rev().chain([new]));
            built = body.previous(new);
        }
        body.replace(op, &[value]);
    }
    for op in body.walk().into_iter().rev() {
        if body.is(op, Traits::PURE) && !body.results(op).iter().any(|&result| body.is_used(result)) {
            body.erase(op);
        }
    }
    if is_web {
        web::hide_constants(cx, body);
    }
}

/// The global that an operation stores to, or is an atomic on.
pub fn written_global(body: &Body, op: Op) -> Option<&Name> {
    let pointer = *body.operands(op).first().filter(|_| body.is(op, Traits::WRITES))?;
    let element = body.defined_by(pointer, mem::ELEMENT)?;
    body.attrs(body.defined_by(body.operand(element, 0), mem::ADDRESS)?).symbol("symbol")
}

pub fn as_integer(float: Type) -> Type {
    Type::int(float.bits()).with_lanes(float.lanes())
}

pub fn ordered_memory(body: &Body, barrier: Op) -> u64 {
    body.as_constant(body.operand(barrier, 0)).unwrap_or(gpu::FENCE_LOCAL | gpu::FENCE_GLOBAL | gpu::FENCE_IMAGE)
}

/// A value to take the place of the operation's result.
fn rewrite(b: &mut Builder, op: Op, is_web: bool) -> Option<Value> {
    let &[result] = b.body.results(op) else { return None };
    let (def, ty, operands) = (b.body.def(op), b.ty(result), Values::from(b.body.operands(op)));
    let attrs = b.body.attrs(op).clone();
    let proposal = Proposal::new(&operands, ty, &attrs);
    let is_wide = |b: &Builder| operands.iter().chain([&result]).any(|&value| b.ty(value).lanes() > MAX_LANES);
    // WGSL lacks `&&` and `||` on vectors.
    let max_lanes = if is_web { 1 } else { MAX_LANES };
    match (def.kind, &operands[..]) {
        _ if ty.lanes() > max_lanes && def.is(Traits::ELEMENTWISE) => Some(lane_by_lane(b, op, proposal)),
        _ if is_web && let Some(value) = web::rewrite(b, op) => Some(value),
        (vector::EXTRACT, _) => eval::fold(b.body, def, proposal),
        (vector::BITCAST, _) if !is_wide(b) => None,
        // Vulkan leaves a remainder of negative operands undefined.
        (REMSI, &[left, right]) => {
            let quotient = b.apply(DIVSI, &[left, right]);
            let whole = b.apply(MULI, &[quotient, right]);
            Some(b.apply(SUBI, &[left, whole]))
        }
        // Mesa 22 gets a signed comparison wrong once it finds one side widened from 32 bits and the other constant.
        (SLT | SLE, &[left, right]) if b.ty(left).bits() == 64 => {
            let biased = [left, right].map(|side| b.apply_with(XORI, side, 1 << 63));
            Some(b.apply(if def.kind == SLT { ULT } else { ULE }, &biased))
        }
        (SHLI | SHRSI | SHRUI, &[_, count]) if !is_below(b.body, count, ty.bits().into(), RANGE_DEPTH) => {
            let count = b.apply_with(ANDI, count, (ty.bits() - 1).into());
            b.body.set_operand(op, 1, count);
            None
        }
        (MULHSI | MULHUI, &[left, right]) if ty.bits() < 32 => {
            let wide = Type::I32.with_lanes(ty.lanes());
            let factors = [left, right].map(|factor| resize(b, factor, wide, def.kind == MULHSI));
            let product = b.apply(MULI, &factors);
            let high = b.apply_with(SHRUI, product, ty.bits().into());
            Some(b.convert(TRUNCI, high, ty))
        }
        (MULHSI | MULHUI, &[left, right]) if ty.bits() == 64 || is_web => {
            Some(high_product(b, left, right, def.kind == MULHSI))
        }
        (POPCOUNT | CLZ | REVERSE, &[value]) if ty.bits() != 32 => Some(by_words(b, op, value)),
        (SELECT, &[condition, ..]) if b.ty(condition).lanes() != ty.lanes() => {
            let conditions = vector::splat(b, condition, ty.lanes());
            b.body.set_operand(op, 0, conditions);
            None
        }
        _ => def.expand.map(|expand| expand(b, proposal)),
    }
}

fn lane_by_lane(b: &mut Builder, op: Op, whole: Proposal) -> Value {
    let lane = |lane| {
        let operands: Values = whole.operands.iter().map(|&operand| vector::extract(b, operand, lane)).collect();
        b.value(b.body.kind(op), &operands, whole.result.scalar(), whole.attrs.clone())
    };
    let lanes: Values = (0..whole.result.lanes()).map(lane).collect();
    vector::build(b, &lanes)
}

/// Whether an unsigned value is certainly below `bound`.
fn is_below(body: &Body, value: Value, bound: u64, depth: u32) -> bool {
    let Some(op) = body.defining_op(value).filter(|_| depth > 0) else {
        return body.as_constant(value).is_some_and(|constant| constant < bound);
    };
    let below = |index: usize| is_below(body, body.operand(op, index), bound, depth - 1);
    let right = body.operands(op).get(1).and_then(|&right| body.as_constant(right));
    match body.kind(op) {
        ANDI | MINUI => below(0) || below(1),
        // The bound is a power of two.
        ORI | XORI => below(0) && below(1),
        SELECT => below(1) && below(2),
        EXTUI | TRUNCI => below(0),
        REMUI => right.is_some_and(|divisor| (1..=bound).contains(&divisor)),
        SHRUI => right.is_some_and(|count| body.ty(value).mask().wrapping_shr(count as u32) < bound),
        _ => false,
    }
}

/// The high half of a product, by long multiplication of the operands' halves.
fn high_product(b: &mut Builder, left: Value, right: Value, is_signed: bool) -> Value {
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

/// Vulkan counts and reverses bits only in words.
fn by_words(b: &mut Builder, op: Op, value: Value) -> Value {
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
