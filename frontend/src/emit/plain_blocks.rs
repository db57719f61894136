//! Statements that a `goto` or a `case` can enter from outside. They cannot be regions,
//! so they become blocks and branches.
//!
//! ```text
//! while (c) { a; in: b; }      ^start: cf.cond_br c, ^body, ^end
//!                              ^body:  a; cf.br ^in
//!                              ^in:    b; cf.br ^start
//! ```

use super::Writer;
use super::control::Jump;
use crate::program::{Expr, Label, Loop, Statement, StatementKind, Switch};
use aclspv_dialects::{cf, keys};
use aclspv_ir::{Attr, Block};

impl<'a> Writer<'_, 'a> {
    fn new_block(&mut self) -> Block {
        self.body.add_block(self.body.region_of(self.block), &[])
    }

    pub(super) fn label(&mut self, label: Label) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.body.add_block(self.body.root(), &[]))
    }

    /// Puts the labels of a statement expression in its own region. Any other label is in the function's.
    pub(super) fn add_label_blocks(&mut self, statements: &[Statement]) {
        for statement in statements.iter().filter(|statement| statement.has_entry) {
            match &statement.kind {
                StatementKind::Label(label) | StatementKind::Case(label) => {
                    let block = self.new_block();
                    self.labels.insert(*label, block);
                }
                StatementKind::Block(statements) => self.add_label_blocks(statements),
                StatementKind::If(arms, otherwise) => {
                    for (_, arm) in arms {
                        self.add_label_blocks(arm);
                    }
                    self.add_label_blocks(otherwise);
                }
                StatementKind::Loop(repeat) => self.add_label_blocks(&repeat.body),
                StatementKind::Switch(switch) => self.add_label_blocks(&switch.body),
                _ => {}
            }
        }
    }

    pub(super) fn fall_into(&mut self, block: Block) {
        self.jump(Jump::Branch(block), None);
        self.block = block;
    }

    /// Goes on in a new block if the condition holds, and else goes to `otherwise`.
    fn plain_test(&mut self, condition: Option<&'a Expr>, otherwise: Block) {
        if let Some(condition) = condition.filter(|_| self.is_open()) {
            self.home = self.body.entry();
            let (condition, next) = (self.value(condition), self.new_block());
            self.builder().jump(cf::COND_BR, &[condition], &[next, otherwise]);
            self.block = next;
        }
    }

    pub(super) fn plain_if(&mut self, arms: &'a [(Expr, Vec<Statement>)], otherwise: &'a [Statement]) {
        let end = self.new_block();
        for (condition, arm) in arms {
            let next = self.new_block();
            self.plain_test(Some(condition), next);
            self.statements(arm);
            self.jump(Jump::Branch(end), None);
            self.block = next;
        }
        self.statements(otherwise);
        self.fall_into(end);
    }

    pub(super) fn plain_loop(&mut self, repeat: &'a Loop) {
        let [start, step, end] = [(); 3].map(|()| self.new_block());
        self.fall_into(start);
        self.plain_test(repeat.condition.as_ref().filter(|_| repeat.tests_first), end);
        self.loop_body(repeat, Jump::Branch(end), Jump::Branch(step));
        self.fall_into(step);
        self.home = self.body.entry();
        if let Some(step) = &repeat.step {
            self.discard(step);
        }
        self.plain_test(repeat.condition.as_ref().filter(|_| !repeat.tests_first), end);
        self.jump(Jump::Branch(start), None);
        self.block = end;
    }

    pub(super) fn plain_switch(&mut self, switch: &'a Switch) {
        let end = self.new_block();
        if self.is_open() {
            let selector = self.value(&switch.selector);
            let mut targets: Vec<_> = switch.cases.iter().map(|case| self.label(case.1)).collect();
            targets.push(switch.default.map_or(end, |label| self.label(label)));
            let op = self.builder().jump(cf::SWITCH, &[selector], &targets);
            self.body.attrs_mut(op).set(keys::CASES, switch.cases.iter().map(|case| case.0).collect::<Attr>());
        }
        self.breaks.push(Jump::Branch(end));
        self.statements(&switch.body);
        self.breaks.pop();
        self.fall_into(end);
    }
}
