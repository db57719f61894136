//! Builds expressions. The grammar lists operands and operators flat, and a Pratt step gives them precedence.

use super::piece::{Builder, children, take};
use super::statements::optional_expression;
use super::tree::{Argument, BinaryOp, Expr, ExprKind, Foreign, Range, Suffix, TypeName, UnaryOp};
use super::word::Word;
use super::{MAX_EXPRESSION_DEPTH, Pair, Parsed, Rule};
use crate::preprocess::TokenKind;
use aclspv_common::{Diagnostic, Loc};
use pest::iterators::Pairs;

const ASSIGNMENT: u8 = 1;
const CONDITIONAL: u8 = 2;

impl Builder<'_> {
    pub(super) fn expression(&mut self, pair: Pair) -> Parsed<Expr> {
        let mut parts = pair.into_inner();
        if parts.len() == 1 {
            return self.assignment(take(&mut parts));
        }
        let list = self.all(parts, Self::assignment)?;
        Ok(Expr { loc: list[0].loc, kind: ExprKind::Comma(list) })
    }

    pub(super) fn assignment(&mut self, pair: Pair) -> Parsed<Expr> {
        self.operators_from(ASSIGNMENT, &mut pair.into_inner())
    }

    /// Builds the last operand of an operator, which then stands above it and above the operands before it.
    fn under_operator<T>(&mut self, loc: Loc, build: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.operators_above += 1;
        self.ensure_depth(loc)?;
        let operand = build(self)?;
        self.ensure_depth(loc)?;
        self.operators_above -= 1;
        self.height += 1;
        Ok(operand)
    }

    fn ensure_depth(&self, loc: Loc) -> Parsed<()> {
        if self.operators_above + self.height <= MAX_EXPRESSION_DEPTH {
            return Ok(());
        }
        let message = format!("this expression chains more than {MAX_EXPRESSION_DEPTH} operators");
        Err(Diagnostic::error("limit-exceeded", loc, message).help("split it into several statements"))
    }

    /// An operand, and all the operators after it that have at least this precedence.
    fn operators_from(&mut self, least: u8, parts: &mut Pairs<Rule>) -> Parsed<Expr> {
        let height_of_others = std::mem::take(&mut self.height);
        let mut left = self.operand(take(parts))?;
        while let Some(operator) = parts.peek() {
            let (loc, word) = (self.loc(&operator), self.word(&operator));
            let (precedence, right_least) = match word {
                Word::Binary(op) => (op.precedence(), op.precedence() + 1),
                Word::Assign(_) => (ASSIGNMENT, ASSIGNMENT),
                _ => (CONDITIONAL, CONDITIONAL),
            };
            if precedence < least {
                break;
            }
            parts.next();
            let middle = if precedence == CONDITIONAL { optional_expression(self, operator)? } else { None };
            let right = Box::new(self.under_operator(loc, |this| this.operators_from(right_least, parts))?);
            let kind = match word {
                Word::Binary(op) => ExprKind::Binary(op, Box::new(left), right),
                Word::Assign(op) => ExprKind::Assign(op, Box::new(left), right),
                _ => ExprKind::Conditional(Box::new(left), middle.map(Box::new), right),
            };
            left = Expr { loc, kind };
        }
        self.height = self.height.max(height_of_others);
        Ok(left)
    }

    fn operand(&mut self, pair: Pair) -> Parsed<Expr> {
        if pair.as_rule() == Rule::atom {
            return self.primary(pair);
        }
        self.prefixed(&mut pair.into_inner())
    }

    fn prefixed(&mut self, parts: &mut Pairs<Rule>) -> Parsed<Expr> {
        let first = take(parts);
        if first.as_rule() != Rule::prefix {
            let primary = self.primary(first)?;
            return self.with_suffixes(primary, parts);
        }
        let loc = self.loc(&first);
        let operand = self.under_operator(loc, |this| this.prefixed(parts))?;
        Ok(Expr { loc, kind: ExprKind::Unary(self.unary_op(&first), Box::new(operand)) })
    }

    fn unary_op(&self, pair: &Pair) -> UnaryOp {
        match self.word(pair) {
            Word::Unary(op) => op,
            Word::Binary(BinaryOp::Subtract) => UnaryOp::Negate,
            Word::Binary(BinaryOp::Multiply) => UnaryOp::Dereference,
            Word::Binary(BinaryOp::BitAnd) => UnaryOp::AddressOf,
            _ => UnaryOp::Plus,
        }
    }

    pub(super) fn primary(&mut self, pair: Pair) -> Parsed<Expr> {
        let token = self.token(&pair);
        let kind = match pair.as_rule() {
            Rule::atom | Rule::name if token.kind == TokenKind::Identifier => ExprKind::Name(token.text),
            Rule::atom | Rule::constant => ExprKind::Constant(token),
            Rule::string => ExprKind::String(self.tokens(&pair).to_vec()),
            Rule::parenthesized => ExprKind::Parenthesized(Box::new(self.expression(take(&mut children(pair)))?)),
            Rule::statement_expression => ExprKind::Statements(self.unread(&take(&mut children(pair)))),
            Rule::cast => return self.cast(pair),
            Rule::type_query => self.type_query(pair)?,
            Rule::generic_selection => {
                let mut parts = children(pair);
                ExprKind::Generic(Box::new(self.assignment(take(&mut parts))?), self.all(parts, Self::association)?)
            }
            _ => ExprKind::Foreign(match self.text(&pair) {
                "throw" => Foreign::Exception,
                "typeid" => Foreign::Typeid,
                _ => Foreign::Allocation,
            }),
        };
        Ok(Expr { loc: token.loc, kind })
    }

    fn cast(&mut self, pair: Pair) -> Parsed<Expr> {
        let loc = self.loc(&pair);
        let parts = &mut children(pair);
        let ty = Box::new(self.type_name(take(parts))?);
        match take(parts) {
            operand if operand.as_rule() == Rule::operand => {
                let operand = self.under_operator(loc, |this| this.operand(operand))?;
                Ok(Expr { loc, kind: ExprKind::Cast(ty, Box::new(operand)) })
            }
            list => self.compound_literal(ty, list, parts),
        }
    }

    fn type_query(&mut self, pair: Pair) -> Parsed<ExprKind> {
        let op = self.unary_op(&pair);
        let parts = &mut children(pair);
        let ty = Box::new(self.type_name(take(parts))?);
        Ok(match (op, parts.next()) {
            (UnaryOp::Query(query), None) => ExprKind::TypeQuery(query, ty),
            // `sizeof (T){..}` measures a compound literal.
            (_, list) => ExprKind::Unary(op, Box::new(self.compound_literal(ty, take(&mut list.into_iter()), parts)?)),
        })
    }

    fn compound_literal<'p>(
        &mut self,
        ty: Box<TypeName>,
        list: Pair,
        suffixes: impl Iterator<Item = Pair<'p>>,
    ) -> Parsed<Expr> {
        let loc = ty.specifiers.loc;
        let literal = Expr { loc, kind: ExprKind::CompoundLiteral(ty, Box::new(self.initializer(list)?)) };
        self.with_suffixes(literal, suffixes)
    }

    fn association(&mut self, pair: Pair) -> Parsed<(Option<TypeName>, Expr)> {
        let mut parts = children(pair).peekable();
        let ty =
            parts.next_if(|part| part.as_rule() == Rule::type_name).map(|part| self.type_name(part)).transpose()?;
        Ok((ty, self.assignment(take(&mut parts))?))
    }

    fn with_suffixes<'p>(&mut self, base: Expr, parts: impl Iterator<Item = Pair<'p>>) -> Parsed<Expr> {
        let suffixes = self.all(parts, |this, part| this.under_operator(this.loc(&part), |this| this.suffix(part)))?;
        Ok(if suffixes.is_empty() {
            base
        } else {
            Expr { loc: base.loc, kind: ExprKind::Postfix(Box::new(base), suffixes) }
        })
    }

    fn suffix(&mut self, pair: Pair) -> Parsed<(Loc, Suffix)> {
        let loc = self.loc(&pair);
        let suffix = match pair.as_rule() {
            Rule::subscript => Suffix::Subscript(self.expression(take(&mut children(pair)))?),
            Rule::arguments => Suffix::Call(self.all(children(pair), Self::argument)?),
            Rule::step => Suffix::Step(self.unary_op(&pair)),
            _ if self.text(&pair) == "." => Suffix::Member(self.name(&take(&mut children(pair)))),
            _ => Suffix::Arrow(self.name(&take(&mut children(pair)))),
        };
        Ok((loc, suffix))
    }

    pub(super) fn argument(&mut self, pair: Pair) -> Parsed<Argument> {
        Ok(match pair.as_rule() {
            Rule::type_name => Argument::Type(Box::new(self.type_name(pair)?)),
            Rule::expression => Argument::Expr(self.expression(pair)?),
            _ => Argument::Expr(self.assignment(pair)?),
        })
    }

    pub(super) fn range(&mut self, pair: Pair) -> Parsed<Range> {
        let parts = &mut children(pair);
        let first = self.assignment(take(parts))?;
        Ok(Range { first, last: parts.next().map(|last| self.assignment(last)).transpose()? })
    }
}
