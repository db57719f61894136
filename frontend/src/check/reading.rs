//! How the checker leads the parser through a file, and gets it going again after a syntax error.

use super::scope::ScopeId;
use super::{Checked, Checker, Context, Reported};
use crate::preprocess::{Preprocessed, Token};
use crate::syntax::tree::{Prefix, Specifier, StatementKind, Unread};
use crate::syntax::{Names, Parsed, Parser};
use aclspv_common::{Diagnostic, Loc};

fn is_limit(diagnostic: &Diagnostic) -> bool {
    diagnostic.code == "limit-exceeded"
}

impl Checker<'_> {
    /// Checks a file, or one function of the library. Whatever was being checked can go on afterwards.
    pub(super) fn check_text(&mut self, unit: Preprocessed, context: Context) {
        let parser = match Parser::new(unit, &mut self.vocabulary, &self.symbols) {
            Ok(parser) => parser,
            Err(error) => return self.diagnostics.push(error),
        };
        let outer_parser = std::mem::replace(&mut self.parser, parser);
        let outer_context = std::mem::replace(&mut self.context, context);
        let outer_names = std::mem::take(&mut self.linked_names);
        self.outside_function(|this| {
            this.in_scope(ScopeId::default(), |this| this.scoped(|this| this.externals(None)))
        });
        (self.parser, self.context, self.linked_names) = (outer_parser, outer_context, outer_names);
    }

    /// `linkage` is the place of an `extern "C"` around them.
    fn externals(&mut self, linkage: Option<Loc>) {
        while !self.parser.is_at_end() {
            let earlier = self.diagnostics.len();
            if let Ok(mut external) = self.parse(Parser::external) {
                self.function.pragmas = Default::default();
                for prefix in &external.prefixes {
                    if let Prefix::Pragma(pragma) = prefix {
                        self.pragma(pragma);
                    }
                }
                match (&mut external.kind, linkage) {
                    (&mut StatementKind::Linkage(inside), _) => {
                        self.within(inside, |this| this.externals(Some(external.loc)))
                    }
                    (StatementKind::Declaration(declaration), Some(loc)) => {
                        declaration.specifiers.list.push((loc, Specifier::Linkage))
                    }
                    _ => {}
                }
                _ = self.declarative(&external, &mut Vec::new());
            }
            self.recover(Parser::skip_statement);
            // The rest of an input that has passed a limit may be huge, so it is not read.
            if self.diagnostics[earlier..].iter().any(is_limit) {
                self.parser.stop();
            }
        }
    }

    /// Has the parser read its next piece, with the names that are in scope now.
    pub(super) fn parse<T>(&mut self, piece: fn(&mut Parser, &Names) -> Parsed<T>) -> Checked<T> {
        if !self.parser.can_read() {
            return Err(Reported);
        }
        let names = Names { symbols: &self.symbols, declared: &|symbol| self.scopes.meaning(symbol) };
        piece(&mut self.parser, &names).map_err(|error| self.report_syntax(error))
    }

    /// Reads and checks what an earlier piece has left unread, and comes back.
    pub(super) fn within<T>(&mut self, tokens: Unread, check: impl FnOnce(&mut Self) -> T) -> T {
        if let Some(error) = self.parser.unclosed(tokens, &self.symbols) {
            self.report_syntax(error);
        }
        let outer = self.parser.enter(tokens);
        let result = check(self);
        if !self.parser.has_stopped() {
            self.recover(|parser| parser.left_unread());
        }
        self.parser.leave(outer);
        self.scopes.extend_to(self.parser.end_of(tokens));
        result
    }

    /// Has the parser skip what an error has spoilt. That text may have declared any of its names.
    pub(super) fn recover(&mut self, skip: fn(&mut Parser) -> &[Token]) {
        if !self.parser.can_read() {
            self.struck_out.extend(skip(&mut self.parser).iter().map(|token| token.text));
        }
    }

    /// Reports a fault that counts in code that is only skimmed too.
    pub(super) fn report_syntax(&mut self, error: Diagnostic) -> Reported {
        if is_limit(&error) {
            self.parser.stop();
        }
        // Each pair of braces that runs to the end of the file gives the same error.
        let is_repeated = |earlier: &Diagnostic| earlier.loc == error.loc && earlier.message == error.message;
        if self.diagnostics.iter().any(is_repeated) { Reported } else { self.keep(error) }
    }

    pub(super) fn scoped<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        self.scopes.open();
        let result = check(self);
        self.scopes.leave();
        result
    }

    /// Checks something as if it stood in another scope, and comes back.
    pub(super) fn in_scope<T>(&mut self, scope: ScopeId, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scopes.current();
        self.scopes.move_to(scope);
        let result = check(self);
        self.scopes.move_to(outer);
        result
    }

    /// Sets aside what is known of the present function while something else is checked.
    pub(super) fn outside_function<T>(&mut self, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::take(&mut self.function);
        let result = check(self);
        self.function = outer;
        result
    }
}
