//! Reads IR text a word at a time. Invariant: it rests on a token or a line's end, never on a blank or a comment.

use super::is_word_character;
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};

pub(super) struct Cursor<'t> {
    text: &'t str,
    rest: &'t str,
    start: Loc,
}

pub(super) fn syntax_error(loc: Loc, message: impl Into<String>) -> Diagnostic {
    Diagnostic::error("ir-syntax", loc, message)
}

pub(super) fn past_limit(loc: Loc, message: String) -> Diagnostic {
    Diagnostic::error("limit-exceeded", loc, message)
}

impl<'t> Cursor<'t> {
    pub fn new(text: &'t str, start: Loc) -> Self {
        let mut cursor = Cursor { text, rest: text.trim_start_matches('\u{feff}'), start };
        cursor.advance(0);
        cursor
    }

    pub fn loc(&self) -> Loc {
        self.start.plus(self.text.len() - self.rest.len())
    }

    fn advance(&mut self, bytes: usize) -> &'t str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest.trim_start_matches([' ', '\t', '\r']);
        if self.rest.starts_with("//") {
            self.rest = self.rest.trim_start_matches(|character| character != '\n');
        }
        taken
    }

    pub fn peek(&self) -> Option<char> {
        self.rest.chars().next()
    }

    pub fn sees(&self, token: &str) -> bool {
        self.rest.starts_with(token)
    }

    pub fn eat(&mut self, token: &str) -> bool {
        self.sees(token) && !self.advance(token.len()).is_empty()
    }

    pub fn expect(&mut self, token: &str) -> Result<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("'{token}'"))) }
    }

    pub fn expected(&self, what: &str) -> Diagnostic {
        let found = match (self.peek(), self.peek_word()) {
            (None, _) => "the end of the text".into(),
            (Some('\n'), _) => "the end of the line".into(),
            (Some(character), "") => format!("{character:?}"),
            (_, word) => format!("'{word:.40}'"),
        };
        syntax_error(self.loc(), format!("expected {what}, found {found}"))
    }

    pub fn skip_lines(&mut self) {
        while self.eat("\n") {}
    }

    /// A closing brace ends a statement too, so that a short region fits on one line.
    pub fn end_statement(&mut self) -> Result<()> {
        if matches!(self.peek(), None | Some('\n' | '}')) { Ok(()) } else { Err(self.expected("the end of the line")) }
    }

    /// Empty where no word follows.
    pub fn peek_word(&self) -> &'t str {
        &self.rest[..self.rest.find(|character| !is_word_character(character)).unwrap_or(self.rest.len())]
    }

    pub fn eat_word(&mut self, word: &str) -> bool {
        self.peek_word() == word && self.eat(word)
    }

    pub fn word(&mut self, what: &str) -> Result<&'t str> {
        match self.peek_word() {
            "" => Err(self.expected(what)),
            word => Ok(self.advance(word.len())),
        }
    }

    /// A number with its sign and exponent, or a word such as `true`.
    pub fn literal(&mut self, what: &str) -> Result<&'t str> {
        let is_part = |character| is_word_character(character) || matches!(character, '-' | '+');
        match self.rest.find(|character| !is_part(character)).unwrap_or(self.rest.len()) {
            0 => Err(self.expected(what)),
            length => Ok(self.advance(length)),
        }
    }

    pub fn count(&mut self, what: &str) -> Result<u32> {
        let count = self.peek_word().parse().map_err(|_| self.expected(what))?;
        self.word(what).map(|_| count)
    }

    /// A word, or any text in quotes.
    pub fn name(&mut self, what: &str) -> Result<String> {
        if self.sees("\"") { self.string() } else { self.word(what).map(Into::into) }
    }

    pub fn string(&mut self) -> Result<String> {
        let mut rest = self.rest.strip_prefix('"').ok_or_else(|| self.expected("a string"))?;
        let mut text = String::new();
        loop {
            let end = rest.find(['"', '\\', '\n']).filter(|&end| !rest[end..].starts_with('\n'));
            let (plain, special) = rest.split_at(end.ok_or_else(|| syntax_error(self.loc(), "the string has no end"))?);
            text += plain;
            if special.starts_with('"') {
                self.advance(self.rest.len() - special.len() + 1);
                return Ok(text);
            }
            let at = self.start.plus(self.text.len() - special.len());
            let (character, after) = unescape(&special[1..]).ok_or_else(|| syntax_error(at, "unknown escape"))?;
            text.push(character);
            rest = after;
        }
    }
}

/// Reads what follows a backslash.
fn unescape(text: &str) -> Option<(char, &str)> {
    if let Some(rest) = text.strip_prefix("u{") {
        let (digits, rest) = rest.split_once('}')?;
        return Some((char::from_u32(u32::from_str_radix(digits, 16).ok()?)?, rest));
    }
    let character = match text.chars().next()? {
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        '0' => '\0',
        same @ ('"' | '\'' | '\\') => same,
        _ => return None,
    };
    Some((character, &text[1..]))
}
