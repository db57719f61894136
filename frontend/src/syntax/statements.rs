//! Reads statements, each only as far as the first thing that it governs, and hands each pragma to the statement
//! that follows it.

use super::piece::{Builder, Names, children, take};
use super::tree::{BinaryOp, Expr, Foreign, Name, Prefix, Statement, StatementKind};
use super::word::{Keyword, Meaning, Storage, Word};
use super::{Pair, Parsed, Parser, Rule};
use crate::preprocess::Pragma;

impl Parser {
    /// The next statement of a function.
    pub fn statement(&mut self, names: &Names) -> Parsed<Statement> {
        self.prefixed(names, true, Parser::statement_kind)
    }

    /// The next thing at file scope.
    pub fn external(&mut self, names: &Names) -> Parsed<Statement> {
        self.prefixed(names, false, |this, word, names| match word {
            Word::Semicolon | Word::StaticAssert | Word::Asm => this.statement_kind(word, names),
            Word::CloseBrace => Err(this.fail_here("this '}' closes nothing")),
            Word::Specifier(Keyword::Storage(Storage::Extern)) if this.is_at_linkage_block() => {
                this.cursor.next += 2;
                Ok(this.braces().map_or(StatementKind::Empty, StatementKind::Linkage))
            }
            _ => this.declaration(names),
        })
    }

    /// The first clause of a `for`, with the parenthesis before it.
    pub fn for_start(&mut self, names: &Names) -> Parsed<Statement> {
        self.expect(Word::OpenParen, "'('", names)?;
        self.prefixed(names, false, |this, word, names| match word {
            _ if this.eat(Word::Semicolon) => Ok(StatementKind::Empty),
            _ => this.declaration_or_expression(word, names),
        })
    }

    pub fn for_condition(&mut self, names: &Names) -> Parsed<Option<Expr>> {
        self.parse(Rule::for_condition, names, optional_expression)
    }

    pub fn for_step(&mut self, names: &Names) -> Parsed<Option<Expr>> {
        self.parse(Rule::for_step, names, optional_expression)
    }

    /// `if`, `while` or `switch`, and its expression.
    pub fn condition(&mut self, names: &Names) -> Parsed<Expr> {
        self.parse(Rule::condition, names, only_expression)
    }

    pub fn end_of_do(&mut self, names: &Names) -> Parsed<Expr> {
        self.parse(Rule::end_of_do, names, only_expression)
    }

    /// The next pragma that stands before the next token.
    pub fn pragma(&mut self) -> Option<Pragma> {
        let next = self.cursor.next;
        self.pragmas.pop_front_if(|pragma| pragma.before <= next)
    }

    /// Reads pragmas, labels and attributes, and then `rest` from the word after them.
    fn prefixed(
        &mut self,
        names: &Names,
        takes_labels: bool,
        rest: fn(&mut Parser, Word, &Names) -> Parsed<StatementKind>,
    ) -> Parsed<Statement> {
        let (mut prefixes, mut attributes, first) = (Vec::new(), Vec::new(), self.cursor.next);
        let (word, loc) = loop {
            while let Some(pragma) = self.pragma() {
                prefixes.push(Prefix::Pragma(pragma));
            }
            let (at, loc) = (self.cursor.next, self.loc_at(self.cursor.next));
            match if self.is_at_end() { Word::End } else { self.class_of(at, false, names) } {
                Word::Attribute | Word::Alignas | Word::Declspec => {
                    self.parse(Rule::attribute, names, |builder, pair| builder.attribute(pair, &mut attributes))?
                }
                Word::Name(_) if takes_labels && matches!(self.word_at(at + 1), Word::Colon) => {
                    prefixes.push(Prefix::Label(Name { symbol: self.tokens[at].text, loc }));
                    self.cursor.next += 2;
                }
                Word::Case if takes_labels => {
                    let range = self.parse(Rule::case_label, names, |builder, pair| builder.range(pair))?;
                    prefixes.push(Prefix::Case(Box::new(range)));
                }
                Word::Default if takes_labels => {
                    self.cursor.next += 1;
                    self.expect(Word::Colon, "':'", names)?;
                    prefixes.push(Prefix::Default(loc));
                }
                word => break (word, loc),
            }
        };
        let is_label_at_end_of_block = takes_labels && self.cursor.next > first && self.is_at_end();
        let kind = if is_label_at_end_of_block { Ok(StatementKind::Empty) } else { rest(self, word, names) };
        // The labels of a faulty statement are skipped with it, so that no `goto` misses them.
        let mut kind = kind.inspect_err(|_| self.cursor.next = first)?;
        match &mut kind {
            _ if attributes.is_empty() => {}
            StatementKind::Declaration(declaration) => declaration.specifiers.attributes.append(&mut attributes),
            _ => prefixes.extend(attributes.into_iter().map(Prefix::Attribute)),
        }
        Ok(Statement { loc, prefixes, kind })
    }

    fn statement_kind(&mut self, first: Word, names: &Names) -> Parsed<StatementKind> {
        Ok(match first {
            Word::OpenBrace if let Some(block) = self.braces() => StatementKind::Block(block),
            Word::Semicolon if self.eat(first) => StatementKind::Empty,
            Word::Do if self.eat(first) => StatementKind::Do,
            Word::For if self.eat(first) => StatementKind::For,
            Word::If => StatementKind::If(self.condition(names)?),
            Word::While => StatementKind::While(self.condition(names)?),
            Word::Switch => StatementKind::Switch(self.condition(names)?),
            Word::Return => StatementKind::Return(self.parse(Rule::return_statement, names, optional_expression)?),
            Word::Break => self.parse(Rule::jump_statement, names, |_, _| Ok(StatementKind::Break))?,
            Word::Continue => self.parse(Rule::jump_statement, names, |_, _| Ok(StatementKind::Continue))?,
            Word::Goto => self.parse(Rule::jump_statement, names, |builder, pair| {
                Ok(StatementKind::Goto(builder.name(&take(&mut children(pair)))))
            })?,
            Word::StaticAssert => StatementKind::Assertion(Box::new(self.assertion(names)?)),
            Word::Asm => self.parse(Rule::asm_statement, names, |_, _| Ok(StatementKind::Foreign(Foreign::Asm)))?,
            Word::Try => self.try_statement(names)?,
            _ => self.declaration_or_expression(first, names)?,
        })
    }

    fn declaration_or_expression(&mut self, first: Word, names: &Names) -> Parsed<StatementKind> {
        // As an expression, `flaot *p` would do nothing even if its names were declared.
        let is_misspelt_pointer = matches!(first, Word::Name(Meaning::Unknown))
            && matches!(self.word_at(self.cursor.next + 1), Word::Binary(BinaryOp::Multiply))
            && matches!(self.word_at(self.cursor.next + 2), Word::Name(_) | Word::Specifier(_));
        if first.starts_type() || is_misspelt_pointer {
            return self.declaration(names);
        }
        self.parse(Rule::expression_statement, names, only_expression).map(StatementKind::Expr)
    }

    /// `extern "C" {`
    fn is_at_linkage_block(&self) -> bool {
        self.word_at(self.cursor.next + 1) == Word::String && self.word_at(self.cursor.next + 2) == Word::OpenBrace
    }

    /// Passes the block of a `try`, and each `catch (..) {..}` after it.
    fn try_statement(&mut self, names: &Names) -> Parsed<StatementKind> {
        self.cursor.next += 1;
        if self.braces().is_none() {
            self.expect(Word::OpenBrace, "'{'", names)?;
        }
        while !self.is_at_end() && &names.symbols[self.tokens[self.cursor.next].text] == "catch" {
            while !self.is_at_end() && self.braces().is_none() {
                self.cursor.next += 1;
            }
        }
        Ok(StatementKind::Foreign(Foreign::Exception))
    }
}

fn only_expression(builder: &mut Builder, parent: Pair) -> Parsed<Expr> {
    builder.expression(take(&mut children(parent)))
}

pub(super) fn optional_expression(builder: &mut Builder, parent: Pair) -> Parsed<Option<Expr>> {
    children(parent).next().map(|pair| builder.expression(pair)).transpose()
}
