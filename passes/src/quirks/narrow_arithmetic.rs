//! NVIDIA's driver keeps a `char` or a `short` in a whole register, and some of its folds forget to cut off the rest.
//! So arithmetic on them is done in 32 bits, as the hardware does it anyway. So is the extension of a result's sign.
//!
//! ```text
//! arith.maxui %a, %b : i16    =>    arith.trunci (arith.maxui (arith.extui %a), (arith.extui %b)) : i16
//! ```

use crate::legalize::erase_unused_values;
use aclspv_common::Quirk;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::arith::*;
use aclspv_ir::{Builder, Module, Op, OpKind, PassContext, PassDef, Run, Type, Value};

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
        SHLI | SHRUI | DIVUI | REMUI | MINUI | MAXUI | EQ | NE | ULT | ULE => Some(Filling::Zeros),
        SHRSI | DIVSI | MINSI | MAXSI | SLT | SLE => Some(Filling::Sign),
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
            if body.operands(op).first().is_some_and(|&first| matches!(body.ty(first).scalar(), Type::I8 | Type::I16)) {
                has_changed |= widen(&mut Builder::before(pass.cx, body, op), op).is_some();
            }
        }
        if has_changed {
            erase_unused_values(body);
        }
    }
    Ok(())
}

/// `None` if the operation stays as it is.
fn widen(b: &mut Builder, op: Op) -> Option<()> {
    let (kind, ty) = (b.body.kind(op), b.ty(*b.body.results(op).first()?));
    let result = match (kind, b.body.operands(op)) {
        (SITOFP, &[narrow]) => return signed_word(b, narrow).map(|word| b.body.set_operand(op, 0, word)),
        (EXTSI, &[narrow]) => signed_word(b, narrow).map(|word| resize(b, word, ty, true))?,
        (_, &[left, right]) => {
            let filling = filling(kind)?;
            let words = [left, right].map(|operand| filled(b, operand, filling));
            let wide = b.apply(kind, &words);
            if ty.is_bool() { wide } else { b.convert(TRUNCI, wide, ty) }
        }
        _ => return None,
    };
    b.body.replace(op, &[result]);
    Some(())
}

fn filled(b: &mut Builder, narrow: Value, filling: Filling) -> Value {
    let direct = match filling {
        Filling::Any => uncut_word(b, narrow),
        Filling::Zeros => None,
        Filling::Sign => signed_word(b, narrow),
    };
    direct.unwrap_or_else(|| resize(b, narrow, Type::I32.with_lanes(b.ty(narrow).lanes()), filling == Filling::Sign))
}

/// The word that `narrow` was cut from, if it was.
fn uncut_word(b: &mut Builder, narrow: Value) -> Option<Value> {
    let [source] = b.body.first_operands(b.body.defined_by(narrow, TRUNCI)?);
    let word = Type::I32.with_lanes(b.ty(narrow).lanes());
    if b.ty(source).bits() < word.bits() { uncut_word(b, source) } else { Some(resize(b, source, word, false)) }
}

/// The same with the sign spread by shifts. Given a conversion, the driver would negate after it, and not before.
fn signed_word(b: &mut Builder, narrow: Value) -> Option<Value> {
    let (word, ty) = (uncut_word(b, narrow)?, b.ty(narrow));
    let (kept, spare_bits) = (b.apply_with(ANDI, word, ty.mask()), u64::from(32 - ty.bits()));
    let raised = b.apply_with(SHLI, kept, spare_bits);
    Some(b.apply_with(SHRSI, raised, spare_bits))
}
