//! The syntax tree: what was written, with no names resolved and no literals read.

use super::word::Keyword;
use crate::preprocess::{Pragma, Symbol, Token};
use aclspv_common::Loc;

#[derive(Clone, Copy, Debug)]
pub struct Name {
    pub symbol: Symbol,
    pub loc: Loc,
}

#[derive(Debug)]
pub struct Declaration {
    pub specifiers: Specifiers,
    pub declarators: Vec<(Declarator, Option<Initializer>)>,
    /// Present in a function definition, which has one declarator.
    pub body: Option<Block>,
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
        tagged: Tagged<Member>,
    },
    Enum(Tagged<Enumerator>),
    Typeof(Argument),
    Class,
}

/// A struct, union or enum specifier.
#[derive(Debug)]
pub struct Tagged<Item> {
    pub tag: Option<Name>,
    pub attributes: Vec<Attribute>,
    pub items: Option<Vec<Item>>,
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

#[derive(Debug, Default)]
pub struct Parameters {
    pub list: Vec<TypeName>,
    pub ellipsis: Option<Loc>,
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

#[derive(Debug)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub end: Loc,
}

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
    Block(Block),
    /// The arms of an `else if` ladder, and its last `else`.
    If(Vec<(Expr, Statement)>, Option<Box<Statement>>),
    Switch(Expr, Box<Statement>),
    Loop(Box<Loop>),
    Break,
    Continue,
    Goto(Name),
    Return(Option<Expr>),
    Foreign(Foreign),
}

/// `for`, `while` or `do`.
#[derive(Debug)]
pub struct Loop {
    pub start: Option<Statement>,
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Statement,
    pub tests_first: bool,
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
    Statements(Box<Block>),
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
