//! NVIDIA's driver keeps a `char` or a `short` in a whole register, and some of its folds forget to cut off the rest.
//! So arithmetic on them is done in 32 bits, as the hardware does it anyway.
//!
//! ```text
//! arith.maxui %a, %b : i16    =>    arith.trunci (arith.maxui (arith.extui %a), (arith.extui %b)) : i16
//! ```

use crate::legalize::erase_unused_values;
use aclspv_common::Quirk;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::arith::*;
use aclspv_ir::{Builder, Module, OpKind, PassContext, PassDef, Run, Type, Value};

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
            if let (Some(filling), &[left, right]) = (filling(body.kind(op)), body.operands(op))
                && matches!(body.ty(left).scalar(), Type::I8 | Type::I16)
            {
                let (kind, ty) = (body.kind(op), body.ty(body.result(op)));
                let b = &mut Builder::before(pass.cx, body, op);
                let words = [left, right].map(|operand| widened(b, operand, filling));
                let wide = b.apply(kind, &words);
                let result = if ty.is_bool() { wide } else { b.convert(TRUNCI, wide, ty) };
                body.replace(op, &[result]);
                has_changed = true;
            }
        }
        if has_changed {
            erase_unused_values(body);
        }
    }
    Ok(())
}

fn widened(b: &mut Builder, value: Value, filling: Filling) -> Value {
    let word = Type::I32.with_lanes(b.ty(value).lanes());
    match b.body.defined_by(value, TRUNCI).map(|cut| b.body.first_operands(cut)) {
        Some([uncut]) if filling == Filling::Any && b.ty(uncut) == word => uncut,
        _ => resize(b, value, word, filling == Filling::Sign),
    }
}
