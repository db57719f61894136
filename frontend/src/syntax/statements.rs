//! Builds statements, and hands each pragma to the statement that follows it.

use super::tree::{Block, Expr, Foreign, Loop, Prefix, Specifier, Statement, StatementKind};
use super::{Builder, Built, MAX_STATEMENT_DEPTH, Pair, Rule, children, syntax_error, take, too_deep};
use aclspv_common::Loc;

impl Builder<'_> {
    pub(super) fn external(&mut self, pair: Pair, linkages: &mut Vec<Loc>) -> Built<Statement> {
        let loc = self.loc(&pair);
        match pair.clone().into_inner().next_back().map(|last| last.as_rule()) {
            Some(Rule::linkage_start) => linkages.push(loc),
            Some(Rule::linkage_end) => {
                _ = linkages.pop().ok_or_else(|| syntax_error(loc, "this '}' closes nothing"))?
            }
            _ => {}
        }
        let mut external = self.statement(pair)?;
        if let (StatementKind::Declaration(declaration), Some(&loc)) = (&mut external.kind, linkages.last()) {
            declaration.specifiers.list.push((loc, Specifier::Linkage));
        }
        Ok(external)
    }

    fn statement(&mut self, pair: Pair) -> Built<Statement> {
        let mut statement = self.empty_statement(pair.as_span().start());
        self.statement_depth += 1;
        if self.statement_depth > MAX_STATEMENT_DEPTH {
            return Err(too_deep(statement.loc, "statements", MAX_STATEMENT_DEPTH));
        }
        let mut attributes = Vec::new();
        for part in children(pair) {
            self.take_pragmas(part.as_span().start(), &mut statement.prefixes);
            statement.loc = self.loc(&part);
            match part.as_rule() {
                Rule::label => statement.prefixes.push(Prefix::Label(self.name(&part))),
                Rule::case_label => statement.prefixes.push(Prefix::Case(Box::new(self.range(part)?))),
                Rule::default_label => statement.prefixes.push(Prefix::Default(statement.loc)),
                Rule::attribute => self.attribute(part, &mut attributes)?,
                _ => statement.kind = self.statement_kind(part)?,
            }
        }
        match &mut statement.kind {
            StatementKind::Declaration(declaration) => declaration.specifiers.attributes.append(&mut attributes),
            _ => statement.prefixes.extend(attributes.into_iter().map(Prefix::Attribute)),
        }
        self.statement_depth -= 1;
        Ok(statement)
    }

    fn empty_statement(&mut self, at: usize) -> Statement {
        let mut prefixes = Vec::new();
        self.take_pragmas(at, &mut prefixes);
        Statement { loc: self.loc_at(at), prefixes, kind: StatementKind::Empty }
    }

    fn take_pragmas(&mut self, at: usize, prefixes: &mut Vec<Prefix>) {
        while let Some((pragma, rest)) =
            self.pragmas.split_first().filter(|(next, _)| next.before <= self.first_token + at)
        {
            prefixes.push(Prefix::Pragma(*pragma));
            self.pragmas = rest;
        }
    }

    fn statement_kind(&mut self, pair: Pair) -> Built<StatementKind> {
        Ok(match pair.as_rule() {
            Rule::expression => StatementKind::Expr(self.expression(pair)?),
            Rule::declaration => StatementKind::Declaration(Box::new(self.declaration(pair)?)),
            Rule::block => StatementKind::Block(self.block(pair)?),
            Rule::if_statement => self.if_statement(pair)?,
            Rule::for_statement | Rule::while_statement | Rule::do_statement => {
                StatementKind::Loop(Box::new(self.loop_statement(pair)?))
            }
            Rule::switch_statement => {
                let parts = &mut children(pair);
                StatementKind::Switch(self.expression(take(parts))?, Box::new(self.body(take(parts))?))
            }
            Rule::return_statement => StatementKind::Return(self.optional_expression(pair)?),
            Rule::jump_statement if self.text(&pair) == "break" => StatementKind::Break,
            Rule::jump_statement => StatementKind::Continue,
            Rule::goto_statement => StatementKind::Goto(self.name(&take(&mut children(pair)))),
            Rule::static_assertion => StatementKind::Assertion(Box::new(self.assertion(pair)?)),
            Rule::asm_statement => StatementKind::Foreign(Foreign::Asm),
            Rule::try_statement => StatementKind::Foreign(Foreign::Exception),
            _ => StatementKind::Empty,
        })
    }

    pub(super) fn block(&mut self, pair: Pair) -> Built<Block> {
        let closing = pair.as_span().end() - 1;
        let mut statements = self.all(children(pair), Self::statement)?;
        // Pragmas just before the brace must not reach the code after it.
        statements.extend(Some(self.empty_statement(closing)).filter(|last| !last.prefixes.is_empty()));
        Ok(Block { statements, end: self.loc_at(closing) })
    }

    /// The statement that an `if`, a loop or a `switch` governs.
    fn body(&mut self, pair: Pair) -> Built<Statement> {
        let body = self.statement(pair)?;
        if matches!(body.kind, StatementKind::Declaration(_)) {
            return Err(syntax_error(body.loc, "a declaration needs braces around it here"));
        }
        Ok(body)
    }

    fn if_statement(&mut self, pair: Pair) -> Built<StatementKind> {
        let (mut arms, mut parts) = (Vec::new(), children(pair));
        while let Some(part) = parts.next() {
            if part.as_rule() == Rule::statement {
                return Ok(StatementKind::If(arms, Some(Box::new(self.body(part)?))));
            }
            arms.push((self.expression(part)?, self.body(take(&mut parts))?));
        }
        Ok(StatementKind::If(arms, None))
    }

    fn loop_statement(&mut self, pair: Pair) -> Built<Loop> {
        let rule = pair.as_rule();
        let parts = &mut children(pair);
        let (start, condition, step, body) = match rule {
            Rule::for_statement => (
                Some(self.statement(take(parts))?),
                self.optional_expression(take(parts))?,
                self.optional_expression(take(parts))?,
                self.body(take(parts))?,
            ),
            Rule::while_statement => (None, Some(self.expression(take(parts))?), None, self.body(take(parts))?),
            _ => {
                let body = self.body(take(parts))?;
                (None, Some(self.expression(take(parts))?), None, body)
            }
        };
        Ok(Loop { start, condition, step, body, tests_first: rule != Rule::do_statement })
    }

    pub(super) fn optional_expression(&mut self, parent: Pair) -> Built<Option<Expr>> {
        children(parent).next().map(|pair| self.expression(pair)).transpose()
    }
}
