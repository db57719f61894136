//! Syntax errors: what to say, and how far to skip so that the rest can still be read.
//! After an error the parser is lost, and reads nothing until the checker has it skip to the end of the statement.

use super::piece::Names;
use super::tree::{UnaryOp, Unread};
use super::word::{Keyword, Word};
use super::{Parsed, Parser, Rule};
use crate::preprocess::{Symbols, Token};
use aclspv_common::{Diagnostic, Loc};
use pest::error::{Error, ErrorVariant, InputLocation};

/// Parsing stops at this many syntax errors.
const MAX_SYNTAX_ERRORS: usize = 20;

/// What to ask for, when the parser could have gone on in several ways. The first that applies is the likeliest.
const WANTED: [(&[Rule], &str); 9] = [
    (&[Rule::operand, Rule::assignment, Rule::expression, Rule::element], "an expression"),
    (&[Rule::semicolon], "';'"),
    (&[Rule::close_paren], "')'"),
    (&[Rule::close_bracket], "']'"),
    (&[Rule::close_brace], "'}'"),
    (&[Rule::colon], "':'"),
    (&[Rule::open_paren], "'('"),
    (&[Rule::while_keyword], "'while'"),
    (&[Rule::name, Rule::body], "a name"),
];

/// What to ask for, when a piece fails at its first token.
fn wanted_at_start(piece: Rule) -> Option<&'static str> {
    Some(match piece {
        Rule::expression_statement => "a statement",
        Rule::for_condition | Rule::for_step => "an expression",
        Rule::declaration => "a declaration",
        Rule::member => "a member",
        Rule::parameter => "a parameter",
        Rule::enumerator | Rule::next_declarator => "a name",
        _ => return None,
    })
}

/// For a struct that has what only C++'s classes can.
pub fn not_plain_data(loc: Loc) -> Diagnostic {
    Diagnostic::error("class", loc, "a struct must be plain old data, with no functions, bases or access labels")
}

fn syntax_error(loc: Loc, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("syntax", loc, message)
}

impl Parser {
    pub(super) fn expect(&mut self, word: Word, wanted: &str, names: &Names) -> Parsed<()> {
        if self.eat(word) {
            return Ok(());
        }
        self.lose_at(self.cursor.next);
        Err(self.describe(self.cursor.next, Some(wanted), names.symbols))
    }

    pub(super) fn fail_here(&mut self, message: &str) -> Diagnostic {
        self.lose_at(self.cursor.next);
        syntax_error(self.loc_at(self.cursor.next), message)
    }

    pub(super) fn fail_in(&mut self, piece: Rule, error: Error<Rule>, symbols: &Symbols) -> Diagnostic {
        let (InputLocation::Pos(offset) | InputLocation::Span((offset, _))) = error.location;
        let ErrorVariant::ParsingError { positives, .. } = error.variant else {
            let message = "this expression nests too deeply";
            return Diagnostic::error("limit-exceeded", self.loc_at(self.cursor.next), message);
        };
        let at = self.spelling.token_of_error(offset, self.tokens.len());
        self.lose_at(at);
        if self.is_class_syntax(piece, at) {
            return not_plain_data(self.loc_at(at));
        }
        let likeliest = WANTED.iter().find(|(rules, _)| rules.iter().any(|rule| positives.contains(rule)));
        let wanted = wanted_at_start(piece).filter(|_| offset == 0).or(likeliest.map(|&(_, words)| words));
        self.describe(at, wanted, symbols)
    }

    fn lose_at(&mut self, at: usize) {
        self.cursor.lost_at = Some(at);
        self.syntax_errors += 1;
        self.has_stopped |= self.syntax_errors == MAX_SYNTAX_ERRORS || at == self.tokens.len();
    }

    fn describe(&self, at: usize, wanted: Option<&str>, symbols: &Symbols) -> Diagnostic {
        let found = self.tokens.get(at).map(|token| (token.loc, &symbols[token.text]));
        let previous = at.checked_sub(1).and_then(|at| self.tokens.get(at));
        match (wanted, found, previous) {
            (_, None, _) if let Some(brace) = self.braces.unclosed => {
                syntax_error(self.end_of_file, "expected '}' at the end of the file")
                    .note(self.loc_at(brace), "to match this '{'")
            }
            (_, Some((loc, "^")), _) => Diagnostic::error("unsupported", loc, "blocks are not supported on Vulkan"),
            (Some("';'"), _, Some(last)) => {
                let text = &symbols[last.text];
                syntax_error(last.loc.plus(text.len()), format!("expected ';' after '{text}'"))
            }
            (Some(wanted), Some((loc, text)), _) => syntax_error(loc, format!("expected {wanted}, found '{text}'")),
            (None, Some((loc, text)), _) => syntax_error(loc, format!("unexpected '{text}'")),
            (_, None, _) => {
                syntax_error(self.end_of_file, format!("expected {} at the end of the file", wanted.unwrap_or("more")))
            }
        }
    }

    /// The error for braces that run to the end of the file.
    pub fn unclosed(&self, inside: Unread, symbols: &Symbols) -> Option<Diagnostic> {
        (inside.end == self.tokens.len()).then(|| self.describe(inside.end, None, symbols))
    }

    /// Whether an error is at a struct's list of bases, or in a member that is a function or an access label.
    fn is_class_syntax(&self, piece: Rule, error: usize) -> bool {
        use Word::{Assign, CloseParen, Colon, Name, OpenBrace, OpenParen, Specifier, StructOrUnion, Unary};
        let near = [2, 1, 0].map(|back| self.word_at(error.wrapping_sub(back)));
        let start = [0, 1].map(|ahead| self.word_at(self.cursor.next + ahead));
        let has_bases = matches!(near, [StructOrUnion, Name(_), Colon] | [_, StructOrUnion, Colon]);
        let is_constructor = matches!(start, [Name(_), OpenParen]);
        let is_destructor = matches!(start, [Unary(UnaryOp::Complement), _] | [Specifier(Keyword::Virtual), Unary(_)]);
        let is_access_label = matches!(start, [Name(_) | Specifier(_), Colon]);
        let has_body = matches!(near, [_, CloseParen, OpenBrace | Specifier(Keyword::Const) | Assign(None)]);
        has_bases || piece == Rule::member && (is_constructor || is_destructor || is_access_label || has_body)
    }

    /// After an error, skips the rest of the statement, declaration or member, and gives what it has skipped.
    pub fn skip_statement(&mut self) -> &[Token] {
        let Some(error) = self.cursor.lost_at.take() else { return &[] };
        let (start, mut open_ifs) = (self.cursor.next, 0);
        while !self.is_at_end() {
            if self.eat(Word::For) && self.eat(Word::OpenParen) {
                self.pass_closing_parenthesis();
                continue;
            }
            let word = self.word_at(self.cursor.next);
            self.pass_token_or_braces();
            open_ifs += i32::from(word == Word::If) - i32::from(word == Word::Else);
            let goes_on = match self.word_at(self.cursor.next) {
                Word::Else => open_ifs > 0,
                next => matches!(next, Word::Comma | Word::Semicolon | Word::CloseParen),
            };
            let may_end = matches!(word, Word::Semicolon | Word::OpenBrace | Word::CloseBrace);
            if may_end && self.cursor.next > error && !goes_on {
                break;
            }
        }
        &self.tokens[start..self.cursor.next]
    }

    /// After an error among the clauses of a `for`, skips the rest of them, so that its body is still read.
    pub fn skip_for_clauses(&mut self) -> &[Token] {
        let (start, Some(error)) = (self.cursor.next, self.cursor.lost_at.take()) else { return &[] };
        self.pass_closing_parenthesis();
        self.cursor.lost_at = self.is_at_end().then_some(error);
        &self.tokens[start..self.cursor.next]
    }

    /// The tokens of this stretch that an error has kept from being read.
    pub fn left_unread(&self) -> &[Token] {
        &self.tokens[self.cursor.next.min(self.cursor.end)..self.cursor.end]
    }

    /// Skips past the `)` of a parenthesis that is open. If it is missing, stops at the block that should have followed.
    fn pass_closing_parenthesis(&mut self) {
        let mut depth = 1;
        while depth > 0 && !self.is_at_end() {
            let (word, previous) = (self.word_at(self.cursor.next), self.word_at(self.cursor.next - 1));
            if word == Word::OpenBrace && depth == 1 && previous != Word::Assign(None) {
                return;
            }
            depth += i32::from(word == Word::OpenParen) - i32::from(word == Word::CloseParen);
            self.pass_token_or_braces();
        }
    }

    fn pass_token_or_braces(&mut self) {
        if self.braces().is_none() && !self.is_at_end() {
            self.cursor.next += 1;
        }
    }
}
