//! What each token is to the grammar, from its text alone.

use super::tree::{BinaryOp, UnaryOp};
use crate::preprocess::TokenKind;
use crate::types::{Access, ImageShape, Space};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Name,
    Specifier(Keyword),
    Binary(BinaryOp),
    /// `=`, or the compound assignment of an operator.
    Assign(Option<BinaryOp>),
    Unary(UnaryOp),
    /// Any other token, by its letter in the grammar.
    Letter(u8),
}

/// A keyword among the specifiers of a declaration.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Keyword {
    Basic(Basic),
    Image(ImageShape),
    Const,
    Volatile,
    Restrict,
    Space(Space),
    Access(Access),
    Storage(Storage),
    Inline,
    Kernel,
    Virtual,
    Pipe,
    /// One that changes nothing here, such as `_Noreturn`.
    Ignored,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basic {
    Void,
    Bool,
    Char,
    Short,
    Int,
    Long,
    Half,
    Float,
    Double,
    Signed,
    Unsigned,
    /// `__auto_type`: the type of the initialiser.
    Deduced,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Typedef,
    Extern,
    Static,
    /// `auto` or `register`.
    Automatic,
}

impl Word {
    pub fn of(kind: TokenKind, text: &str) -> Word {
        match kind {
            TokenKind::Identifier => keyword(text).map(Word::Specifier).unwrap_or_else(|| other_word(text)),
            TokenKind::Number | TokenKind::Char => Word::Letter(b'0'),
            TokenKind::String => Word::Letter(b'"'),
            TokenKind::Punct | TokenKind::Invalid => punctuation(text),
        }
    }

    /// Its letter in the grammar's alphabet. Those that can start a type are capitals.
    pub fn letter(self) -> u8 {
        match self {
            Word::Name => b'x',
            Word::Specifier(Keyword::Basic(_) | Keyword::Image(_)) => b'B',
            Word::Specifier(Keyword::Const | Keyword::Volatile | Keyword::Space(_) | Keyword::Access(_)) => b'Q',
            Word::Specifier(Keyword::Restrict) => b'R',
            Word::Specifier(_) => b'S',
            Word::Binary(BinaryOp::Add | BinaryOp::Subtract) => b'+',
            Word::Binary(BinaryOp::Multiply) => b'*',
            Word::Binary(BinaryOp::BitAnd) => b'&',
            Word::Assign(None) => b'=',
            Word::Binary(_) | Word::Assign(Some(_)) => b'%',
            Word::Unary(UnaryOp::Increment | UnaryOp::Decrement) => b'#',
            Word::Unary(UnaryOp::Query(_)) => b'z',
            Word::Unary(_) => b'!',
            Word::Letter(letter) => letter,
        }
    }
}

/// Whether a program may declare this keyword as a name of its own, which then hides it.
pub fn is_contextual(text: &str, is_host: bool) -> bool {
    match text {
        "asm" | "class" | "delete" | "new" | "noexcept" | "pipe" | "static_assert" | "throw" | "try" | "typeid"
        | "typeof" | "virtual" | "generic" => true,
        "bool" | "constant" | "global" | "half" | "kernel" | "local" | "private" | "read_only" | "read_write"
        | "vec_step" | "write_only" => is_host,
        _ => false,
    }
}

fn keyword(text: &str) -> Option<Keyword> {
    Some(match text {
        "void" => Keyword::Basic(Basic::Void),
        "bool" | "_Bool" => Keyword::Basic(Basic::Bool),
        "char" => Keyword::Basic(Basic::Char),
        "short" => Keyword::Basic(Basic::Short),
        "int" => Keyword::Basic(Basic::Int),
        "long" => Keyword::Basic(Basic::Long),
        "half" | "_Float16" => Keyword::Basic(Basic::Half),
        "float" => Keyword::Basic(Basic::Float),
        "double" => Keyword::Basic(Basic::Double),
        "signed" | "__signed" | "__signed__" => Keyword::Basic(Basic::Signed),
        "unsigned" => Keyword::Basic(Basic::Unsigned),
        "__auto_type" => Keyword::Basic(Basic::Deduced),
        "const" | "__const" | "__const__" => Keyword::Const,
        "volatile" | "__volatile" | "__volatile__" => Keyword::Volatile,
        "restrict" | "__restrict" | "__restrict__" => Keyword::Restrict,
        "private" | "__private" => Keyword::Space(Space::Private),
        "global" | "__global" => Keyword::Space(Space::Global),
        "constant" | "__constant" => Keyword::Space(Space::Constant),
        "local" | "__local" => Keyword::Space(Space::Local),
        "generic" | "__generic" => Keyword::Space(Space::Generic),
        "read_only" | "__read_only" => Keyword::Access(Access::ReadOnly),
        "write_only" | "__write_only" => Keyword::Access(Access::WriteOnly),
        "read_write" | "__read_write" => Keyword::Access(Access::ReadWrite),
        "typedef" => Keyword::Storage(Storage::Typedef),
        "extern" => Keyword::Storage(Storage::Extern),
        "static" => Keyword::Storage(Storage::Static),
        "auto" | "register" => Keyword::Storage(Storage::Automatic),
        "inline" | "__inline" | "__inline__" => Keyword::Inline,
        "kernel" | "__kernel" => Keyword::Kernel,
        "virtual" => Keyword::Virtual,
        "pipe" => Keyword::Pipe,
        "_Noreturn" => Keyword::Ignored,
        _ => Keyword::Image(ImageShape::ALL.into_iter().find(|shape| shape.type_name() == text)?),
    })
}

fn other_word(text: &str) -> Word {
    use super::tree::Query;
    Word::Letter(match text {
        "sizeof" => return Word::Unary(UnaryOp::Query(Query::Size)),
        "_Alignof" | "__alignof" | "__alignof__" => return Word::Unary(UnaryOp::Query(Query::Alignment)),
        "vec_step" => return Word::Unary(UnaryOp::Query(Query::VectorStep)),
        "__extension__" => return Word::Unary(UnaryOp::Extension),
        "struct" | "union" => b'U',
        "enum" => b'V',
        "typeof" | "__typeof" | "__typeof__" => b'W',
        "__attribute" | "__attribute__" => b'A',
        "_Alignas" => b'L',
        "__declspec" => b'D',
        "class" => b'C',
        "if" => b'i',
        "else" => b'e',
        "switch" => b's',
        "case" => b'c',
        "default" => b'u',
        "while" => b'w',
        "do" => b'd',
        "for" => b'f',
        "goto" => b'g',
        "break" | "continue" => b'b',
        "return" => b'r',
        "_Static_assert" | "static_assert" => b'k',
        "_Generic" => b'n',
        "asm" | "__asm" | "__asm__" => b'a',
        "try" => b't',
        "new" | "delete" | "throw" | "typeid" => b'p',
        "noexcept" => b'y',
        _ => return Word::Name,
    })
}

fn punctuation(text: &str) -> Word {
    let binary = |text| BinaryOp::ALL.into_iter().find(|op| op.spelling() == text);
    match text {
        "(" | ")" | "[" | "]" | "{" | "}" | ";" | "," | ":" | "?" | "." => Word::Letter(text.as_bytes()[0]),
        "->" => Word::Letter(b'.'),
        "..." => Word::Letter(b'_'),
        "=" => Word::Assign(None),
        "!" => Word::Unary(UnaryOp::Not),
        "~" => Word::Unary(UnaryOp::Complement),
        "++" => Word::Unary(UnaryOp::Increment),
        "--" => Word::Unary(UnaryOp::Decrement),
        _ => match (binary(text), text.strip_suffix('=').and_then(binary)) {
            (Some(op), _) => Word::Binary(op),
            (None, Some(op)) => Word::Assign(Some(op)),
            // No rule of the grammar takes this letter.
            (None, None) => Word::Letter(b'$'),
        },
    }
}
