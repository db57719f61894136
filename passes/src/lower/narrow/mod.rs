//! Computes in words where the profile lacks 8-bit integers, 16-bit integers or halves.
//! Invariant: the word holds the narrow value's bits, and zeros above them.
//!
//! ```text
//! %sum = arith.addi %a, %b : i8    =>    %wide = arith.addi %a, %b : i32
//!                                        %sum = arith.andi %wide, 0xff
//! ```

pub mod half;

use super::bytes;
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Feature, Profile};
use aclspv_dialects::{arith, gpu, keys, raw, scf, vector};
use aclspv_ir::rewrite::{self, Pattern, Rewrite};
use aclspv_ir::{
    Attr, Body, Builder, Context, Module, Op, OpKind, PassContext, PassDef, Run, Traits, Type, Value, ValueDef, Values,
};
use smallvec::SmallVec;

pub const PASS: PassDef = PassDef::new(
    "emulate-narrow",
    "Computes in 32 bits the 8- and 16-bit types that the profile lacks.",
    Run::Module(emulate_narrow),
)
.needs_gone(&["mem.offset"]);

fn emulate_narrow(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    let missing = Missing::of(&pass.options.profile);
    for item in module.items.values_mut().filter(|item| !missing.0.is_empty() && !item.body.is_empty()) {
        item.results.iter_mut().for_each(|ty| *ty = missing.carrier(*ty));
        missing.emulate(pass.cx, &mut item.body)?;
    }
    Ok(())
}

/// The scalar types to emulate.
struct Missing(SmallVec<[Type; 3]>);

/// An operation, with the types that its first operand and its first result had.
#[derive(Clone, Copy)]
struct Original {
    op: Op,
    from: Type,
    to: Type,
}

impl Missing {
    fn of(profile: &Profile) -> Missing {
        let narrow = [(Feature::Int8, Type::I8), (Feature::Int16, Type::I16), (Feature::Float16, Type::F16)];
        Missing(narrow.into_iter().filter(|entry| !profile.has(entry.0)).map(|entry| entry.1).collect())
    }

    fn has(&self, ty: Type) -> bool {
        self.0.contains(&ty.scalar())
    }

    fn carrier(&self, ty: Type) -> Type {
        if self.has(ty) { Type::I32.with_lanes(ty.lanes()) } else { ty }
    }

    fn touches(&self, body: &Body, op: Op) -> bool {
        body.operands(op).iter().chain(body.results(op)).any(|&value| self.has(body.ty(value)))
    }

    fn emulate(&self, cx: &mut Context, body: &mut Body) -> Result<()> {
        rewrite::apply(cx, body, &[Pattern::on(&[vector::BITCAST], regroup)], &mut &*self)?;
        let first_type = |values: &[Value]| values.first().map_or(Type::I32, |&value| body.ty(value));
        let original = |op| Original { op, from: first_type(body.operands(op)), to: first_type(body.results(op)) };
        let originals: Vec<_> = body.walk().into_iter().filter(|&op| self.touches(body, op)).map(original).collect();

        self.retype(body, Values::from(body.params()));
        for original in originals {
            let op = original.op;
            let is_verbatim = raw::opcode(body, op).is_some();
            if is_verbatim || body.operands(op).iter().any(|&operand| body.ty(operand).is_pointer()) {
                let message = format!("'{}' moves a narrow type that the profile lacks", body.def(op));
                return Err(Diagnostic::error("missing-feature", body.loc(op), message));
            }
            self.widen_in_place(body, op);
            if let Some(value) = self.recompute(&mut Builder::before(cx, body, op), original) {
                body.replace(op, &[value]);
            }
        }
        Ok(())
    }

    fn retype(&self, body: &mut Body, values: Values) {
        values.into_iter().for_each(|value| body.set_type(value, self.carrier(body.ty(value))));
    }

    /// Gives the operation words for its narrow types. That is enough if it only moves bits, or keeps the zeros above them.
    fn widen_in_place(&self, body: &mut Body, op: Op) {
        for index in 0..body.operands(op).len() {
            let operand = body.operand(op, index);
            if self.has(body.ty(operand)) {
                debug_assert!(matches!(body.value_def(operand), ValueDef::Constant(_) | ValueDef::Undef));
                let wide = body.constant(self.carrier(body.ty(operand)), body.as_constant(operand).unwrap_or(0));
                body.set_operand(op, index, wide);
            }
        }
        let arguments = body.inner_blocks(op).flat_map(|block| body.arguments(block));
        self.retype(body, arguments.chain(body.results(op)).copied().collect());
    }

    /// The result, for an operation that needs more than wider types.
    fn recompute(&self, b: &mut Builder, original: Original) -> Option<Value> {
        let Original { op, from, to } = original;
        let kind = b.body.kind(op);
        match kind {
            scf::SWITCH if self.has(from) => {
                let masked = |case: Vec<u64>| Attr::from_iter(case.into_iter().map(|value| value & from.mask()));
                let cases: Attr = scf::cases(b.body, op).into_iter().map(masked).collect();
                b.body.attrs_mut(op).set(keys::CASES, cases);
                None
            }
            arith::BITCAST => {
                let [bits] = b.body.first_operands(op);
                Some(self.bitcast(b, bits, to))
            }
            arith::SELECT | gpu::SUBGROUP_SHUFFLE => None,
            gpu::SPEC_CONSTANT => {
                let bits = b.value(kind, &[], Type::I32, b.body.attrs(op).clone());
                Some(b.apply_with(arith::ANDI, bits, to.mask()))
            }
            _ if !b.body.is(op, Traits::ELEMENTWISE) => None,
            _ if [from, to].iter().any(|&ty| ty.is_float() && self.has(ty)) => Some(self.through_floats(b, original)),
            gpu::SUBGROUP_FOLD => Some(fold_in_high_bits(b, op, to)),
            _ => self.integer(b, kind, original),
        }
    }

    fn integer(&self, b: &mut Builder, kind: OpKind, Original { op, from, to }: Original) -> Option<Value> {
        use arith::*;
        let mut operands = Values::from(b.body.operands(op));
        if matches!(kind, SHLI | SHRUI | SHRSI) {
            operands[1] = b.apply_with(ANDI, operands[1], (from.bits() - 1).into());
        }
        if self.has(from) && matches!(kind, SHRSI | DIVSI | REMSI | MINSI | MAXSI | MULHSI | SLT | SLE | EXTSI | SITOFP)
        {
            let signed = if kind == SHRSI { &mut operands[..1] } else { &mut operands[..] };
            signed.iter_mut().for_each(|operand| *operand = extend_sign(b, *operand, from));
        }
        let (carrier, unused_bits) = (self.carrier(to), u64::from(32u32.saturating_sub(from.bits())));
        let value = match kind {
            ADDI | SUBI | MULI | DIVSI | DIVUI | REMSI | REMUI | MINSI | MAXSI | SLT | SLE | SHLI | SHRUI | SHRSI => {
                b.apply(kind, &operands)
            }
            MULHSI | MULHUI => {
                let product = b.apply(MULI, &operands);
                b.apply_with(SHRUI, product, from.bits().into())
            }
            CLZ | REVERSE => {
                let wide = b.apply(kind, &operands);
                b.apply_with(if kind == CLZ { SUBI } else { SHRUI }, wide, unused_bits)
            }
            EXTUI => return Some(resize(b, operands[0], carrier, false)),
            EXTSI | TRUNCI => resize(b, operands[0], carrier, true),
            SITOFP | FPTOSI | FPTOUI => b.convert(kind, operands[0], carrier),
            _ => return None,
        };
        Some(if self.has(to) { b.apply_with(ANDI, value, to.mask()) } else { value })
    }

    /// Between a half and a 16-bit integer, of which the profile may have one.
    fn bitcast(&self, b: &mut Builder, bits: Value, to: Type) -> Value {
        let lanes: Values = vector::lanes(b, bits);
        let cast = |lane: Value| match (b.ty(lane), self.carrier(to).scalar()) {
            (Type::F16, wanted) => {
                let lanes = [lane, b.constant(Type::F16, 0)];
                let pair = vector::build(b, &lanes);
                vector::reinterpret(b, pair, wanted)
            }
            (_, Type::F16) => {
                let pair = vector::reinterpret(b, lane, Type::F16.with_lanes(2));
                vector::extract(b, pair, 0)
            }
            (_, wanted) => arith::resize(b, lane, wanted, false),
        };
        let lanes: Values = lanes.into_iter().map(cast).collect();
        vector::build(b, &lanes)
    }

    /// A float holds the sum, product or quotient of two halves so exactly that rounding it again does no harm.
    fn through_floats(&self, b: &mut Builder, Original { op, from, to }: Original) -> Value {
        let (kind, mut operands) = (b.body.kind(op), Values::from(b.body.operands(op)));
        for operand in &mut operands {
            if from.scalar() == Type::F16 {
                *operand = half::to_float(b, *operand);
            } else if kind == arith::SITOFP && self.has(from) {
                *operand = extend_sign(b, *operand, from);
            }
        }
        let gives_half = to.scalar() == Type::F16;
        let result = if gives_half { Type::F32.with_lanes(to.lanes()) } else { self.carrier(to) };
        let value = match kind {
            arith::CONVERTF if b.ty(operands[0]) == result => operands[0],
            arith::CONVERTF if gives_half => half::round_to_odd(b, operands[0]),
            _ => b.value(kind, &operands, result, b.body.attrs(op).clone()),
        };
        match gives_half {
            true => half::from_float(b, value),
            false if self.has(to) => b.apply_with(arith::ANDI, value, to.mask()),
            false => value,
        }
    }
}

/// Moves the bytes of a `vector.bitcast` with shifts on words, where it has a narrow type on either side.
fn regroup(b: &mut Builder, op: Op, missing: &mut &Missing) -> Result<Rewrite> {
    if !missing.touches(b.body, op) {
        return Ok(Rewrite::Declined);
    }
    let ([source], ty) = (b.body.first_operands(op), b.ty(b.body.result(op)));
    let lanes = vector::lanes(b, source);
    Ok(bytes::read(b, &lanes, 0, ty).into())
}

fn extend_sign(b: &mut Builder, word: Value, narrow: Type) -> Value {
    let unused_bits = u64::from(32 - narrow.bits());
    let high = b.apply_with(arith::SHLI, word, unused_bits);
    b.apply_with(arith::SHRSI, high, unused_bits)
}

/// At the top of a word, a narrow integer has the word's sign, overflow and identities. Only a product differs.
fn fold_in_high_bits(b: &mut Builder, op: Op, narrow: Type) -> Value {
    let attrs = b.body.attrs(op).clone();
    let shift = if attrs.str(keys::OPERATION) == Some("muli") { 0 } else { u64::from(32 - narrow.bits()) };
    let [value] = b.body.first_operands(op);
    let high = b.apply_with(arith::SHLI, value, shift);
    let folded = b.value(gpu::SUBGROUP_FOLD, &[high], b.ty(high), attrs);
    let low = b.apply_with(arith::SHRUI, folded, shift);
    b.apply_with(arith::ANDI, low, narrow.mask())
}
