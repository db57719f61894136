//! NVIDIA's driver keeps a `char` or a `short` in a whole register, and some of its folds forget to cut off the rest.
//! So arithmetic on them is done in 32 bits, as the hardware does it anyway.
//!
//! That is not enough for a negation. The driver makes it narrow again, and then negates after an extension, not before.
//! It sees through conversions, masks and shifts, but not through the extraction of a bit field. So that extends instead.
//!
//! ```text
//! arith.addi %a, %b : i16    =>    arith.trunci (arith.addi (arith.extui %a), (arith.extui %b)) : i16
//! arith.extsi %sum : i32     =>    arith.shrsi (arith.shli %wide_sum, 16), 16 as_field
//! ```

use crate::legalize::{erase_unused_values, lane_by_lane};
use aclspv_common::Quirk;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::arith::*;
use aclspv_dialects::{keys, mem, vector};
use aclspv_ir::{Attrs, Body, Builder, Module, Op, OpKind, PassContext, PassDef, Run, Space, Type, Value, Values};

pub const PASS: PassDef = PassDef::new(
    "widen-arithmetic",
    "For the quirk `narrow-arithmetic`: computes and compares 8-bit and 16-bit integers in 32 bits. It follows `legalize`.",
    Run::Module(run),
);

/// What an operation needs in the bits that its operands gain.
#[derive(Clone, Copy, PartialEq)]
enum Filling {
    Any,
    Zeros,
    Sign,
}

/// A shift counts on `legalize`, which has masked its count.
fn filling(kind: OpKind) -> Option<Filling> {
    match kind {
        ADDI | SUBI | MULI | ANDI | ORI | XORI => Some(Filling::Any),
        SHLI | SHRUI | DIVUI | REMUI | MINUI | MAXUI | EQ | NE | ULT | ULE | EXTUI => Some(Filling::Zeros),
        SHRSI | DIVSI | MINSI | MAXSI | SLT | SLE | EXTSI | SITOFP => Some(Filling::Sign),
        _ => None,
    }
}

pub fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    if !pass.options.profile.has_quirk(Quirk::NarrowArithmetic) {
        return Ok(());
    }
    for body in module.items_mut().map(|item| &mut item.body) {
        let mut has_changed = false;
        for op in body.walk() {
            has_changed |= rewrite(&mut Builder::before(pass.cx, body, op), op).is_some();
        }
        if has_changed {
            erase_unused_values(body);
        }
    }
    Ok(())
}

/// `None` if the operation stays as it is.
fn rewrite(b: &mut Builder, op: Op) -> Option<()> {
    let (filling, [first]) = (filling(b.body.kind(op))?, b.body.first_operands(op));
    let result = match b.ty(first) {
        Type::I8 | Type::I16 => widen(b, op, filling)?,
        ty if matches!(ty.scalar(), Type::I8 | Type::I16) => {
            // A bit field is taken from one word at a time.
            let whole = lane_by_lane(b, op);
            for lane in Values::from(b.body.operands(b.body.defining_op(whole)?)) {
                let lane = b.body.defining_op(lane)?;
                rewrite(&mut Builder::before(b.cx, b.body, lane), lane);
            }
            whole
        }
        _ => hide_cut(b, op)?,
    };
    b.body.replace(op, &[result]);
    Some(())
}

fn widen(b: &mut Builder, op: Op, filling: Filling) -> Option<Value> {
    let (kind, operands, ty) = (b.body.kind(op), Values::from(b.body.operands(op)), b.ty(b.body.result(op)));
    if matches!(kind, EXTUI | EXTSI | SITOFP) && is_input(b.body, operands[0]) {
        return None;
    }
    let words: Values = operands.into_iter().map(|operand| filled(b, operand, filling)).collect();
    Some(match kind {
        SITOFP => b.value(kind, &words, ty, b.body.attrs(op).clone()),
        EXTUI | EXTSI => resize(b, words[0], ty, kind == EXTSI),
        _ if ty.is_bool() => b.apply(kind, &words),
        _ => {
            let wide = b.apply(kind, &words);
            b.convert(TRUNCI, wide, ty)
        }
    })
}

fn filled(b: &mut Builder, narrow: Value, filling: Filling) -> Value {
    if b.body.as_constant(narrow).is_some() || is_input(b.body, narrow) {
        return resize(b, narrow, Type::I32, filling == Filling::Sign);
    }
    let word = uncut_word(b, narrow).unwrap_or_else(|| resize(b, narrow, Type::I32, false));
    if filling == Filling::Any { word } else { low_field(b, word, b.ty(narrow), filling) }
}

/// Whether it comes straight from a buffer. Nearly all bytes do, and they are spared the bit field.
fn is_input(body: &Body, narrow: Value) -> bool {
    let [whole] = body.defined_by(narrow, vector::EXTRACT).map_or([narrow], |lane| body.first_operands(lane));
    let pointer = body.defined_by(whole, mem::LOAD).map(|load| body.first_operands(load));
    pointer.is_some_and(|[pointer]| matches!(body.ty(pointer).space(), Some(Space::Global | Space::Constant)))
}

/// The word that `narrow` was cut from, if it was.
fn uncut_word(b: &mut Builder, narrow: Value) -> Option<Value> {
    let [source] = b.body.first_operands(b.body.defined_by(narrow, TRUNCI)?);
    if b.ty(source).bits() < 32 { uncut_word(b, source) } else { Some(resize(b, source, Type::I32, false)) }
}

/// A mask or a left shift that keeps 8 or 16 bits lets the driver make the arithmetic before it narrow.
fn hide_cut(b: &mut Builder, op: Op) -> Option<Value> {
    let (kind @ (ANDI | SHLI), &[whole, amount]) = (b.body.kind(op), b.body.operands(op)) else { return None };
    let (ty, constant) = (b.ty(whole), b.body.as_constant(amount)?);
    let kept = if kind == ANDI { constant } else { ty.mask() >> (constant % u64::from(ty.bits())) };
    let narrow = [Type::I8, Type::I16].into_iter().find(|narrow| narrow.mask() == kept)?;
    if ty.lanes() > 1 || !may_negate_input(b.body, whole, 0) {
        return None;
    }
    let word = resize(b, whole, Type::I32, false);
    let field = low_field(b, word, narrow, Filling::Zeros);
    let cut = resize(b, field, ty, false);
    Some(if kind == ANDI { cut } else { b.apply(SHLI, &[cut, amount]) })
}

/// Whether it is arithmetic on a narrow input, in which the driver could find `-x`, `x * -1` or `~x + 1`.
fn may_negate_input(body: &Body, value: Value, depth: u32) -> bool {
    const MAX_DEPTH: u32 = 5;
    let Some(op) = body.defining_op(value).filter(|_| depth < MAX_DEPTH) else { return false };
    match (body.kind(op), body.operands(op)) {
        (EXTUI | EXTSI, &[source]) if body.ty(source).bits() < 32 => depth > 0,
        (XORI, _) if depth == 0 => false,
        (EXTUI | EXTSI | ADDI | SUBI | MULI | XORI | SELECT, operands) => {
            operands.iter().any(|&operand| may_negate_input(body, operand, depth + 1))
        }
        _ => false,
    }
}

/// Extends as many low bits of `word` as `narrow` has.
fn low_field(b: &mut Builder, word: Value, narrow: Type, filling: Filling) -> Value {
    let spare_bits = b.constant(Type::I32, (32 - narrow.bits()).into());
    let raised = b.apply(SHLI, &[word, spare_bits]);
    let kind = if filling == Filling::Sign { SHRSI } else { SHRUI };
    b.value(kind, &[raised, spare_bits], Type::I32, Attrs::of(keys::AS_FIELD, ()))
}
