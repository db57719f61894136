//! Drops the casts between signed and unsigned integers that raising added. Most instructions take and give either.
//!
//! ```text
//! %u = Bitcast %x : i32
//! %v = IAdd %u, 1 : i32       =>     %y = IAdd %x, 1 : si32
//! %y = Bitcast %v : si32
//! ```

use aclspv_dialects::spirv::{self, enums::Op as Opcode};
use aclspv_ir::{Body, Op, Sign, Use, Value};

fn has_free_result(body: &Body, op: Op) -> bool {
    use Opcode::*;
    spirv::opcode(body.def(op)).is_some_and(|opcode| {
        matches!(opcode, IAdd | ISub | IMul | SDiv | Not | BitwiseAnd | BitwiseOr | BitwiseXor | ConvertFToS | Bitcast)
            || matches!(opcode, ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic)
    })
}

fn takes_either_sign(body: &Body, used: Use) -> bool {
    use Opcode::*;
    has_free_result(body, used.op)
        || spirv::opcode(body.def(used.op)).is_some_and(|opcode| {
            matches!(opcode, ConvertSToF | ConvertUToF | AccessChain | InBoundsAccessChain)
                || (IEqual as u32..=SLessThanEqual as u32).contains(&(opcode as u32))
        })
}

/// The operand of a cast that changes only the sign.
fn uncast(body: &Body, op: Op) -> Option<Value> {
    let (&[from], &[to]) = (body.operands(op), body.results(op)) else { return None };
    let [before, after] = [from, to].map(|value| body.ty(value).with_sign(Sign::Signless));
    (body.kind(op) == spirv::kind(Opcode::Bitcast) && before == after && body.attrs(op).is_empty()).then_some(from)
}

pub fn drop_needless_casts(body: &mut Body) {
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
