//! Reads the current file, and carries out its directives.
//! Invariant: after a directive, the lexer stands at the end of a line, and the next line is not one that `#if` skips.

use super::Preprocessor;
use super::macros::macro_name;
use super::token::{Gap, Symbol, Token, TokenKind};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};

const DIRECTIVES: [&str; 15] = [
    "define",
    "undef",
    "include",
    "include_next",
    "if",
    "ifdef",
    "ifndef",
    "elif",
    "elifdef",
    "elifndef",
    "else",
    "endif",
    "line",
    "error",
    "pragma",
];

/// An `#if` whose `#endif` has not come yet.
pub struct Conditional {
    pub loc: Loc,
    /// Whether one of its groups has been chosen.
    is_taken: bool,
    has_else: bool,
    /// The macro of an `#ifndef` that opens its file, and so may guard all of it.
    guard: Option<Symbol>,
}

pub fn malformed(loc: Loc, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("malformed-directive", loc, message)
}

impl Preprocessor<'_> {
    /// The next token of the files, outside directives.
    pub(super) fn next_in_file(&mut self) -> Option<Token> {
        while !self.output.is_cut_short {
            let lexer = &mut self.stack.last_mut()?.lexer;
            let opens_file = lexer.is_fresh;
            match lexer.next(self.symbols) {
                Some(Token { text: Symbol::HASH, gap: Gap::Line, .. }) => {
                    if let Some(name) = self.next_in_line()
                        && let Err(error) = self.directive(name, opens_file)
                    {
                        self.report(error);
                        self.rest_of_line();
                    }
                }
                Some(token) => return Some(token),
                None => self.leave_file(),
            }
        }
        None
    }

    fn next_in_line(&mut self) -> Option<Token> {
        self.stack.last_mut()?.lexer.next_in_line(self.symbols)
    }

    pub(super) fn rest_of_line(&mut self) -> Vec<Token> {
        self.stack.last_mut().map(|file| file.lexer.rest_of_line(self.symbols)).unwrap_or_default()
    }

    fn end_line(&mut self) {
        if let Some(extra) = self.rest_of_line().first() {
            self.report(Diagnostic::warning("extra-tokens", extra.loc, "extra tokens at the end of the directive"));
        }
    }

    fn directive(&mut self, name: Token, opens_file: bool) -> Result<()> {
        match &self.symbols[name.text] {
            "define" => {
                let line = self.rest_of_line();
                self.define(&line, name.loc)?;
            }
            "undef" => {
                let name = self.lone_macro_name(name.loc)?;
                self.slot(name).definition = None;
            }
            "include" => self.include_directive(name.loc, false),
            "include_next" => self.include_directive(name.loc, true),
            "if" | "ifdef" | "ifndef" => {
                let (is_taken, unless) = self.test(name);
                let guard = unless.filter(|_| opens_file);
                self.file().conditionals.push(Conditional { loc: name.loc, is_taken, has_else: false, guard });
                if !is_taken {
                    self.skip_groups();
                }
            }
            "elif" | "elifdef" | "elifndef" | "else" | "endif" => {
                if !self.next_group(name)? {
                    self.skip_groups();
                }
            }
            "line" => {
                let line = self.rest_of_line();
                let line = self.expand_line(&line);
                self.renumber(&line, name.loc)?;
            }
            "error" => return Err(Diagnostic::error("error-directive", name.loc, self.message("#error"))),
            "warning" => {
                let warning = Diagnostic::warning("warning-directive", name.loc, self.message("#warning"));
                self.report(warning);
            }
            "pragma" => {
                let line = self.rest_of_line();
                self.pragma(&line, name.loc)?;
            }
            "ident" | "sccs" => drop(self.rest_of_line()),
            _ if name.kind == TokenKind::Number => {
                let line = [vec![name], self.rest_of_line()].concat();
                self.renumber(&line, name.loc)?;
            }
            unknown => {
                let error = Diagnostic::error("unknown-directive", name.loc, format!("unknown directive '#{unknown}'"));
                return Err(error.suggest(unknown, DIRECTIVES));
            }
        }
        Ok(())
    }

    fn message(&mut self, directive: &str) -> String {
        let line = self.rest_of_line();
        if line.is_empty() { directive.into() } else { self.spell(&line, |_, text| text.into()) }
    }

    fn lone_macro_name(&mut self, directive: Loc) -> Result<Symbol> {
        let name = macro_name(self.next_in_line(), directive)?;
        self.end_line();
        Ok(name.text)
    }

    /// Whether the condition after an `#if` or its kin holds, and the macro that an `#ifndef` names.
    fn test(&mut self, directive: Token) -> (bool, Option<Symbol>) {
        let result = match self.symbols[directive.text].trim_start_matches("el") {
            "ifdef" => self.lone_macro_name(directive.loc).map(|name| (self.is_defined(name), None)),
            "ifndef" => self.lone_macro_name(directive.loc).map(|name| (!self.is_defined(name), Some(name))),
            _ => {
                let line = self.rest_of_line();
                self.evaluate(&line, directive.loc).map(|value| (value != 0, None))
            }
        };
        result.unwrap_or_else(|error| {
            self.report(error);
            (false, None)
        })
    }

    /// Takes an `#elif`, `#else` or `#endif`. Returns whether the lines after it count.
    fn next_group(&mut self, directive: Token) -> Result<bool> {
        let word = &self.symbols[directive.text];
        let Some(open) = self.stack.last_mut().and_then(|file| file.conditionals.pop()) else {
            return Err(Diagnostic::error("unbalanced-conditional", directive.loc, format!("#{word} without #if")));
        };
        if word == "endif" {
            self.end_line();
            if let Some(guard) = open.guard.filter(|_| self.file().lexer.peek_past_space().is_none()) {
                self.guard_file(Some(guard));
            }
            return Ok(true);
        }
        let is_else = word == "else";
        if open.has_else {
            self.report(Diagnostic::error("unbalanced-conditional", directive.loc, format!("#{word} after #else")));
        }
        if is_else {
            self.end_line();
        }
        let counts = !open.is_taken && (is_else || self.test(directive).0);
        let (is_taken, has_else) = (open.is_taken || counts, open.has_else || is_else);
        self.file().conditionals.push(Conditional { loc: open.loc, is_taken, has_else, guard: None });
        Ok(counts)
    }

    /// Passes over lines until a group of the innermost conditional counts, or the conditional ends.
    fn skip_groups(&mut self) {
        let mut depth = 0usize;
        while self.file().lexer.skip_to_directive() {
            let Some(name) = self.next_in_line() else { continue };
            match &self.symbols[name.text] {
                "if" | "ifdef" | "ifndef" => depth += 1,
                "endif" if depth > 0 => depth -= 1,
                "elif" | "elifdef" | "elifndef" | "else" | "endif" if depth == 0 => {
                    let Ok(false) = self.next_group(name) else { return };
                }
                _ => {}
            }
        }
    }

    /// Takes the operands of `#line`, or a line marker from another preprocessor.
    fn renumber(&mut self, line: &[Token], directive: Loc) -> Result<()> {
        let number = line.first().and_then(|token| self.symbols[token.text].parse::<i32>().ok());
        let number = number.ok_or_else(|| malformed(directive, "expected a line number below 2147483648"))?;
        let name = match line.get(1) {
            Some(token) => {
                self.unquote(token).ok_or_else(|| malformed(token.loc, "expected a file name in quotes"))?.into()
            }
            None => self.file().shown_name.clone(),
        };
        let line_end = self.file().lexer.loc();
        self.sources.renumber(line_end, name.clone(), number as u32);
        self.file().renumber(name, number.into());
        Ok(())
    }
}
