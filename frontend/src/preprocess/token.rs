//! Tokens, and the table that holds their text. Equal text means equal [`Symbol`] within one table.

use aclspv_common::Loc;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use std::borrow::Cow;

/// Interned text. Symbols are numbered densely from 0, so a vector can map them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Symbol(u32);

macro_rules! fixed_symbols {
    ($($name:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Fixed { $($name),* }

        impl Symbol { $(pub const $name: Symbol = Symbol(Fixed::$name as u32);)* }

        const FIXED: &[&str] = &[$($text),*];
    };
}

fixed_symbols! {
    EMPTY "" OPEN "(" CLOSE ")" COMMA "," HASH "#" PASTE "##" ELLIPSIS "..." LESS "<" GREATER ">"
    ZERO "0" ONE "1" DEFINED "defined" VA_ARGS "__VA_ARGS__" VA_OPT "__VA_OPT__" PRAGMA "_Pragma"
}

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// The text of every token of one compile. `symbols[symbol]` gives it back.
#[derive(Clone, Debug)]
pub struct Symbols {
    texts: IndexSet<Cow<'static, str>, FxBuildHasher>,
    /// Half of all tokens are one byte long, and these skip the hashing.
    by_byte: [Symbol; 128],
}

impl Default for Symbols {
    fn default() -> Self {
        let mut texts = IndexSet::with_capacity_and_hasher(200, FxBuildHasher);
        texts.extend(FIXED.iter().copied().map(Cow::Borrowed));
        Symbols { texts, by_byte: [Symbol::EMPTY; 128] }
    }
}

impl Symbols {
    #[inline]
    pub fn intern(&mut self, text: &str) -> Symbol {
        let &[byte] = text.as_bytes() else { return self.find_or_add(text) };
        if self.by_byte[usize::from(byte)] == Symbol::EMPTY {
            self.by_byte[usize::from(byte)] = self.find_or_add(text);
        }
        self.by_byte[usize::from(byte)]
    }

    fn find_or_add(&mut self, text: &str) -> Symbol {
        self.find(text).unwrap_or_else(|| Symbol(self.texts.insert_full(Cow::Owned(text.into())).0 as u32))
    }

    /// The symbol of `text`, if any token so far has had it.
    fn find(&self, text: &str) -> Option<Symbol> {
        self.texts.get_index_of(text).map(|index| Symbol(index as u32))
    }
}

impl std::ops::Index<Symbol> for Symbols {
    type Output = str;

    #[inline]
    fn index(&self, symbol: Symbol) -> &str {
        &self.texts[symbol.index()]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TokenKind {
    /// A name or a keyword.
    Identifier,
    /// A preprocessing number, which may still be malformed: `1.5e+3f`, `0x`, `1.xy`.
    Number,
    /// With its prefix, quotes and escapes as written.
    Char,
    /// With its prefix, quotes and escapes as written. Neighbouring strings are not joined.
    String,
    /// The longest operator or separator. A digraph has the text of the token that it stands for.
    Punct,
    /// A stray character or an unclosed quote. It is reported, and never reaches the output.
    Invalid,
}

/// The white space before a token.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gap {
    #[default]
    None,
    Blank,
    Line,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: TokenKind,
    pub text: Symbol,
    pub loc: Loc,
    pub(super) gap: Gap,
    /// It names a macro, but was met inside that macro's own expansion and so never expands.
    pub(super) painted: bool,
}

impl Token {
    pub(super) fn new(kind: TokenKind, text: Symbol, loc: Loc) -> Token {
        Token { kind, text, loc, gap: Gap::None, painted: false }
    }
}
