//! Statements keep the source's structure. Only those that a jump can enter from outside become plain blocks.

use super::control::Jump;
use super::{Writer, ir_result};
use crate::program::{Expr, Loop, Statement, StatementKind};
use crate::types::Type;
use aclspv_dialects::{func, keys, scf};
use aclspv_ir::{Attrs, Block, Value};

impl<'a> Writer<'_, 'a> {
    pub(super) fn statements(&mut self, statements: &'a [Statement]) {
        let is_entered = statements.iter().any(|statement| statement.has_entry);
        self.sequence(statements, is_entered || self.is_in_plain_block());
    }

    fn is_in_plain_block(&self) -> bool {
        self.body.blocks(self.body.region_of(self.block))[0] != self.block
    }

    /// With `hoists`, the variables are declared at the start of the function. That is needed where a jump may pass by
    /// their declarations, or where a block may end while they are in scope.
    pub(super) fn sequence(&mut self, statements: &'a [Statement], hoists: bool) {
        for statement in statements {
            if self.is_open() || statement.has_entry {
                self.home = if hoists { self.body.entry() } else { self.outside_lexical_scopes() };
                self.loc = statement.loc;
                self.statement(statement, hoists);
            }
        }
    }

    fn statement(&mut self, statement: &'a Statement, hoists: bool) {
        match &statement.kind {
            StatementKind::Expr(expr) => self.discard(expr),
            StatementKind::Declare(id, stores) => {
                let address = if hoists { self.variable(*id) } else { self.declare(*id, None) };
                if let Some(stores) = stores {
                    self.initialize(address, self.program[*id].ty.ty, stores);
                }
            }
            StatementKind::DeclareVariableLength(id, length) => self.declare_variable_length(*id, length),
            StatementKind::Block(statements) => self.block(statements, statement.has_entry),
            StatementKind::If(arms, otherwise) if statement.has_entry => self.plain_if(arms, otherwise),
            StatementKind::If(arms, otherwise) => {
                let conditions: Vec<_> = arms.iter().map(|arm| &arm.0).collect();
                self.ladder(&conditions, None, &|this, index| {
                    this.arm(arms.get(index).map_or(otherwise, |arm| &arm.1))
                });
            }
            StatementKind::Loop(repeat) if statement.has_entry => self.plain_loop(repeat),
            StatementKind::Loop(repeat) => self.structured_loop(repeat),
            StatementKind::Switch(switch) if statement.has_entry => self.plain_switch(switch),
            StatementKind::Switch(switch) => self.switch(switch),
            StatementKind::Label(label) | StatementKind::Case(label) => {
                let block = self.label(*label);
                self.fall_into(block);
            }
            StatementKind::Goto(label) => {
                let target = self.label(*label);
                self.jump(Jump::Branch(target), None);
            }
            StatementKind::Break => self.jump(self.breaks[self.breaks.len() - 1], None),
            StatementKind::Continue => self.jump(self.continues[self.continues.len() - 1], None),
            StatementKind::Return(value) => self.return_statement(value.as_ref(), statement),
        }
    }

    /// A block that declares variables is a lexical scope. Among labels it cannot be: its variables are the function's.
    fn block(&mut self, statements: &'a [Statement], has_entry: bool) {
        let declares = |statement: &Statement| {
            matches!(statement.kind, StatementKind::Declare(..) | StatementKind::DeclareVariableLength(..))
        };
        if has_entry || self.is_library() || self.is_in_plain_block() || !statements.iter().any(declares) {
            return self.statements(statements);
        }
        let (op, scope) = scf::scope(&mut self.builder(), &[]);
        *self.body.attrs_mut(op) = Attrs::of(keys::LEXICAL, ());
        self.fill(scope, |this| this.arm(statements));
        if self.body.predecessors(scope).is_empty() {
            self.builder().create(scf::UNREACHABLE, &[], &[], Attrs::NONE);
        }
    }

    /// The block that the present one is part of, once lexical scopes have dissolved.
    fn outside_lexical_scopes(&self) -> Block {
        let mut block = self.block;
        while let Some(scope) = self.body.parent(block).filter(|&op| self.body.attrs(op).has(keys::LEXICAL)) {
            block = self.body.block_of(scope);
        }
        block
    }

    fn arm(&mut self, statements: &'a [Statement]) -> Option<Value> {
        self.statements(statements);
        None
    }

    fn return_statement(&mut self, value: Option<&'a Expr>, statement: &Statement) {
        let returned = match (value, self.result) {
            (Some(value), Some(target)) => {
                self.put(target, value);
                None
            }
            _ => value.map(|value| self.value(value)),
        };
        self.loc = statement.loc;
        self.builder().create(func::RETURN, returned.as_slice(), &[], Attrs::NONE);
    }

    /// Ends a function that has no last `return`. As C says, `main` then gives 0, and any other an undefined value.
    pub(super) fn fall_off_the_end(&mut self, result: Type) {
        if self.is_open() {
            let is_main = &self.emitter.symbols[self.program[self.function].name] == "main";
            let value = ir_result(self.program, result)
                .map(|ty| if is_main { self.body.constant(ty, 0) } else { self.body.undef(ty) });
            self.builder().create(func::RETURN, value.as_slice(), &[], Attrs::NONE);
        }
    }

    pub(super) fn loop_body(&mut self, repeat: &'a Loop, on_break: Jump, on_continue: Jump) -> Option<Value> {
        self.breaks.push(on_break);
        self.continues.push(on_continue);
        self.statements(&repeat.body);
        self.breaks.pop();
        self.continues.pop();
        None
    }

    fn structured_loop(&mut self, repeat: &'a Loop) {
        let (op, iteration) = scf::repeat(&mut self.builder(), &[], &[]);
        self.emitter.annotate(self.body.attrs_mut(op), repeat.annotations);
        if let Some(count) = repeat.unroll {
            self.body.attrs_mut(op).set(keys::UNROLL, count);
        }
        let test = |this: &mut Self| {
            if let Some(condition) = &repeat.condition
                && this.is_open()
                && condition.as_integer() != Some(1)
            {
                let condition = this.value(condition);
                this.jump_if(condition, false, Jump::Exit(iteration), |_| None);
            }
        };
        self.fill_to(iteration, Jump::Continue(iteration), |this| {
            if repeat.tests_first {
                test(this);
            }
            // Where code follows the body, `continue` leaves a scope around the body, so that it reaches that code.
            if repeat.has_continue && (repeat.step.is_some() || !repeat.tests_first) {
                let (_, scope) = scf::scope(&mut this.builder(), &[]);
                this.fill(scope, |this| this.loop_body(repeat, Jump::Exit(iteration), Jump::Exit(scope)));
            } else {
                this.loop_body(repeat, Jump::Exit(iteration), Jump::Continue(iteration));
            }
            if let Some(step) = repeat.step.as_ref().filter(|_| this.is_open()) {
                this.discard(step);
            }
            if !repeat.tests_first {
                test(this);
            }
            None
        });
    }
}
