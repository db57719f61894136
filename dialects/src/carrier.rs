//! Between a dialect's own types and the numbers and vectors that carry them.
//!
//! ```text
//! %z = mem.load %p : !complex.number       %z = mem.load %p : vector<2xf32>
//! %v = carrier.unwrap %z               =>  %re = vector.extract %z lane=0
//! %re = vector.extract %v lane=0
//! ```

use crate::ensure;
use aclspv_ir::Class::{Any, Number};
use aclspv_ir::{Body, Builder, Context, Op, OpDef, OpKind, Proposal, Traits, Type, Value, Values, ops};

const CAST: OpDef = OpDef::new().with(Traits::PURE).verify_types(verify);

ops! {
    /// Between a type that a dialect defines and the number or vector that carries it. Neither changes a bit.
    dialect carrier;

    /// The value of a dialect's type that its operand carries.
    WRAP "wrap" = CAST.takes(&[Number]).gives(&[Any]).fold(|body, op| undo(body, op, UNWRAP));
    /// What carries its operand.
    UNWRAP "unwrap" = CAST.takes(&[Any]).gives(&[Number]).fold(|body, op| undo(body, op, WRAP));
}

/// Builds the value of the type `ty` that `bits` carries.
pub fn wrap(b: &mut Builder, bits: Value, ty: Type) -> Value {
    if b.ty(bits) == ty { bits } else { b.convert(WRAP, bits, ty) }
}

/// Builds what carries `value`. A value of a built-in type carries itself.
pub fn unwrap(b: &mut Builder, value: Value) -> Value {
    b.cx.carrier(b.ty(value)).map_or(value, |carrier| b.convert(UNWRAP, value, carrier))
}

/// Gives each value of a function the type of its carrier. What is left of its dialect must only move such values.
/// Says whether there was one.
#[doc(hidden)]
pub fn strip(cx: &Context, body: &mut Body) -> bool {
    let mut has_changed = false;
    let mut retype = |body: &mut Body, values: Values| {
        for value in values {
            if let Some(carrier) = cx.carrier(body.ty(value)) {
                body.set_type(value, carrier);
                has_changed = true;
            }
        }
    };
    retype(body, body.params().into());
    for op in body.walk() {
        for (index, operand) in Values::from(body.operands(op)).into_iter().enumerate() {
            if let Some(carrier) = cx.carrier(body.ty(operand)).filter(|_| body.defining_block(operand).is_none()) {
                let bits = body.as_constant(operand);
                let plain = if let Some(bits) = bits { body.constant(carrier, bits) } else { body.undef(carrier) };
                body.set_operand(op, index, plain);
            }
        }
        if matches!(body.kind(op), WRAP | UNWRAP) {
            body.replace(op, &body.first_operands::<1>(op));
        } else {
            let arguments = body.inner_blocks(op).flat_map(|block| body.arguments(block));
            retype(body, arguments.chain(body.results(op)).copied().collect());
        }
    }
    has_changed
}

fn undo(body: &mut Body, op: Proposal, inverse: OpKind) -> Option<Value> {
    let [before] = body.first_operands(body.defined_by(op.operands[0], inverse)?);
    (body.ty(before) == op.result).then_some(before)
}

fn verify(cx: &Context, body: &Body, op: Op) -> Result<(), String> {
    let [from, to] = [body.operand(op, 0), body.result(op)].map(|value| body.ty(value));
    let (own, carrier) = if body.kind(op) == WRAP { (to, from) } else { (from, to) };
    ensure(cx.carrier(own) == Some(carrier), "must go between a dialect's type and its carrier")
}
