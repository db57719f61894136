//! Mesa gets a signed 64-bit comparison wrong once it finds one side widened from 32 bits and the other constant.
//! So both sides get their sign bit flipped, which turns it into an unsigned comparison.
//!
//! ```text
//! arith.slt %a, %b        arith.ult (%a ^ 1 << 63), (%b ^ 1 << 63)
//! ```

use aclspv_common::Quirk;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::arith::{SLE, SLT, ULE, ULT, XORI};
use aclspv_ir::{Builder, Module, PassContext, PassDef, Run};

pub const PASS: PassDef = PassDef::new(
    "bias-signed-compares",
    "For the quirk `wide-signed-compare`: makes signed 64-bit comparisons unsigned ones.",
    Run::Module(run),
);

pub fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    if !pass.options.profile.has_quirk(Quirk::WideSignedCompare) {
        return Ok(());
    }
    for body in module.items_mut().map(|item| &mut item.body) {
        for op in body.walk() {
            if let (kind @ (SLT | SLE), &[left, right]) = (body.kind(op), body.operands(op))
                && body.ty(left).bits() == 64
            {
                let b = &mut Builder::before(pass.cx, body, op);
                let biased = [left, right].map(|side| b.apply_with(XORI, side, 1 << 63));
                let unsigned = b.apply(if kind == SLT { ULT } else { ULE }, &biased);
                body.replace(op, &[unsigned]);
            }
        }
    }
    Ok(())
}
