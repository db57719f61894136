//! Between tokens and the text of string literals.

use super::Preprocessor;
use super::token::{Gap, Token, TokenKind};
use aclspv_common::Loc;
use std::borrow::Cow;

pub fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
}

/// What `\n`, `\"` and the other escapes of one letter stand for.
pub fn simple_escape(letter: char) -> char {
    match letter {
        'a' => '\x07',
        'b' => '\x08',
        'e' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        _ => letter,
    }
}

impl Preprocessor<'_> {
    /// The text of `tokens`, with one blank for each gap between them.
    pub(super) fn spell(&self, tokens: &[Token], spelling: for<'t> fn(&Token, &'t str) -> Cow<'t, str>) -> String {
        let mut text = String::new();
        for token in tokens {
            if token.gap != Gap::None && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(&spelling(token, &self.symbols[token.text]));
        }
        text
    }

    pub(super) fn string_token(&mut self, text: &str, loc: Loc) -> Token {
        self.charge(text.len(), loc);
        Token::new(TokenKind::String, self.symbols.intern(&format!("\"{}\"", escape(text))), loc)
    }

    /// What is between the quotes of a string literal.
    pub(super) fn inside_quotes(&self, token: &Token) -> Option<&str> {
        let text = (token.kind == TokenKind::String).then(|| &self.symbols[token.text])?;
        text.split_once('"')?.1.strip_suffix('"')
    }

    /// Undoes [`escape`] for quotes and backslashes, as `_Pragma` and `#line` do.
    pub(super) fn unquote(&self, token: &Token) -> Option<String> {
        let pieces: Vec<_> =
            self.inside_quotes(token)?.split("\\\\").map(|piece| piece.replace("\\\"", "\"")).collect();
        Some(pieces.join("\\"))
    }
}
