//! WGSL evaluates an expression of constants when the shader is created, and refuses the shader if that overflows,
//! divides by zero or gives no finite number, even in code that never runs. A value read from a variable is no constant.
//!
//! ```text
//! %q = arith.divui %x, 0     =>    %zero = gpu.opaque 0
//!                                  %q = arith.divui %x, %zero
//! ```

use aclspv_analysis::floats::{as_integer, has_no_literal};
use aclspv_dialects::{arith, gpu, vector};
use aclspv_ir::{Body, Builder, Context, Op, SideTable, Traits, Value, Values};

/// Leaves no operation that WGSL could refuse to evaluate.
pub fn hide(cx: &mut Context, body: &mut Body) {
    // The results that are constants to WGSL, since they only gather constants or combine booleans.
    let mut derived = SideTable::<Value, bool>::default();
    for op in body.walk() {
        let b = &mut Builder::before(cx, body, op);
        replace_missing_literals(b, op);
        let (kind, operands) = (b.body.kind(op), Values::from(b.body.operands(op)));
        let is_constant = |value| b.body.defining_block(value).is_none() || derived[value];
        let computes = b.body.is(op, Traits::ELEMENTWISE) || kind == vector::BITCAST;
        let is_division = matches!(kind, arith::DIVSI | arith::DIVUI | arith::REMUI | arith::DIVF);

        if is_division && is_constant(operands[1]) && b.body.as_constant(operands[1]).is_none_or(|bits| bits == 0) {
            hide_operand(b, op, 1);
        } else if (computes || kind == vector::BUILD) && operands.iter().all(|&operand| is_constant(operand)) {
            match operands.iter().position(|&operand| computes && !b.ty(operand).is_bool()) {
                Some(index) => hide_operand(b, op, index),
                None => derived[b.body.result(op)] = true,
            }
        }
    }
}

fn hide_operand(b: &mut Builder, op: Op, index: usize) {
    let hidden = b.apply(gpu::OPAQUE, &[b.body.operand(op, index)]);
    b.body.set_operand(op, index, hidden);
}

/// WGSL has no literal for an infinity or a NaN, so such a constant is cast from its bits at run time.
fn replace_missing_literals(b: &mut Builder, op: Op) {
    for (index, operand) in Values::from(b.body.operands(op)).into_iter().enumerate() {
        let ty = b.ty(operand);
        if let Some(bits) = b.body.as_constant(operand).filter(|&bits| has_no_literal(ty, bits)) {
            let bits = b.constant(as_integer(ty.scalar()), bits);
            let hidden = b.apply(gpu::OPAQUE, &[bits]);
            let float = b.convert(arith::BITCAST, hidden, ty.scalar());
            let float = vector::splat(b, float, ty.lanes());
            b.body.set_operand(op, index, float);
        }
    }
}
