//! Checked expressions. A *place* names an object, as C's lvalue does. Reading one is an explicit [`Kind::Load`].

use super::{FunctionId, Statement, VariableId};
use crate::syntax::tree::BinaryOp;
use crate::types::{BitField, Qualified, Qualifiers, Space, Type};
use aclspv_common::Loc;
use smallvec::SmallVec;

/// How many nested nodes [`Expr::is_simple`] looks through.
const MAX_SIMPLE_DEPTH: usize = 6;

/// The bits of each lane, zero-extended.
pub type Lanes = SmallVec<[u64; 2]>;

#[derive(Clone)]
pub struct Expr {
    pub kind: Kind,
    pub ty: Type,
    /// For a place, the qualifiers of the object that it names.
    pub qualifiers: Qualifiers,
    pub loc: Loc,
}

/// The first five name objects. A member or a swizzle of a mere value, as in `f().x`, is a value like all the others.
#[derive(Clone)]
pub enum Kind {
    Variable(VariableId),
    /// A temporary, initialised each time that this is evaluated.
    Literal(VariableId, Vec<Store>),
    Dereference(Box<Expr>),
    Member {
        record: Box<Expr>,
        /// Among the members of the record's type.
        index: u32,
        offset: u64,
        bits: Option<BitField>,
    },
    Swizzle(Box<Expr>, SmallVec<[u8; 16]>),

    /// A number, a vector, a null pointer, an event or a sampler.
    Constant(Lanes),
    SpecConstant {
        id: u32,
        default: u64,
    },
    Load(Box<Expr>),
    Address(Box<Expr>),
    Function(FunctionId),
    Convert(Box<Expr>),
    Reinterpret(Box<Expr>),
    Negate(Box<Expr>),
    /// Flips every bit.
    Not(Box<Expr>),
    /// Both operands have one type. Comparisons give `bool` or vectors of it; `&&` and `||` short-circuit.
    Binary(BinaryOp, Box<[Expr; 2]>),
    /// `a * b + c`, contracted.
    MultiplyAdd(Box<[Expr; 3]>),
    /// A pointer moved by a number of its pointees.
    Offset(Box<[Expr; 2]>),
    /// The number of pointees between two pointers.
    Difference(Box<[Expr; 2]>),
    /// With a vector condition all three are evaluated.
    Conditional(Box<[Expr; 3]>),
    /// The comma operator.
    Sequence(Vec<Expr>),
    /// The lanes of these scalars and vectors.
    Vector(Vec<Expr>),
    /// The value of a compound assignment has one [`Kind::Current`] in it.
    Assign {
        target: Box<Expr>,
        value: Box<Expr>,
        /// Whether the result is the old value of the target, as in `x++`.
        gives_old: bool,
    },
    /// The old value of the target of the innermost assignment: `x += 1` is `x = Current + 1`.
    Current,
    Call(FunctionId, Vec<Expr>),
    /// The pointer comes first.
    IndirectCall(Vec<Expr>),
    /// An IR operation, by its name and then its attributes.
    Operation(Box<str>, Vec<Expr>),
    Matrix(MatrixOp, Vec<Expr>),
    /// `({ statements; value; })`
    Statements(Vec<Statement>, Option<Box<Expr>>),
}

/// What is done with cooperative matrices. A pointer comes with its stride in bytes.
#[derive(Clone, Copy)]
pub enum MatrixOp {
    Fill,
    Convert,
    /// By the `matrix` dialect's name for the operator.
    Combine(&'static str),
    Load {
        is_column_major: bool,
    },
    /// The matrix comes last.
    Store {
        is_column_major: bool,
    },
    MultiplyAdd {
        saturates: bool,
    },
    Length(crate::types::Matrix),
}

/// One step of an initialiser. Bytes that no step writes are zero.
#[derive(Clone)]
pub struct Store {
    pub offset: u64,
    pub bits: Option<BitField>,
    pub value: Expr,
}

impl Expr {
    pub fn new(kind: Kind, ty: Type, loc: Loc) -> Expr {
        Expr { kind, ty, qualifiers: Qualifiers::default(), loc }
    }

    pub fn place(kind: Kind, object: Qualified, loc: Loc) -> Expr {
        Expr { kind, ty: object.ty, qualifiers: object.qualifiers, loc }
    }

    /// These bits in every lane.
    pub fn constant(ty: Type, bits: u64, loc: Loc) -> Expr {
        let mask = ty.element().map_or(u64::MAX, |element| u64::MAX >> (64 - element.bits()));
        Expr::new(Kind::Constant(Lanes::from_elem(bits & mask, ty.lanes().into())), ty, loc)
    }

    /// An expression with this one as its only operand, and with the same source location.
    pub fn wrapped(self, kind: fn(Box<Expr>) -> Kind, ty: Type) -> Expr {
        let loc = self.loc;
        Expr::new(kind(Box::new(self)), ty, loc)
    }

    /// The type, with the qualifiers of the place.
    pub fn object(&self) -> Qualified {
        Qualified { ty: self.ty, qualifiers: self.qualifiers }
    }

    pub fn is_place(&self) -> bool {
        match &self.kind {
            Kind::Variable(_) | Kind::Literal(..) | Kind::Dereference(_) => true,
            Kind::Member { record: whole, .. } | Kind::Swizzle(whole, _) => whole.is_place(),
            _ => false,
        }
    }

    /// Whether it is a constant, an address or a variable's value. Those are cheap, and safe to evaluate twice.
    pub fn is_simple(&self) -> bool {
        let mut expr = self;
        for _ in 0..MAX_SIMPLE_DEPTH {
            expr = match &expr.kind {
                Kind::Constant(_) | Kind::SpecConstant { .. } | Kind::Function(_) => return true,
                Kind::Variable(_) => return !expr.qualifiers.is_volatile && expr.qualifiers.space != Space::Local,
                Kind::Load(inner) | Kind::Address(inner) | Kind::Convert(inner) => inner,
                _ => break,
            };
        }
        false
    }

    /// The bits of each lane, if this is a constant.
    pub fn lanes(&self) -> Option<&[u64]> {
        if let Kind::Constant(lanes) = &self.kind { Some(lanes) } else { None }
    }

    /// The value of an integer constant.
    pub fn as_integer(&self) -> Option<i128> {
        let (Type::Scalar(scalar), Some(&[bits])) = (self.ty, self.lanes()) else { return None };
        scalar.is_integer().then(|| scalar.value_of(bits))
    }
}
