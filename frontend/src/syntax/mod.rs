//! The parser. C cannot be parsed without knowing which names are types, so the checker leads: it asks for one piece
//! of the source at a time, and lends its symbol table for the names in that piece.
//!
//! ```text
//! for (int T = 0; T < 4; T++) f((T) * 2);    the source
//! for ( | int T | = 0 | ; | T < 4; | ..      its pieces; T is declared after the second
//! <name><infix><constant>;                   the fifth, as the grammar sees it
//! ```
//!
//! Invariant: the parser declares nothing, and knows no scopes. A token is parsed once, and skipped once more for each
//! parameter list around it. No tree is deeper than the limits here allow.

mod brackets;
mod declarations;
mod expressions;
mod extent;
mod piece;
mod recovery;
mod statements;
pub mod tree;
mod word;

pub use piece::Names;
pub use recovery::not_plain_data;
pub use word::{Basic, Keyword, Meaning, Storage, Vocabulary, Word};

use crate::preprocess::{Pragma, Preprocessed, Symbols, Token};
use aclspv_common::{Diagnostic, Loc};
use tree::Unread;
use word::Lexeme;

/// How deep brackets and types may nest.
pub const MAX_NESTING: usize = 256;
/// How many operators may stand between an expression and its deepest operand.
const MAX_EXPRESSION_DEPTH: usize = 16_384;

#[derive(pest_derive::Parser)]
#[grammar = "syntax/grammar.pest"]
struct Grammar;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;

pub type Parsed<T> = Result<T, Diagnostic>;

/// The tokens of one file, and a place among them.
#[derive(Default)]
pub struct Parser {
    tokens: Vec<Token>,
    /// What each token is by its text alone.
    lexemes: Vec<Lexeme>,
    braces: brackets::Braces,
    /// Those that no statement has taken yet.
    pragmas: std::collections::VecDeque<Pragma>,
    end_of_file: Loc,
    cursor: Cursor,
    spelling: piece::Spelling,
    syntax_errors: usize,
    has_stopped: bool,
}

/// How far a stretch of tokens has been read.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    next: usize,
    end: usize,
    /// The token of a syntax error that has not been recovered from. Until then nothing is read.
    lost_at: Option<usize>,
    /// How many operators stand above this stretch, where it is inside an expression.
    operators_above: usize,
    /// How many stand above the deepest operand of the last piece.
    height: usize,
}

impl Parser {
    pub fn new(unit: Preprocessed, vocabulary: &mut Vocabulary, symbols: &Symbols) -> Parsed<Parser> {
        let Preprocessed { tokens, pragmas, end, .. } = unit;
        let lexemes: Vec<_> = tokens.iter().map(|&token| vocabulary.lexeme(token, symbols)).collect();
        Ok(Parser {
            braces: brackets::match_braces(&lexemes, &tokens)?,
            cursor: Cursor { end: tokens.len(), ..Cursor::default() },
            tokens,
            lexemes,
            pragmas: pragmas.into(),
            end_of_file: end,
            ..Parser::default()
        })
    }

    /// Goes to the start of what a piece has left unread, and gives the cursor to come back to.
    pub fn enter(&mut self, Unread { start, end }: Unread) -> Cursor {
        let operators_above = self.cursor.operators_above + self.cursor.height;
        std::mem::replace(&mut self.cursor, Cursor { next: start, end, lost_at: None, operators_above, height: 0 })
    }

    pub fn leave(&mut self, outer: Cursor) {
        self.cursor = outer;
    }

    /// Nothing more is read from this file.
    pub fn stop(&mut self) {
        self.has_stopped = true;
    }

    pub fn has_stopped(&self) -> bool {
        self.has_stopped
    }

    pub fn can_read(&self) -> bool {
        !self.has_stopped && self.cursor.lost_at.is_none()
    }

    pub fn is_at_end(&self) -> bool {
        self.has_stopped || self.cursor.next >= self.cursor.end
    }

    pub fn is_at(&self, word: Word) -> bool {
        self.can_read() && self.word_at(self.cursor.next) == word
    }

    /// Passes the next token if it is `word`.
    pub fn eat(&mut self, word: Word) -> bool {
        let is_there = self.is_at(word);
        self.cursor.next += usize::from(is_there);
        is_there
    }

    /// Passes a pair of braces, if one is next, and gives what is in them.
    pub fn braces(&mut self) -> Option<Unread> {
        let inside = self.is_at(Word::OpenBrace).then(|| self.inside_braces(self.cursor.next))?;
        self.cursor.next = self.after(inside);
        self.cursor.height = 0;
        Some(inside)
    }

    /// The place of the bracket that closes them.
    pub fn end_of(&self, tokens: Unread) -> Loc {
        self.loc_at(tokens.end)
    }

    /// The place of the token before the next.
    pub fn last_read(&self) -> Loc {
        self.loc_at(self.cursor.next.saturating_sub(1))
    }

    fn inside_braces(&self, opening: usize) -> Unread {
        Unread { start: opening + 1, end: self.braces.closing(opening).unwrap_or(self.tokens.len()) }
    }

    fn after(&self, inside: Unread) -> usize {
        self.tokens.len().min(inside.end + 1)
    }

    fn word_at(&self, at: usize) -> Word {
        if at < self.cursor.end { self.lexemes[at].word } else { Word::End }
    }

    fn loc_at(&self, at: usize) -> Loc {
        self.tokens.get(at).map_or(self.end_of_file, |token| token.loc)
    }
}

pub fn too_deep(loc: Loc, what: &str, limit: usize) -> Diagnostic {
    Diagnostic::error("limit-exceeded", loc, format!("{what} nest more than {limit} levels deep"))
}
