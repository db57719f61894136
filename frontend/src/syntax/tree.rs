//! The syntax tree of one piece of source: what was written, with no names resolved and no literals read.

use super::word::Keyword;
use crate::preprocess::{Pragma, Symbol, Token};
use aclspv_common::Loc;

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub symbol: Symbol,
    pub loc: Loc,
}

/// The tokens inside a pair of brackets, by their indices. They can declare names, so they are read only when the
/// checker gets to them.
#[derive(Clone, Copy, Debug)]
pub struct Unread {
    pub start: usize,
    pub end: usize,
}

/// A declaration as far as its first declarator. An initialiser, more declarators or a function's body may follow.
#[derive(Debug)]
pub struct Declaration {
    pub specifiers: Specifiers,
    pub declarator: Option<Declarator>,
}

#[derive(Debug)]
pub struct Specifiers {
    pub loc: Loc,
    pub list: Vec<(Loc, Specifier)>,
    pub attributes: Vec<Attribute>,
}

#[derive(Debug)]
pub enum Specifier {
    Keyword(Keyword),
    /// `extern "C"`, on the declaration or around it.
    Linkage,
    TypedefName(Symbol),
    Record {
        is_union: bool,
        tagged: Tagged,
    },
    Enum(Tagged),
    Typeof(Argument),
    Class,
}

/// A struct, union or enum specifier.
#[derive(Debug)]
pub struct Tagged {
    pub tag: Option<Name>,
    pub attributes: Vec<Attribute>,
    /// Its members or enumerators.
    pub body: Option<Unread>,
}

#[derive(Debug)]
pub enum Member {
    /// Each declarator may have a width in bits.
    Fields(Specifiers, Vec<(Declarator, Option<Expr>)>),
    Assertion(Assertion),
}

#[derive(Debug)]
pub struct Enumerator {
    pub name: Name,
    pub attributes: Vec<Attribute>,
    pub value: Option<Expr>,
}

#[derive(Debug, Default)]
pub struct Declarator {
    pub name: Option<Symbol>,
    /// The place of the name, or where it would stand.
    pub loc: Loc,
    /// In the order in which they apply to the specifiers' type.
    pub derivations: Vec<(Loc, Derivation)>,
    /// From anywhere in the declarator.
    pub attributes: Vec<Attribute>,
}

#[derive(Debug)]
pub enum Derivation {
    Pointer(Vec<Keyword>),
    Array(Option<Expr>, Vec<Keyword>),
    Function(Parameters),
}

#[derive(Debug)]
pub enum Parameter {
    Declared(TypeName),
    Ellipsis(Loc),
}

#[derive(Debug)]
pub struct Parameters {
    pub list: Unread,
    /// The words inside `restrict(..)`.
    pub restrictions: Vec<Name>,
    pub exception_specification: Option<Loc>,
}

/// A type as a cast or a parameter writes it.
#[derive(Debug)]
pub struct TypeName {
    pub specifiers: Specifiers,
    pub declarator: Declarator,
}

#[derive(Debug)]
pub struct Attribute {
    pub name: Name,
    pub arguments: Vec<Argument>,
    pub is_declspec: bool,
}

/// What stands in the parentheses of an attribute, a call, `typeof` or `sizeof`.
#[derive(Debug)]
pub enum Argument {
    Expr(Expr),
    Type(Box<TypeName>),
}

#[derive(Debug)]
pub enum Initializer {
    Expr(Expr),
    List(Loc, Vec<Element>),
}

#[derive(Debug)]
pub struct Element {
    pub designators: Vec<Designator>,
    pub value: Initializer,
}

#[derive(Debug)]
pub enum Designator {
    Member(Name),
    Index(Range),
}

/// One value, or GNU C's `first ... last`.
#[derive(Debug)]
pub struct Range {
    pub first: Expr,
    pub last: Option<Expr>,
}

#[derive(Debug)]
pub struct Assertion {
    pub condition: Expr,
    pub message: Option<Expr>,
}

/// A statement as far as the first one that it governs.
#[derive(Debug)]
pub struct Statement {
    pub loc: Loc,
    pub prefixes: Vec<Prefix>,
    pub kind: StatementKind,
}

#[derive(Debug)]
pub enum Prefix {
    Label(Name),
    Case(Box<Range>),
    Default(Loc),
    Attribute(Attribute),
    Pragma(Pragma),
}

#[derive(Debug)]
pub enum StatementKind {
    Empty,
    Declaration(Box<Declaration>),
    Assertion(Box<Assertion>),
    Expr(Expr),
    Block(Unread),
    /// The inside of `extern "C" {..}`.
    Linkage(Unread),
    If(Expr),
    Switch(Expr),
    While(Expr),
    Do,
    For,
    Break,
    Continue,
    Goto(Name),
    Return(Option<Expr>),
    Foreign(Foreign),
}

/// Something that is parsed only to be refused by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Foreign {
    Asm,
    Class,
    Allocation,
    Exception,
    Typeid,
}

#[derive(Debug)]
pub struct Expr {
    /// The place of its operator, or else of its first token.
    pub loc: Loc,
    pub kind: ExprKind,
}

#[derive(Debug)]
pub enum ExprKind {
    Name(Symbol),
    Constant(Token),
    String(Vec<Token>),
    Parenthesized(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    TypeQuery(Query, Box<TypeName>),
    /// Suffixes stay a list, since those after a vector literal apply to the cast around it.
    Postfix(Box<Expr>, Vec<(Loc, Suffix)>),
    Cast(Box<TypeName>, Box<Expr>),
    CompoundLiteral(Box<TypeName>, Box<Initializer>),
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    Assign(Option<BinaryOp>, Box<Expr>, Box<Expr>),
    /// GNU C lets the middle operand be left out.
    Conditional(Box<Expr>, Option<Box<Expr>>, Box<Expr>),
    Comma(Vec<Expr>),
    Statements(Unread),
    /// `_Generic`. The default has no type.
    Generic(Box<Expr>, Vec<(Option<TypeName>, Expr)>),
    Foreign(Foreign),
}

#[derive(Debug)]
pub enum Suffix {
    Subscript(Expr),
    Call(Vec<Argument>),
    Member(Name),
    Arrow(Name),
    /// `++` or `--`.
    Step(UnaryOp),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Plus,
    Negate,
    Not,
    Complement,
    Dereference,
    AddressOf,
    Increment,
    Decrement,
    Query(Query),
    /// `__extension__`, which does nothing.
    Extension,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    Size,
    Alignment,
    VectorStep,
}

macro_rules! binary_ops {
    ($($name:ident $spelling:literal $precedence:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum BinaryOp { $($name),* }

        impl BinaryOp {
            pub const ALL: [BinaryOp; 18] = [$(BinaryOp::$name),*];

            pub fn spelling(self) -> &'static str {
                [$($spelling),*][self as usize]
            }

            /// Higher binds tighter. Assignment has 1, and `?:` has 2.
            pub fn precedence(self) -> u8 {
                [$($precedence),*][self as usize]
            }
        }
    };
}

binary_ops! {
    Multiply "*" 12, Divide "/" 12, Remainder "%" 12,
    Add "+" 11, Subtract "-" 11,
    ShiftLeft "<<" 10, ShiftRight ">>" 10,
    Less "<" 9, Greater ">" 9, LessOrEqual "<=" 9, GreaterOrEqual ">=" 9,
    Equal "==" 8, NotEqual "!=" 8,
    BitAnd "&" 7, BitXor "^" 6, BitOr "|" 5,
    And "&&" 4, Or "||" 3,
}

impl BinaryOp {
    pub fn is_comparison(self) -> bool {
        matches!(self.precedence(), 8 | 9)
    }
}

impl Expr {
    pub fn without_parentheses(&self) -> &Expr {
        if let ExprKind::Parenthesized(inner) = &self.kind { inner.without_parentheses() } else { self }
    }
}

impl Argument {
    pub fn loc(&self) -> Loc {
        match self {
            Argument::Expr(expr) => expr.loc,
            Argument::Type(name) => name.specifiers.loc,
        }
    }
}

impl Initializer {
    pub fn loc(&self) -> Loc {
        match self {
            Initializer::Expr(expr) => expr.loc,
            Initializer::List(loc, _) => *loc,
        }
    }
}
