//! Where a piece ends, and which of its braces are left unread. Brackets and separators alone decide that.

use super::Rule;
use super::tree::BinaryOp;
use super::word::{Keyword, Word};
use smallvec::SmallVec;

pub struct Extent {
    piece: Rule,
    previous: Word,
    /// What would close each bracket that is open, and each `?` outside them.
    awaited: SmallVec<[Word; 16]>,
    /// While a `struct` or `enum` may still get its body: the length of `awaited` at its keyword.
    tag_depth: Option<usize>,
    /// Whether a declarator's name could come next.
    pub follows_type: bool,
}

impl Extent {
    pub fn new(piece: Rule) -> Extent {
        let follows_type = matches!(piece, Rule::next_declarator | Rule::enumerator);
        Extent { piece, previous: Word::End, awaited: SmallVec::new(), tag_depth: None, follows_type }
    }

    /// Whether a brace here would open a statement expression, members or enumerators.
    pub fn expects_body(&self) -> bool {
        self.previous == Word::OpenParen || self.tag_depth == Some(self.awaited.len())
    }

    /// Takes the next word, and says whether the piece can need any after it.
    pub fn goes_on_after(&mut self, word: Word) -> bool {
        self.follow_declaration(word);
        let is_outermost = self.awaited.is_empty();
        match word {
            Word::Semicolon => return false,
            Word::Comma | Word::Colon | Word::Assign(_) | Word::OpenBrace if is_outermost && self.ends_at(word) => {
                return false;
            }
            Word::OpenParen => self.awaited.push(Word::CloseParen),
            Word::OpenBracket => self.awaited.push(Word::CloseBracket),
            Word::OpenBrace => self.awaited.push(Word::CloseBrace),
            Word::Question if matches!(self.awaited.last(), None | Some(Word::Colon)) => self.awaited.push(Word::Colon),
            Word::Colon if self.awaited.last() == Some(&Word::Colon) => _ = self.awaited.pop(),
            Word::CloseParen | Word::CloseBracket | Word::CloseBrace => {
                let Some(depth) = self.awaited.iter().rposition(|&awaited| awaited == word) else { return false };
                self.awaited.truncate(depth);
                return depth > 0 || !self.ends_at(word);
            }
            _ => {}
        }
        true
    }

    /// Whether this word, outside all brackets, is the last that the piece needs.
    fn ends_at(&self, word: Word) -> bool {
        match self.piece {
            Rule::declaration | Rule::next_declarator => {
                matches!(word, Word::Comma | Word::Assign(None) | Word::OpenBrace)
            }
            Rule::initial_value | Rule::enumerator | Rule::parameter => word == Word::Comma,
            Rule::condition | Rule::attribute => word == Word::CloseParen,
            Rule::case_label => word == Word::Colon,
            _ => false,
        }
    }

    fn follow_declaration(&mut self, word: Word) {
        match (word, self.tag_depth) {
            (Word::StructOrUnion | Word::Enum | Word::Class, _) => self.tag_depth = Some(self.awaited.len()),
            (_, Some(depth)) if depth == self.awaited.len() && !self.may_precede_body(word) => self.tag_depth = None,
            _ => {}
        }
        self.follows_type = match word {
            Word::Specifier(Keyword::Basic(_) | Keyword::Image(_)) | Word::Name(_) | Word::Body => true,
            Word::StructOrUnion | Word::Enum | Word::Binary(BinaryOp::Multiply) => true,
            Word::Specifier(_) => self.follows_type,
            Word::Comma => self.piece == Rule::member,
            _ => false,
        };
        self.previous = word;
    }

    /// Between `struct` and its body stand a tag, attributes, and in C++ a list of bases.
    fn may_precede_body(&self, word: Word) -> bool {
        let is_attribute = |word| matches!(word, Word::Attribute | Word::Alignas | Word::Declspec);
        match word {
            Word::OpenParen => is_attribute(self.previous),
            Word::Name(_) | Word::Colon | Word::Specifier(_) => true,
            _ => is_attribute(word),
        }
    }
}
