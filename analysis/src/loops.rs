//! Recognises `for (i = first; i < limit; i += step)`, and the same with `<=`.

use aclspv_dialects::{arith, scf};
use aclspv_ir::{Body, Op, Value};

pub struct Counter {
    pub variable: Value,
    pub first: Value,
    pub step: u64,
    /// It may change from round to round.
    pub limit: Value,
    /// The comparison of the two. The loop is left when it fails.
    pub test: Op,
    pub is_signed: bool,
    pub is_inclusive: bool,
}

impl Counter {
    pub fn of(body: &Body, repeat: Op) -> Option<Counter> {
        let block = body.arm(repeat, 0);
        let guard =
            body.ops(block).find(|&op| body.kind(op) == scf::IF && body.predecessors(body.arm(op, 1)).is_empty())?;
        let test = body.defining_op(body.operand(guard, 0))?;
        let (&[variable, limit], kind @ (arith::SLT | arith::SLE | arith::ULT | arith::ULE)) =
            (body.operands(test), body.kind(test))
        else {
            return None;
        };
        body.last(block).filter(|&last| body.kind(last) == scf::CONTINUE && scf::target(body, last) == repeat)?;
        let Induction { index, step } = Induction::of(body, repeat, variable)?;
        Some(Counter {
            variable,
            first: body.operand(repeat, index),
            step: body.as_constant(step)?,
            limit,
            test,
            is_signed: matches!(kind, arith::SLT | arith::SLE),
            is_inclusive: matches!(kind, arith::SLE | arith::ULE),
        })
    }
}

/// A variable of a loop, to which the loop's one `scf.continue` adds a step.
pub struct Induction {
    /// Its place among the loop's variables.
    pub index: usize,
    pub step: Value,
}

impl Induction {
    pub fn of(body: &Body, repeat: Op, variable: Value) -> Option<Induction> {
        let index = body.arguments(body.arm(repeat, 0)).iter().position(|&argument| argument == variable)?;
        let mut jumps = scf::continues(body, repeat);
        let jump = jumps.next().filter(|_| jumps.next().is_none())?;
        let terms = body.operands(body.defined_by(body.operand(jump, index), arith::ADDI)?);
        Some(Induction { index, step: terms[1 - terms.iter().position(|&term| term == variable)?] })
    }
}
