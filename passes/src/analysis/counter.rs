//! Recognises `for (i = first; i < limit; i += step)`.

use aclspv_dialects::{arith, scf};
use aclspv_ir::{Body, Op, Value};

pub struct Counter {
    pub variable: Value,
    pub first: Value,
    pub step: u64,
    /// It may change from round to round.
    pub limit: Value,
    pub is_signed: bool,
}

impl Counter {
    pub fn of(body: &Body, repeat: Op) -> Option<Counter> {
        let block = body.arm(repeat, 0);
        let jump = body.last(block).filter(|&last| scf::continues(body, repeat).eq([last]))?;
        let guard =
            body.ops(block).find(|&op| body.kind(op) == scf::IF && body.predecessors(body.arm(op, 1)).is_empty())?;
        let test = body.defining_op(body.operand(guard, 0))?;
        let (&[variable, limit], kind @ (arith::SLT | arith::ULT)) = (body.operands(test), body.kind(test)) else {
            return None;
        };
        let index = body.arguments(block).iter().position(|&argument| argument == variable)?;
        let &[from, step] = body.operands(body.defined_by(body.operand(jump, index), arith::ADDI)?) else {
            return None;
        };
        let step = body.as_constant(step).filter(|_| from == variable)?;
        Some(Counter { variable, first: body.operand(repeat, index), step, limit, is_signed: kind == arith::SLT })
    }
}
