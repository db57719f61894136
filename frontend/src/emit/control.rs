//! The shapes of control flow that statements and expressions share: jumps, scopes and ladders of conditions.

use super::objects::Address;
use super::{Writer, ir_result};
use crate::program::{BinaryOp, Expr, Kind, Statement};
use crate::types::Type;
use aclspv_dialects::{cf, scf};
use aclspv_ir::{self as ir, Block, Op, Value};

/// A *ladder* is `if .. else if .. else`. SPIR-V limits nesting, so one with more conditions than this becomes
/// a row of `if`s that leave one scope.
const MAX_NESTED_LADDER: usize = 16;

#[derive(Clone, Copy)]
pub enum Jump {
    Exit(Block),
    Continue(Block),
    Branch(Block),
}

/// Writes the arm at an index, and gives what it yields. The last is the `else`.
type Arms<'f, W> = &'f dyn Fn(&mut W, usize) -> Option<Value>;

impl<'a> Writer<'_, 'a> {
    /// Whether code added now could run.
    pub(super) fn is_open(&self) -> bool {
        self.body.terminator(self.block).is_none()
    }

    pub(super) fn jump(&mut self, jump: Jump, value: Option<Value>) {
        let (kind, target) = match jump {
            Jump::Exit(block) => (scf::EXIT, block),
            Jump::Continue(block) => (scf::CONTINUE, block),
            Jump::Branch(block) => (cf::BR, block),
        };
        if self.is_open() {
            self.builder().jump(kind, value.as_slice(), &[target]);
        }
    }

    /// Fills a block of a construct. If its end is reached, it jumps with what `fill` gives.
    pub(super) fn fill_to(&mut self, block: Block, end: Jump, fill: impl FnOnce(&mut Self) -> Option<Value>) {
        let (outer, home) = (std::mem::replace(&mut self.block, block), self.home);
        let value = fill(self);
        self.jump(end, value);
        (self.block, self.home) = (outer, home);
    }

    pub(super) fn fill(&mut self, block: Block, fill: impl FnOnce(&mut Self) -> Option<Value>) {
        self.fill_to(block, Jump::Exit(block), fill);
    }

    /// If `condition` equals `holds`, runs `first` and jumps with the value that it gives. Otherwise goes on.
    pub(super) fn jump_if(
        &mut self,
        condition: Value,
        holds: bool,
        jump: Jump,
        first: impl FnOnce(&mut Self) -> Option<Value>,
    ) {
        let (_, [yes, no]) = scf::branch(&mut self.builder(), condition, &[]);
        self.fill_to(if holds { yes } else { no }, jump, first);
        self.fill(if holds { no } else { yes }, |_| None);
    }

    /// Runs the arm of the first condition that holds.
    pub(super) fn ladder(&mut self, conditions: &[&'a Expr], result: Option<ir::Type>, arms: Arms<Self>) -> Op {
        if conditions.len() <= MAX_NESTED_LADDER {
            return self.nested_ladder(conditions, 0, result, arms);
        }
        let (op, scope) = scf::scope(&mut self.builder(), result.as_slice());
        self.fill(scope, |this| {
            for (index, condition) in conditions.iter().enumerate() {
                let condition = this.value(condition);
                this.jump_if(condition, true, Jump::Exit(scope), |this| arms(this, index));
            }
            arms(this, conditions.len())
        });
        op
    }

    fn nested_ladder(
        &mut self,
        conditions: &[&'a Expr],
        index: usize,
        result: Option<ir::Type>,
        arms: Arms<Self>,
    ) -> Op {
        let condition = self.value(conditions[index]);
        let (op, [yes, no]) = scf::branch(&mut self.builder(), condition, result.as_slice());
        self.fill(yes, |this| arms(this, index));
        self.fill(no, |this| {
            if index + 1 == conditions.len() {
                return arms(this, index + 1);
            }
            let rest = this.nested_ladder(conditions, index + 1, result, arms);
            this.body.results(rest).first().copied()
        });
        op
    }

    /// Evaluates what a construct is to give: into `target` if it is a struct.
    fn outcome(&mut self, value: &'a Expr, target: Option<Address>) -> Option<Value> {
        match target {
            Some(target) => self.put(target, value),
            None if value.ty == Type::Void => self.discard(value),
            None => return Some(self.value(value)),
        }
        None
    }

    /// Writes `a ? b : c ? d : e` as one ladder.
    pub(super) fn conditional(&mut self, expr: &'a Expr, target: Option<Address>) -> Value {
        let (mut conditions, mut arms, mut rest) = (Vec::new(), Vec::new(), expr);
        while let Kind::Conditional(operands) = &rest.kind
            && operands[0].ty == Type::BOOL
        {
            conditions.push(&operands[0]);
            arms.push(&operands[1]);
            rest = &operands[2];
        }
        arms.push(rest);
        let result = ir_result(self.program, expr.ty);
        let op = self.ladder(&conditions, result, &|this, index| this.outcome(arms[index], target));
        self.result_of(op)
    }

    pub(super) fn short_circuit(&mut self, op: BinaryOp, [left, right]: &'a [Expr; 2]) -> Value {
        let is_or = op == BinaryOp::Or;
        let arm = |this: &mut Self, index| {
            // Arm 0 runs if `left` is true, which decides `||`. The other arm decides `&&`.
            let is_decided = (index == 0) == is_or;
            Some(if is_decided { this.body.constant(ir::Type::BOOL, is_or.into()) } else { this.value(right) })
        };
        let op = self.ladder(&[left], Some(ir::Type::BOOL), &arm);
        self.body.result(op)
    }

    pub(super) fn statement_expression(
        &mut self,
        statements: &'a [Statement],
        value: Option<&'a Expr>,
        ty: Type,
        target: Option<Address>,
    ) -> Value {
        let result = ir_result(self.program, ty);
        let (op, scope) = scf::scope(&mut self.builder(), result.as_slice());
        self.fill(scope, |this| {
            this.add_label_blocks(statements);
            this.statements(statements);
            value.filter(|_| this.is_open()).and_then(|value| this.outcome(value, target))
        });
        self.result_of(op)
    }
}
