//! Splits one file into tokens, on demand, so that skipped lines cost almost nothing.
//! Continued lines and trigraphs are resolved up front, and a table maps offsets back to the file as written.

use super::token::{Gap, Symbols, Token, TokenKind};
use aclspv_common::Loc;
use std::sync::Arc;

pub struct Lexer {
    text: Arc<str>,
    at: usize,
    start: Loc,
    /// Pairs of an offset in `text`, and how many bytes further the file as written is from there on. The next is last.
    shifts: Vec<(usize, usize)>,
    shift: usize,
    pub unclosed_comment: Option<Loc>,
    /// No token has been read yet. The first one counts as the start of a line.
    pub is_fresh: bool,
}

impl Lexer {
    pub fn new(written: &Arc<str>, start: Loc) -> Lexer {
        let (text, shifts) = splice(written);
        Lexer { text, at: 0, start, shifts, shift: 0, unclosed_comment: None, is_fresh: true }
    }

    /// All tokens of a piece of text that has no place of its own.
    pub fn split(text: &str, symbols: &mut Symbols) -> Vec<Token> {
        let mut lexer = Lexer::new(&text.into(), Loc::UNKNOWN);
        std::iter::from_fn(|| lexer.next(symbols)).collect()
    }

    /// The current offset in the file as written.
    pub fn offset(&mut self) -> usize {
        while let Some((_, shift)) = self.shifts.pop_if(|(from, _)| *from <= self.at) {
            self.shift = shift;
        }
        self.at + self.shift
    }

    pub fn loc(&mut self) -> Loc {
        self.start.plus(self.offset())
    }

    #[inline]
    pub fn next(&mut self, symbols: &mut Symbols) -> Option<Token> {
        let gap = self.skip_space();
        (self.at < self.text.len()).then(|| self.token(gap, symbols))
    }

    /// The next token, unless the line ends first.
    pub fn next_in_line(&mut self, symbols: &mut Symbols) -> Option<Token> {
        let gap = self.skip_blanks();
        self.peek().filter(|&byte| byte != b'\n').map(|_| self.token(gap, symbols))
    }

    pub fn rest_of_line(&mut self, symbols: &mut Symbols) -> Vec<Token> {
        std::iter::from_fn(|| self.next_in_line(symbols)).collect()
    }

    /// The first byte of the next token, on whatever line it is.
    pub fn peek_past_space(&self) -> Option<u8> {
        let mut at = self.at;
        loop {
            at = blanks_end(&self.text, at).0;
            match self.text.as_bytes().get(at) {
                Some(b'\n') => at += 1,
                other => return other.copied(),
            }
        }
    }

    /// Reads `<name>`, inside which quotes and comments mean nothing.
    pub fn angled_name(&mut self) -> Option<String> {
        self.skip_blanks();
        let rest = self.text[self.at..].strip_prefix('<')?;
        let length = rest.find(['>', '\n']).filter(|&end| rest[end..].starts_with('>'))?;
        self.at += length + 2;
        Some(rest[..length].into())
    }

    /// Moves to the end of the line, past any comments and literals.
    fn skip_line(&mut self) {
        loop {
            let rest = &self.text.as_bytes()[self.at..];
            self.at += rest.iter().position(|byte| matches!(byte, b'\n' | b'/' | b'"' | b'\'')).unwrap_or(rest.len());
            match self.peek() {
                None | Some(b'\n') => return,
                Some(b'/') => self.at += usize::from(self.skip_blanks() == Gap::None),
                Some(_) => self.at = quoted(self.text.as_bytes(), self.at).1,
            }
        }
    }

    /// Moves past the `#` of the next directive. Returns false at the end of the file.
    pub fn skip_to_directive(&mut self) -> bool {
        loop {
            self.skip_line();
            self.skip_space();
            match &self.text.as_bytes()[self.at..] {
                [] => return false,
                [b'#', ..] => self.at += 1,
                [b'%', b':', ..] => self.at += 2,
                _ => continue,
            }
            return true;
        }
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    #[inline]
    fn skip_blanks(&mut self) -> Gap {
        let from = self.at;
        let (end, is_unclosed_comment) = blanks_end(&self.text, from);
        self.at = end;
        if is_unclosed_comment {
            self.unclosed_comment = Some(self.loc());
            self.at = self.text.len();
        }
        if self.at > from { Gap::Blank } else { Gap::None }
    }

    #[inline]
    fn skip_space(&mut self) -> Gap {
        let mut gap = self.skip_blanks();
        while self.peek() == Some(b'\n') {
            self.at += 1;
            self.skip_blanks();
            gap = Gap::Line;
        }
        if std::mem::take(&mut self.is_fresh) { Gap::Line } else { gap }
    }

    fn token(&mut self, gap: Gap, symbols: &mut Symbols) -> Token {
        let loc = self.loc();
        let (kind, length) = scan(&self.text[self.at..]);
        let text = symbols.intern(without_digraph(&self.text[self.at..self.at + length]));
        self.at += length;
        Token { gap, ..Token::new(kind, text, loc) }
    }
}

/// A token as a file has it, before directives and macros.
#[derive(Clone, Copy, Debug)]
pub struct WrittenToken<'a> {
    pub kind: TokenKind,
    pub text: &'a str,
    /// In bytes.
    pub offset: usize,
    pub starts_line: bool,
}

/// Every token of a file, for an editor. Those in directives and in skipped lines count too.
pub fn written_tokens(text: &str) -> Vec<WrittenToken<'_>> {
    let (mut lexer, mut tokens) = (Lexer::new(&text.into(), Loc::UNKNOWN), Vec::new());
    loop {
        let starts_line = lexer.skip_space() == Gap::Line;
        if lexer.peek().is_none() {
            return tokens;
        }
        let (offset, (kind, length)) = (lexer.offset(), scan(&lexer.text[lexer.at..]));
        lexer.at += length;
        tokens.push(WrittenToken { kind, text: text.get(offset..offset + length).unwrap_or(""), offset, starts_line });
    }
}

/// Joins continued lines and replaces trigraphs.
fn splice(written: &Arc<str>) -> (Arc<str>, Vec<(usize, usize)>) {
    let mut candidates: Vec<usize> = written.match_indices('\\').map(|(at, _)| at).collect();
    if written.contains("??") {
        candidates.extend(written.match_indices('?').map(|(at, _)| at));
        candidates.sort_unstable();
    }
    let (mut text, mut shifts, mut copied) = (String::new(), Vec::new(), 0);
    for at in candidates {
        let (character, mut end) = match &written.as_bytes()[at..] {
            [b'\\', ..] => ("\\", at + 1),
            [b'?', b'?', third, ..] => match b"=/'()!<>-".iter().position(|known| known == third) {
                Some(index) => (&"#\\^[]|{}~"[index..=index], at + 3),
                None => continue,
            },
            _ => continue,
        };
        let next_line = written[end..].trim_start_matches([' ', '\t']).strip_prefix('\n');
        let replacement = match next_line {
            Some(next_line) if character == "\\" => {
                end = written.len() - next_line.len();
                ""
            }
            _ if end == at + 1 => continue,
            _ => character,
        };
        text.extend([&written[copied..at], replacement]);
        copied = end;
        shifts.push((text.len(), end - text.len()));
    }
    if shifts.is_empty() {
        return (written.clone(), shifts);
    }
    shifts.reverse();
    ((text + &written[copied..]).into(), shifts)
}

/// The end of the blanks and comments at `at`, and whether an unclosed comment starts there.
#[inline]
fn blanks_end(text: &str, mut at: usize) -> (usize, bool) {
    loop {
        at += match &text.as_bytes()[at..] {
            [b' ' | b'\t' | 0x0b | 0x0c | 0x1a | 0, ..] => 1,
            [b'/', b'/', ..] => text[at..].find('\n').unwrap_or(text.len() - at),
            [b'/', b'*', ..] => match text[at + 2..].find("*/") {
                Some(length) => length + 4,
                None => return (at, true),
            },
            // A no-break space, as web pages have, and the byte-order mark of a file that was appended.
            [0xc2, 0xa0, ..] => 2,
            [0xef, 0xbb, 0xbf, ..] => 3,
            _ => return (at, false),
        }
    }
}

/// The kind and length of the token that `text` starts with.
#[inline]
pub fn scan(text: &str) -> (TokenKind, usize) {
    let bytes = text.as_bytes();
    let length = match bytes {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => return (TokenKind::Number, number_length(bytes)),
        [b'"' | b'\'', ..] => return quoted(bytes, 0),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => return quoted(bytes, 1),
        [b'u', b'8', b'"', ..] => return quoted(bytes, 2),
        [b'%', b':', b'%', b':', ..] => 4,
        [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] | [b'.', b'.', b'.', ..] => 3,
        [b'<' | b'>' | b'=' | b'!' | b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^', b'=', ..] => 2,
        [first @ (b'<' | b'>' | b'+' | b'-' | b'&' | b'|' | b'#'), second, ..] if first == second => 2,
        [b'-' | b':' | b'%', b'>', ..] | [b'<', b':' | b'%', ..] | [b'%', b':', ..] => 2,
        [first, ..] if first.is_ascii_punctuation() && !matches!(first, b'_' | b'$' | b'@' | b'`' | b'\\') => 1,
        _ => match name_length(text) {
            0 => return (TokenKind::Invalid, text.ceil_char_boundary(1)),
            length => return (TokenKind::Identifier, length),
        },
    };
    (TokenKind::Punct, length)
}

pub fn without_digraph(text: &str) -> &str {
    match text.as_bytes() {
        b"<:" => "[",
        b":>" => "]",
        b"<%" => "{",
        b"%>" => "}",
        b"%:" => "#",
        b"%:%:" => "##",
        _ => text,
    }
}

fn name_length(text: &str) -> usize {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'$';
    let plain = text.bytes().position(|byte| !is_plain(byte)).unwrap_or(text.len());
    if text.as_bytes().get(plain).is_none_or(u8::is_ascii) {
        return plain;
    }
    text.find(|letter: char| !letter.is_alphanumeric() && letter != '_' && letter != '$').unwrap_or(text.len())
}

fn number_length(bytes: &[u8]) -> usize {
    let goes_on = |pair: &[u8]| match pair {
        [b'e' | b'E' | b'p' | b'P', b'+' | b'-'] => true,
        _ => pair[1].is_ascii_alphanumeric() || matches!(pair[1], b'_' | b'.'),
    };
    1 + bytes.windows(2).take_while(|pair| goes_on(pair)).count()
}

/// The kind and end of the literal whose quote is at `open`. An unclosed one takes the rest of its line.
fn quoted(bytes: &[u8], open: usize) -> (TokenKind, usize) {
    let kind = if bytes[open] == b'"' { TokenKind::String } else { TokenKind::Char };
    let mut at = open + 1;
    loop {
        at += match &bytes[at..] {
            [] | [b'\n', ..] => return (TokenKind::Invalid, at),
            [b'\\', escaped, ..] if *escaped != b'\n' => 2,
            [byte, ..] if *byte == bytes[open] => return (kind, at + 1),
            _ => 1,
        }
    }
}
