//! Cuts the next piece from the tokens, classes its names by the checker's table, and gives it to the grammar.

use super::extent::Extent;
use super::tree::{BinaryOp, Name, UnaryOp, Unread};
use super::word::{Keyword, Lexeme, Meaning, Word};
use super::{Grammar, Pair, Parsed, Parser, Rule};
use crate::preprocess::{Symbol, Symbols, Token};
use aclspv_common::Loc;
use pest::Parser as _;

/// What the checker knows of names, at the present point of the source.
pub struct Names<'a> {
    pub symbols: &'a Symbols,
    /// What the declaration in scope has made of a name.
    pub declared: &'a dyn Fn(Symbol) -> Option<Meaning>,
}

/// The text that the grammar reads for one piece, such as `<name><infix><constant>;`. The buffers are reused.
#[derive(Default)]
pub struct Spelling {
    text: String,
    /// For each byte of the text, and for its end, the index of the token there.
    tokens: Vec<u32>,
}

impl Spelling {
    fn push(&mut self, word: Word, token: usize) {
        self.text.push_str(word.spelling());
        self.tokens.resize(self.text.len(), token as u32);
    }

    /// The token to blame for an error at this offset. A rule that fails past the end of the text has only skipped
    /// the last token of the piece, so that one is blamed, unless the file ends there.
    pub fn token_of_error(&self, offset: usize, end_of_file: usize) -> usize {
        let is_past_last = offset > 0 && offset == self.text.len() && self.token_at(offset) < end_of_file;
        self.token_at(offset - usize::from(is_past_last))
    }

    fn token_at(&self, offset: usize) -> usize {
        self.tokens[offset] as usize
    }
}

impl Parser {
    /// Reads the next piece by `rule`, and builds its tree.
    pub(super) fn parse<T>(
        &mut self,
        rule: Rule,
        names: &Names,
        build: impl FnOnce(&mut Builder, Pair) -> Parsed<T>,
    ) -> Parsed<T> {
        self.spell(rule, names);
        let pair = match Grammar::parse(rule, &self.spelling.text) {
            Ok(mut pairs) => take(&mut pairs),
            Err(error) => return Err(self.fail_in(rule, error, names.symbols)),
        };
        let (next, operators_above) = (self.spelling.token_at(pair.as_span().end()), self.cursor.operators_above);
        let mut builder = Builder { parser: self, symbols: names.symbols, operators_above, height: 0 };
        let tree = build(&mut builder, pair);
        (self.cursor.height, self.cursor.next) = (builder.height, next);
        tree
    }

    /// Spells tokens up to the first that the piece cannot pass, so that each is spelt about once.
    fn spell(&mut self, rule: Rule, names: &Names) {
        self.spelling.text.clear();
        self.spelling.tokens.clear();
        // The bracket that closes a stretch is part of its last piece, for the grammar to look ahead at.
        let (mut at, end) = (self.cursor.next, self.tokens.len().min(self.cursor.end + 1));
        let mut extent = Extent::new(rule);
        while at < end {
            let word = match self.class_of(at, extent.follows_type, names) {
                Word::OpenBrace if extent.expects_body() => Word::Body,
                word => word,
            };
            self.spelling.push(word, at);
            at = if matches!(word, Word::Body) { self.after(self.inside_braces(at)) } else { at + 1 };
            if !extent.goes_on_after(word) {
                break;
            }
        }
        self.spelling.tokens.push(at as u32);
    }

    /// What a token is here. `follows_type` says that a declarator's name could stand in its place.
    pub(super) fn class_of(&self, at: usize, follows_type: bool, names: &Names) -> Word {
        let Lexeme { word, is_contextual } = self.lexemes[at];
        if !is_contextual && !matches!(word, Word::Name(_) | Word::Unary(UnaryOp::Extension)) {
            return word;
        }
        match (word, (names.declared)(self.tokens[at].text)) {
            (_, Some(meaning)) => Word::Name(meaning),
            (Word::Name(Meaning::Unknown), _) if self.is_misspelt_type(at) => Word::Name(Meaning::Type),
            (Word::Unary(UnaryOp::Extension), _) if self.extends_declaration(at, names) => {
                Word::Specifier(Keyword::Ignored)
            }
            _ if is_contextual && self.is_used_as_name(at, follows_type) => Word::Name(Meaning::Value),
            _ => word,
        }
    }

    /// As in `flaot x` and `(flaot *)p`.
    fn is_misspelt_type(&self, at: usize) -> bool {
        match self.word_at(at + 1) {
            Word::Name(_) => true,
            Word::Specifier(keyword) => keyword.is_qualifier(),
            Word::Binary(BinaryOp::Multiply) => self.word_at(at + 2) == Word::CloseParen,
            _ => false,
        }
    }

    /// Whether the `__extension__` here is a declaration's, and so no operator.
    fn extends_declaration(&self, at: usize, names: &Names) -> bool {
        !matches!(self.word_at(at + 1), Word::End | Word::Unary(_)) && self.class_of(at + 1, false, names).starts_type()
    }

    /// Whether a keyword that programs may take for their own, such as `new`, is a name although none is in scope.
    fn is_used_as_name(&self, at: usize, follows_type: bool) -> bool {
        let next = self.word_at(at + 1);
        let type_goes_on = next.starts_type() || matches!(next, Word::Name(_) | Word::Binary(BinaryOp::Multiply));
        let is_member_or_label =
            matches!(self.word_at(at.wrapping_sub(1)), Word::Dot | Word::Goto) || next == Word::Colon;
        follows_type && !type_goes_on || is_member_or_label
    }
}

/// Turns the pairs of one piece into a tree.
pub(super) struct Builder<'a> {
    parser: &'a Parser,
    symbols: &'a Symbols,
    /// How many operators are known to stand above what is being built.
    pub operators_above: usize,
    /// How many stand above the deepest operand of what has just been built.
    pub height: usize,
}

/// The pairs inside `pair`, less the punctuation that is named only for errors.
pub(super) fn children(pair: Pair<'_>) -> impl Iterator<Item = Pair<'_>> {
    use Rule::{close_brace, close_bracket, close_paren, colon, open_paren, semicolon, while_keyword};
    pair.into_inner().filter(|child| {
        !matches!(
            child.as_rule(),
            semicolon | close_paren | open_paren | close_bracket | close_brace | colon | while_keyword
        )
    })
}

/// The next of some children, where the grammar promises one.
pub(super) fn take<'a>(children: &mut impl Iterator<Item = Pair<'a>>) -> Pair<'a> {
    children.next().expect("the grammar requires this part")
}

impl Builder<'_> {
    fn index(&self, pair: &Pair) -> usize {
        self.parser.spelling.token_at(pair.as_span().start())
    }

    fn end_index(&self, pair: &Pair) -> usize {
        self.parser.spelling.token_at(pair.as_span().end())
    }

    pub fn token(&self, pair: &Pair) -> Token {
        self.parser.tokens[self.index(pair)]
    }

    pub fn tokens(&self, pair: &Pair) -> &[Token] {
        &self.parser.tokens[self.index(pair)..self.end_index(pair)]
    }

    pub fn loc(&self, pair: &Pair) -> Loc {
        self.parser.loc_at(self.index(pair))
    }

    pub fn word(&self, pair: &Pair) -> Word {
        self.parser.lexemes[self.index(pair)].word
    }

    pub fn text(&self, pair: &Pair) -> &str {
        &self.symbols[self.token(pair).text]
    }

    pub fn name(&self, pair: &Pair) -> Name {
        let Token { text, loc, .. } = self.token(pair);
        Name { symbol: text, loc }
    }

    /// What is inside a `body` or a list of `parameters`.
    pub fn unread(&self, pair: &Pair) -> Unread {
        match pair.as_rule() {
            Rule::body => self.parser.inside_braces(self.index(pair)),
            _ => Unread { start: self.index(pair) + 1, end: self.end_index(pair) - 1 },
        }
    }

    pub fn all<'p, T>(
        &mut self,
        pairs: impl Iterator<Item = Pair<'p>>,
        build: fn(&mut Self, Pair<'p>) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        pairs.map(|pair| build(self, pair)).collect()
    }
}
