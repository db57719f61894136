//! What each token is to the grammar, from its text alone.

use super::tree::{BinaryOp, Query, UnaryOp};
use crate::preprocess::{Symbols, Token, TokenKind};
use crate::types::{Access, ImageShape, Space, is_predefined_type, predefined_constant};

/// What a name is, as far as the grammar cares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    Unknown,
    Value,
    Type,
}

macro_rules! words {
    ($($word:ident $spelling:literal $(: $($text:literal)|+)?,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Word {
            /// With the meaning that it has before any declaration.
            Name(Meaning),
            Specifier(Keyword),
            Binary(BinaryOp),
            /// `=`, or the compound assignment of an operator.
            Assign(Option<BinaryOp>),
            Unary(UnaryOp),
            $($word,)*
        }

        impl Word {
            /// How the grammar sees it.
            pub(super) fn spelling(self) -> &'static str {
                match self {
                    Word::Name(Meaning::Type) => "<type name>",
                    Word::Name(_) => "<name>",
                    Word::Specifier(keyword) => keyword.spelling(),
                    Word::Binary(BinaryOp::Add | BinaryOp::Subtract) => "<sign>",
                    Word::Binary(BinaryOp::Multiply) => "*",
                    Word::Binary(BinaryOp::BitAnd) => "&",
                    Word::Assign(None) => "=",
                    Word::Binary(_) | Word::Assign(_) => "<infix>",
                    Word::Unary(UnaryOp::Increment | UnaryOp::Decrement) => "<step>",
                    Word::Unary(UnaryOp::Query(_)) => "sizeof",
                    Word::Unary(_) => "<not>",
                    $(Word::$word => $spelling,)*
                }
            }

            fn listed(text: &str) -> Option<Word> {
                match text {
                    $($($($text)|+ => Some(Word::$word),)?)*
                    _ => None,
                }
            }
        }
    };
}

// Each has its spelling in the grammar, and then the tokens that it stands for.
words! {
    OpenParen "(": "(",
    CloseParen ")": ")",
    OpenBracket "[": "[",
    CloseBracket "]": "]",
    OpenBrace "{": "{",
    CloseBrace "}": "}",
    Semicolon ";": ";",
    Comma ",": ",",
    Colon ":": ":",
    Question "?": "?",
    Dot ".": "." | "->",
    Ellipsis "<ellipsis>": "...",
    If "if": "if",
    Else "else": "else",
    Switch "switch": "switch",
    Case "case": "case",
    Default "default": "default",
    While "while": "while",
    Do "do": "do",
    For "for": "for",
    Goto "goto": "goto",
    Break "break": "break",
    Continue "continue": "continue",
    Return "return": "return",
    StaticAssert "static_assert": "_Static_assert" | "static_assert",
    Generic "_Generic": "_Generic",
    Asm "asm": "asm" | "__asm" | "__asm__",
    Try "try": "try",
    Throw "throw": "throw",
    Noexcept "noexcept": "noexcept",
    CppOperator "<c++>": "new" | "delete" | "typeid",
    StructOrUnion "<type struct>": "struct" | "union",
    Enum "<type enum>": "enum",
    Typeof "<type typeof>": "typeof" | "__typeof" | "__typeof__",
    Class "<type class>": "class",
    Attribute "<type attribute>": "__attribute" | "__attribute__",
    Alignas "<type attribute alignas>": "_Alignas",
    Declspec "<type attribute declspec>": "__declspec",
    Constant "<constant>",
    String "<string>",
    Body "<body>",
    Stray "<stray>",
    End "<end>",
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

#[derive(Clone, Copy)]
pub struct Lexeme {
    pub word: Word,
    /// A program may declare this keyword as a name of its own, which then hides it.
    pub is_contextual: bool,
}

/// The lexeme of each symbol of a compile, worked out when first met.
pub struct Vocabulary {
    lexemes: Vec<Option<Lexeme>>,
    is_host: bool,
}

impl Vocabulary {
    pub fn new(is_host: bool) -> Self {
        Vocabulary { lexemes: Vec::new(), is_host }
    }

    pub(super) fn lexeme(&mut self, token: Token, symbols: &Symbols) -> Lexeme {
        let index = token.text.index();
        if index >= self.lexemes.len() {
            self.lexemes.resize(index + 64, None);
        }
        *self.lexemes[index].get_or_insert_with(|| {
            let text = &symbols[token.text];
            Lexeme { word: Word::of(token.kind, text), is_contextual: is_contextual(text, self.is_host) }
        })
    }
}

impl Word {
    fn of(kind: TokenKind, text: &str) -> Word {
        match kind {
            TokenKind::Number | TokenKind::Char => Word::Constant,
            TokenKind::String => Word::String,
            _ if let Some(word) = Word::listed(text) => word,
            TokenKind::Identifier => keyword(text).map_or_else(|| other_identifier(text), Word::Specifier),
            TokenKind::Punct | TokenKind::Invalid => operator(text),
        }
    }

    pub(super) fn starts_type(self) -> bool {
        self.spelling().starts_with("<type ")
    }
}

impl Keyword {
    pub(super) fn is_qualifier(self) -> bool {
        matches!(self, Keyword::Const | Keyword::Volatile | Keyword::Space(_) | Keyword::Access(_))
    }

    fn spelling(self) -> &'static str {
        match self {
            Keyword::Basic(_) | Keyword::Image(_) => "<type basic>",
            Keyword::Restrict => "<type restrict>",
            _ if self.is_qualifier() => "<type qualifier>",
            _ => "<type storage>",
        }
    }
}

fn is_contextual(text: &str, is_host: bool) -> bool {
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
        _ => Keyword::Image(ImageShape::OF_OPENCL.into_iter().find(|shape| shape.type_name() == text)?),
    })
}

fn other_identifier(text: &str) -> Word {
    match text {
        "sizeof" => Word::Unary(UnaryOp::Query(Query::Size)),
        "_Alignof" | "__alignof" | "__alignof__" => Word::Unary(UnaryOp::Query(Query::Alignment)),
        "vec_step" => Word::Unary(UnaryOp::Query(Query::VectorStep)),
        "__extension__" => Word::Unary(UnaryOp::Extension),
        _ if is_predefined_type(text) => Word::Name(Meaning::Type),
        _ if predefined_constant(text).is_some() => Word::Name(Meaning::Value),
        _ => Word::Name(Meaning::Unknown),
    }
}

fn operator(text: &str) -> Word {
    let binary = |text| BinaryOp::ALL.into_iter().find(|op| op.spelling() == text);
    match text {
        "=" => Word::Assign(None),
        "!" => Word::Unary(UnaryOp::Not),
        "~" => Word::Unary(UnaryOp::Complement),
        "++" => Word::Unary(UnaryOp::Increment),
        "--" => Word::Unary(UnaryOp::Decrement),
        _ => match (binary(text), text.strip_suffix('=').and_then(binary)) {
            (Some(op), _) => Word::Binary(op),
            (None, Some(op)) => Word::Assign(Some(op)),
            (None, None) => Word::Stray,
        },
    }
}
