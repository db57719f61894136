//! Statements. The parser gives the head of each, and the checker asks for what that governs.

use super::attributes::Attributes;
use super::jumps::Breakable;
use super::{Checked, Checker, Context};
use crate::preprocess::PragmaKind;
use crate::program::{Expr, Kind, Loop, Statement, StatementKind, Switch};
use crate::syntax::tree::{self, ExprKind, Prefix, Unread};
use crate::syntax::{MAX_NESTING, Parser, Word, too_deep};
use crate::types::{Scalar, Type};
use aclspv_common::{Diagnostic, Loc};

/// `if (c) { .. }` is two levels of statements in one pair of braces.
const MAX_STATEMENT_DEPTH: usize = 2 * MAX_NESTING;

impl Checker<'_> {
    /// Reads and checks the inside of a block, and says whether its last statement is an expression.
    pub(super) fn statements(&mut self, block: Unread, out: &mut Vec<Statement>) -> bool {
        self.within(block, |this| {
            let mut ends_in_expression = false;
            while !this.parser.is_at_end() {
                if let Ok(statement) = this.parse(Parser::statement) {
                    ends_in_expression = matches!(statement.kind, tree::StatementKind::Expr(_));
                    this.statement(&statement, out);
                }
                this.recover(Parser::skip_statement);
            }
            // Pragmas just before the brace must not reach the code after it.
            while let Some(pragma) = this.parser.pragma() {
                this.pragma(&pragma);
            }
            ends_in_expression
        })
    }

    /// Checks the statement whose head has been parsed, and reads the rest of it.
    fn statement(&mut self, statement: &tree::Statement, out: &mut Vec<Statement>) {
        let unroll = self.prefixes(&statement.prefixes, out);
        if let Ok(Some(kind)) = self.deeper(statement.loc, |this| this.statement_kind(statement, unroll, out)) {
            out.push(Statement::new(kind, statement.loc));
        }
    }

    fn deeper<T>(&mut self, loc: Loc, check: impl FnOnce(&mut Self) -> T) -> T {
        self.statement_depth += 1;
        if self.statement_depth > MAX_STATEMENT_DEPTH {
            self.report_syntax(too_deep(loc, "statements", MAX_STATEMENT_DEPTH));
        }
        let result = check(self);
        self.statement_depth -= 1;
        result
    }

    /// Adds the labels to `out`, applies the pragmas, and gives the unroll count that they ask for.
    fn prefixes(&mut self, prefixes: &[Prefix], out: &mut Vec<Statement>) -> Option<u32> {
        let mut unroll = None;
        self.function.pragmas = Default::default();
        for prefix in prefixes {
            match prefix {
                Prefix::Label(name) => out.extend(self.label(*name)),
                Prefix::Case(range) => out.extend(self.case(Some(range), range.first.loc)),
                Prefix::Default(loc) => out.extend(self.case(None, *loc)),
                Prefix::Attribute(attribute) => {
                    let attributes = self.attributes([attribute], Attributes::default());
                    self.function.pragmas = self.with_pragmas(attributes.interface.annotations);
                    unroll = attributes.unroll.or(unroll);
                }
                Prefix::Pragma(pragma) if let PragmaKind::Unroll(count) = pragma.kind => {
                    unroll = Some(count.unwrap_or(0))
                }
                Prefix::Pragma(pragma) => self.pragma(pragma),
            }
        }
        unroll
    }

    fn statement_kind(
        &mut self,
        statement: &tree::Statement,
        unroll: Option<u32>,
        out: &mut Vec<Statement>,
    ) -> Checked<Option<StatementKind>> {
        use tree::StatementKind as Source;
        let loc = statement.loc;
        Ok(Some(match &statement.kind {
            Source::Expr(expr) => StatementKind::Expr(self.discarded(expr)?),
            Source::Block(block) => StatementKind::Block(self.block(*block)),
            Source::If(condition) => self.if_statement(condition),
            Source::Switch(selector) => StatementKind::Switch(Box::new(self.switch(selector))),
            Source::For | Source::While(_) | Source::Do => {
                self.scoped(|this| this.loop_statement(&statement.kind, unroll, loc))
            }
            Source::Break => match self.function.jumps.around.last_mut() {
                Some(target) => {
                    target.has_break = true;
                    StatementKind::Break
                }
                None => return self.fail("invalid-jump", loc, "this 'break' is in no loop or switch"),
            },
            Source::Continue => match self.function.jumps.around.iter_mut().rfind(|around| around.selector.is_none()) {
                Some(target) => {
                    target.has_continue = true;
                    StatementKind::Continue
                }
                None => return self.fail("invalid-jump", loc, "this 'continue' is in no loop"),
            },
            Source::Goto(name) => self.goto(*name),
            Source::Return(value) => self.return_statement(value.as_ref(), loc, out)?,
            _ => return self.declarative(statement, out).map(|()| None),
        }))
    }

    /// A pragma lasts to the end of its block.
    fn in_block<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context;
        let result = self.scoped(check);
        self.context = Context { pack: self.context.pack, ..outer };
        result
    }

    fn block(&mut self, block: Unread) -> Vec<Statement> {
        let mut out = Vec::new();
        self.in_block(|this| this.statements(block, &mut out));
        out
    }

    /// Reads and checks the statement that an `if`, a loop or a `switch` governs.
    fn body(&mut self) -> Vec<Statement> {
        let mut out = Vec::new();
        match self.parse(Parser::statement) {
            Ok(tree::Statement { kind: tree::StatementKind::Block(block), prefixes, loc }) if prefixes.is_empty() => {
                out = self.deeper(loc, |this| this.block(block))
            }
            Ok(body) if matches!(body.kind, tree::StatementKind::Declaration(_)) => {
                self.report_syntax(Diagnostic::error("syntax", body.loc, "a declaration needs braces around it here"));
                self.statement(&body, &mut out);
            }
            Ok(body) => self.in_block(|this| this.statement(&body, &mut out)),
            Err(_) => {}
        }
        self.recover(Parser::skip_statement);
        out
    }

    /// An `else if` ladder is a list, so that its length costs no depth.
    fn if_statement(&mut self, first: &tree::Expr) -> StatementKind {
        let mut arms = vec![(self.condition(first), self.body())];
        while self.parser.eat(Word::Else) {
            if !self.parser.is_at(Word::If) {
                return StatementKind::If(arms, self.body());
            }
            if let Ok(condition) = self.parse(Parser::condition) {
                arms.push((self.condition(&condition), self.body()));
            }
        }
        StatementKind::If(arms, Vec::new())
    }

    fn discarded(&mut self, expr: &tree::Expr) -> Checked<Expr> {
        if matches!(expr.kind, ExprKind::Binary(tree::BinaryOp::Equal, ..)) {
            self.warn("unused-comparison", expr.loc, "the result of this comparison is not used; is '=' meant?");
        }
        self.value(expr)
    }

    /// A faulty condition is taken as false, so that the statements under it are still checked.
    fn condition(&mut self, expr: &tree::Expr) -> Expr {
        if matches!(expr.kind, ExprKind::Assign(None, ..)) {
            self.warn("assignment-as-condition", expr.loc, "this condition is an assignment; is '==' meant?");
        }
        let truth = self.value(expr).and_then(|value| match value.ty {
            Type::Vector(..) => {
                let message = format!("a condition cannot be '{}'", self.spell(value.ty));
                let error = Diagnostic::error("invalid-operands", expr.loc, message);
                Err(self.report(error.help("any() and all() make one answer of a vector")))
            }
            _ => self.truth(value),
        });
        truth.unwrap_or(Expr::constant(Type::BOOL, 0, expr.loc))
    }

    /// Reads the body of a loop, or of a switch on a `selector`, and gives the jumps that it holds.
    fn breakable(&mut self, selector: Option<Scalar>) -> (Vec<Statement>, Breakable) {
        let expression = self.function.jumps.expression;
        self.function.jumps.around.push(Breakable { selector, expression, ..Breakable::default() });
        (self.body(), self.function.jumps.around.pop().unwrap_or_default())
    }

    fn loop_statement(&mut self, head: &tree::StatementKind, unroll: Option<u32>, loc: Loc) -> StatementKind {
        let annotations = std::mem::take(&mut self.function.pragmas);
        let (mut statements, tests_first) = (Vec::new(), !matches!(head, tree::StatementKind::Do));
        let (mut condition, step) = match head {
            tree::StatementKind::For => self.for_clauses(&mut statements),
            tree::StatementKind::While(condition) => (Some(self.condition(condition)), None),
            _ => (None, None),
        };
        let (body, Breakable { has_break, has_continue, .. }) = self.breakable(None);
        if !tests_first {
            condition = self.parse(Parser::end_of_do).ok().map(|condition| self.condition(&condition));
        }
        self.scopes.extend_to(self.parser.last_read());
        let repeat = Loop { condition, step, body, tests_first, has_break, has_continue, unroll, annotations };
        statements.push(Statement::new(StatementKind::Loop(Box::new(repeat)), loc));
        StatementKind::Block(statements)
    }

    /// Adds the first clause to `out`, and gives the condition and the step.
    fn for_clauses(&mut self, out: &mut Vec<Statement>) -> (Option<Expr>, Option<Expr>) {
        if let Ok(start) = self.parse(Parser::for_start) {
            self.statement(&start, out);
        }
        let condition = self.parse(Parser::for_condition).ok().flatten().map(|condition| self.condition(&condition));
        let step = self.parse(Parser::for_step).ok().flatten().and_then(|step| self.discarded(&step).ok());
        self.recover(Parser::skip_for_clauses);
        (condition, step)
    }

    fn switch(&mut self, selector: &tree::Expr) -> Switch {
        let checked = self.value(selector).and_then(|value| match value.ty {
            Type::Scalar(scalar) if scalar.is_integer() => Ok(value.converted(Type::Scalar(scalar.promoted()))),
            ty => {
                self.fail("invalid-operands", value.loc, format!("a switch needs an integer, not '{}'", self.spell(ty)))
            }
        });
        let selector = checked.unwrap_or(Expr::constant(Type::Scalar(Scalar::Long), 0, selector.loc));
        let (body, Breakable { cases, default, has_break, .. }) = self.breakable(selector.ty.element());
        let cases = cases.into_iter().map(|(value, (label, _))| (value, label)).collect();
        Switch { selector, cases, default: default.map(|default| default.0), body, has_break }
    }

    fn return_statement(
        &mut self,
        value: Option<&tree::Expr>,
        loc: Loc,
        out: &mut Vec<Statement>,
    ) -> Checked<StatementKind> {
        let result = self.function.id.map_or(Type::Void, |id| self.program.types[self.program[id].signature].result);
        match (value.map(|value| self.value(value)).transpose()?, result) {
            (None, Type::Void) => {}
            (Some(value), Type::Void) if value.ty == Type::Void => {
                out.push(Statement::new(StatementKind::Expr(value), loc))
            }
            (Some(value), Type::Void) => {
                return self.fail("invalid-return", value.loc, "a 'void' function cannot return a value");
            }
            (Some(value), _) => return Ok(StatementKind::Return(Some(self.assignable(value, result)?))),
            (None, _) => {
                return self.fail("invalid-return", loc, format!("this function must return '{}'", self.spell(result)));
            }
        }
        Ok(StatementKind::Return(None))
    }

    pub(super) fn statement_expression(&mut self, block: Unread, loc: Loc) -> Checked<Expr> {
        if self.function.id.is_none() && !self.context.is_skimmed {
            return self.fail("syntax", loc, "a statement expression must be in a function");
        }
        let jumps = &mut self.function.jumps;
        jumps.expression_count += 1;
        let (outer, errors) = (jumps.expression.replace(jumps.expression_count), self.quota.errors());
        let mut statements = Vec::new();
        let ends_in_value = self.in_block(|this| this.statements(block, &mut statements));
        self.function.jumps.expression = outer;
        let last = statements.pop_if(|last| ends_in_value && matches!(last.kind, StatementKind::Expr(_)));
        match last.map(|last| last.kind) {
            _ if errors != self.quota.errors() => Err(super::Reported),
            Some(StatementKind::Expr(value)) => {
                let ty = value.ty;
                Ok(Expr::new(Kind::Statements(statements, Some(Box::new(value))), ty, loc))
            }
            _ => Ok(Expr::new(Kind::Statements(statements, None), Type::Void, loc)),
        }
    }
}
