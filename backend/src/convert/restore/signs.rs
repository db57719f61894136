//! Drops the casts between signed and unsigned integers that raising added. Most instructions take and give either.
//! Some get the sign of their opcode all the same, since naga goes by the types.
//!
//! ```text
//! %u = Bitcast %x : i32
//! %v = IAdd %u, 1 : i32       =>     %y = IAdd %x, 1 : si32
//! %y = Bitcast %v : si32
//! ```

use aclspv_dialects::keys;
use aclspv_dialects::spirv;
use aclspv_dialects::spirv::enums::{GlslStd450Op as Glsl, Op as Opcode};
use aclspv_ir::{Attrs, Body, Op, Place, Sign, Type, Use, Value, Values};

fn has_free_result(body: &Body, op: Op) -> bool {
    use Opcode::*;
    spirv::opcode(body.def(op)).is_some_and(|opcode| {
        matches!(opcode, IAdd | ISub | IMul | Not | BitwiseAnd | BitwiseOr | BitwiseXor | ShiftLeftLogical | Bitcast)
    })
}

fn takes_either_sign(body: &Body, used: Use) -> bool {
    use Opcode::*;
    has_free_result(body, used.op)
        || spirv::opcode(body.def(used.op)).is_some_and(|opcode| {
            matches!(opcode, AccessChain | InBoundsAccessChain)
                || matches!(opcode, ShiftRightLogical | ShiftRightArithmetic) && used.index == 1
                || (IEqual as u32..=SLessThanEqual as u32).contains(&(opcode as u32))
        })
}

fn is_signed_operation(body: &Body, op: Op) -> bool {
    use Opcode::*;
    let attrs = body.attrs(op);
    let extended = spirv::literals(attrs).next().and_then(|number| Glsl::from_u32(number as u32));
    match spirv::opcode(body.def(op)) {
        Some(ExtInst) if attrs.str(keys::SET) == Some("GLSL.std.450") => {
            matches!(extended, Some(Glsl::SAbs | Glsl::SMin | Glsl::SMax | Glsl::SClamp))
        }
        opcode => matches!(opcode, Some(SDiv | SRem | ShiftRightArithmetic | ConvertFToS | ConvertSToF)),
    }
}

fn cast(body: &mut Body, place: Place, beside: Op, value: Value, ty: Type) -> Value {
    let op = body.insert(place, spirv::def(Opcode::Bitcast), body.loc(beside), &[value], Attrs::NONE);
    body.add_result(op, ty)
}

/// Puts casts round an operation, so that its integers are signed.
fn make_signed(body: &mut Body, op: Op) {
    let signed = |ty: Type| Some(ty.with_sign(Sign::Signed)).filter(|&to| ty.is_int() && ty.bits() >= 32 && to != ty);
    for (index, operand) in Values::from(body.operands(op)).into_iter().enumerate() {
        if let Some(ty) = signed(body.ty(operand)) {
            let constant = body.as_constant(operand).map(|bits| body.constant(ty, bits));
            let new = constant.unwrap_or_else(|| cast(body, Place::Before(op), op, operand, ty));
            body.set_operand(op, index, new);
        }
    }
    let (result, after) = (body.result(op), body.after(op));
    if let Some(ty) = signed(body.ty(result)) {
        let uses = Vec::from_iter(body.uses(result));
        let old = cast(body, after, op, result, body.ty(result));
        uses.into_iter().for_each(|used| body.set_operand(used.op, used.index, old));
        body.set_type(result, ty);
    }
}

/// The operand of a cast that changes only the sign.
fn uncast(body: &Body, op: Op) -> Option<Value> {
    let (&[from], &[to]) = (body.operands(op), body.results(op)) else { return None };
    let [before, after] = [from, to].map(|value| body.ty(value).with_sign(Sign::Signless));
    (body.kind(op) == spirv::kind(Opcode::Bitcast) && before == after && body.attrs(op).is_empty()).then_some(from)
}

pub fn drop_needless_casts(body: &mut Body) {
    for op in body.walk() {
        if is_signed_operation(body, op) {
            make_signed(body, op);
        }
    }
    let casts: Vec<Op> = body.walk().into_iter().filter(|&op| uncast(body, op).is_some()).collect();
    for &cast in &casts {
        let [from] = body.first_operands(cast);
        for used in Vec::from_iter(body.uses(body.result(cast))) {
            if takes_either_sign(body, used) {
                body.set_operand(used.op, used.index, from);
            }
        }
    }
    for &cast in casts.iter().rev() {
        let ([from], to) = (body.first_operands(cast), body.result(cast));
        let can_change = body.defining_op(from).is_some_and(|op| has_free_result(body, op))
            && body.uses(from).all(|used| takes_either_sign(body, used));
        if can_change && body.is_used(to) {
            body.set_type(from, body.ty(to));
        }
        if body.ty(from) == body.ty(to) || !body.is_used(to) {
            body.replace(cast, &[from]);
        }
    }
}
