//! What a module that was raised from SPIR-V needs besides the usual passes.

mod variables;

pub use variables::PROMOTE;

use aclspv_dialects::{arith, scf};
use aclspv_ir::{Body, Builder, Context, TypeKind, Values};

/// Before SPIR-V 1.4, only numbers and vectors can be selected.
pub fn branch_to_select_composites(cx: &mut Context, body: &mut Body) {
    for op in body.walk() {
        if body.kind(op) == arith::SELECT && body.ty(body.result(op)).kind() == TypeKind::Dialect {
            let [condition, yes, no] = body.first_operands(op);
            let arm = |value| move |_: &mut Builder| Values::from_elem(value, 1);
            let chosen = scf::if_else(&mut Builder::before(cx, body, op), condition, arm(yes), arm(no));
            body.replace(op, &chosen);
        }
    }
}
