//! The checked program: names resolved, every expression typed, every conversion explicit, constants folded.

use crate::preprocess::{Symbol, Symbols};
pub use crate::syntax::tree::BinaryOp;
use crate::types::{Alias, BitField, Qualified, Qualifiers, Scalar, SignatureId, Space, Type, Types};
use aclspv_common::Loc;
use aclspv_common::reflection::Interpolation;
use indexmap::IndexMap;
use smallvec::SmallVec;

/// The most nodes of an expression that may be copied freely.
const MAX_SIMPLE_DEPTH: usize = 6;
/// Of one declaration or loop. Later ones are left out.
const MAX_ANNOTATIONS: usize = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariableId(pub usize);

/// A named label or a `case`, numbered within its function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub usize);

pub struct Program {
    pub types: Types,
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    pub spec_constants: IndexMap<u32, SpecConstant>,
}

/// A specialisation constant, as its first use gives it.
#[derive(Clone, Copy)]
pub struct SpecConstant {
    pub name: Symbol,
    pub ty: Scalar,
    pub default: u64,
}

/// Where a function may run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sides {
    pub host: bool,
    pub device: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Linkage {
    Internal,
    /// Each file may have its own definition, which also serves the files that have none.
    Inline,
    External,
}

/// What the attributes of a declaration ask of the shader's interface, each with the place that asks.
#[derive(Clone, Copy, Debug, Default)]
pub struct Interface {
    pub set: Option<(u32, Loc)>,
    pub location: Option<(u32, Loc)>,
    pub storage_class: Option<(u32, Loc)>,
    pub spec_id: Option<(u32, Loc)>,
    pub builtin: Option<(u32, Loc)>,
    pub binding: Option<(u32, Loc)>,
    pub interpolation: Option<(Interpolation, Loc)>,
    /// For one of an array of textures: its index, and the array's length.
    pub array_element: Option<[u32; 2]>,
    pub execution_model: Option<(u32, Loc)>,
    pub workgroup_size: Option<([u32; 3], Loc)>,
    pub sub_group_size: Option<(u32, Loc)>,
    /// OpenCL's attributes that change nothing, but that a host may ask for.
    pub hints: Annotations,
    /// The full name of the operation that a function is.
    pub operation: Option<(Symbol, Loc)>,
    /// The description of the instruction that it is.
    pub instruction: Option<(Symbol, Loc)>,
    pub annotations: Annotations,
}

/// The texts that are there for plug-ins to read. They are one symbol, with a zero byte after each.
#[derive(Clone, Copy, Debug, Default)]
pub struct Annotations(Option<Symbol>);

impl Annotations {
    pub fn texts(self, symbols: &Symbols) -> impl Iterator<Item = &str> {
        self.0.map_or("", |all| &symbols[all]).split_terminator('\0')
    }

    /// These, and each of `more` that is not among them.
    pub fn and(self, more: Annotations, symbols: &mut Symbols) -> Annotations {
        let added: Vec<String> = more.texts(symbols).map(Into::into).collect();
        added.iter().fold(self, |all, text| all.with(text, symbols))
    }

    pub fn with(self, text: &str, symbols: &mut Symbols) -> Annotations {
        let text = text.split('\0').next().unwrap_or_default();
        if self.texts(symbols).any(|known| known == text) || self.texts(symbols).count() == MAX_ANNOTATIONS {
            return self;
        }
        let all = format!("{}{text}\0", self.0.map_or("", |all| &symbols[all]));
        Annotations(Some(symbols.intern(&all)))
    }
}

impl Interface {
    pub fn interpolation(&self) -> Interpolation {
        self.interpolation.map(|stated| stated.0).unwrap_or_default()
    }
}

pub struct Function {
    pub name: Symbol,
    pub loc: Loc,
    pub signature: SignatureId,
    pub linkage: Linkage,
    pub sides: Sides,
    /// Whether `restrict(..)` gave the sides, rather than the file.
    pub is_restricted: bool,
    pub is_kernel: bool,
    pub is_overloadable: bool,
    pub is_library: bool,
    /// `Some(true)` for `always_inline`, and `Some(false)` for `noinline`.
    pub inline: Option<bool>,
    pub interface: Interface,
    pub body: Body,
}

pub enum Body {
    Missing,
    Defined(Box<Definition>),
    /// It has one, but on the other side.
    Skipped,
    /// A built-in function, whose text is checked only once a kernel is known to reach it.
    Library(String),
    /// Another file, or the library, defines it as this function.
    Linked(FunctionId),
}

#[derive(Default)]
pub struct Definition {
    /// A variadic function has one more: the address of its other arguments.
    pub parameters: Vec<VariableId>,
    /// What a kernel does first when it is launched, but not when it is called.
    pub prologue: Vec<Statement>,
    pub statements: Vec<Statement>,
    pub end: Loc,
    /// The functions that it calls or takes the address of.
    pub callees: Vec<FunctionId>,
    /// It might break a device rule, so the rules must see it even if no kernel calls it.
    pub is_suspect: bool,
    /// A pragma forbids changing how its floats round.
    pub is_precise: bool,
    pub uses_sub_groups: bool,
}

pub struct Variable {
    /// Absent for literals and temporaries.
    pub name: Option<Symbol>,
    pub loc: Loc,
    /// Its space is never unstated.
    pub ty: Qualified,
    pub alias: Option<Alias>,
    pub align: u32,
    pub storage: Storage,
    /// What every read gives, where that is a constant or a specialisation constant.
    pub known_value: Option<Expr>,
    pub interface: Option<Box<Interface>>,
    pub annotations: Annotations,
}

pub enum Storage {
    Automatic,
    /// With no data it is zero, or in `__local` memory undefined.
    Static {
        data: Option<Data>,
        linkage: Linkage,
        is_string: bool,
        is_host_only: bool,
    },
    Extern,
    /// Another file defines it as this variable.
    Linked(VariableId),
}

/// The first bytes of an object. The rest are zero.
#[derive(Default)]
pub struct Data {
    pub bytes: Vec<u8>,
    pub relocations: Vec<Relocation>,
}

/// A pointer within [`Data`].
pub struct Relocation {
    pub offset: u64,
    pub target: Target,
    pub addend: i64,
}

#[derive(Clone, Copy)]
pub enum Target {
    Variable(VariableId),
    Function(FunctionId),
}

/// The bits of each lane, zero-extended.
pub type Lanes = SmallVec<[u64; 2]>;

#[derive(Clone)]
pub struct Expr {
    pub kind: Kind,
    pub ty: Type,
    /// Those of the object, for a place.
    pub qualifiers: Qualifiers,
    pub loc: Loc,
}

/// The first five are places, unless they are part of a value. The rest are values.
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
    Sequence(Vec<Expr>),
    /// The lanes of these scalars and vectors.
    Vector(Vec<Expr>),
    /// The value of a compound assignment has one [`Kind::Current`] in it.
    Assign {
        target: Box<Expr>,
        value: Box<Expr>,
        /// As `x++` does.
        gives_old: bool,
    },
    /// What the target of the innermost assignment holds.
    Current,
    Call(FunctionId, Vec<Expr>),
    /// The pointer comes first.
    IndirectCall(Vec<Expr>),
    /// An IR operation, by its name and then its attributes.
    Operation(Box<str>, Vec<Expr>),
    Matrix(MatrixOp, Vec<Expr>),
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

#[derive(Clone)]
pub struct Statement {
    pub loc: Loc,
    /// Whether a jump from outside may land in it. Such a statement cannot keep its structure.
    pub has_entry: bool,
    pub kind: StatementKind,
}

#[derive(Clone)]
pub enum StatementKind {
    Expr(Expr),
    Declare(VariableId, Option<Vec<Store>>),
    /// An array with this many elements.
    DeclareVariableLength(VariableId, Expr),
    Block(Vec<Statement>),
    If(Vec<(Expr, Vec<Statement>)>, Vec<Statement>),
    Loop(Box<Loop>),
    Switch(Box<Switch>),
    Label(Label),
    /// The target of a `case` or `default`.
    Case(Label),
    Goto(Label),
    Break,
    Continue,
    Return(Option<Expr>),
}

#[derive(Clone)]
pub struct Loop {
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Vec<Statement>,
    pub tests_first: bool,
    pub has_break: bool,
    pub has_continue: bool,
    /// A count, with 0 for "fully".
    pub unroll: Option<u32>,
    pub annotations: Annotations,
}

#[derive(Clone)]
pub struct Switch {
    pub selector: Expr,
    pub cases: Vec<(u64, Label)>,
    pub default: Option<Label>,
    pub body: Vec<Statement>,
    pub has_break: bool,
}

impl Program {
    /// The function that holds the body of `id`.
    pub fn resolve(&self, id: FunctionId) -> FunctionId {
        if let Body::Linked(target) = self[id].body { target } else { id }
    }
}

macro_rules! index_by {
    ($($id:ty => $table:ident: $entry:ty),*) => {$(
        impl std::ops::Index<$id> for Program {
            type Output = $entry;
            fn index(&self, id: $id) -> &$entry {
                &self.$table[id.0]
            }
        }

        impl std::ops::IndexMut<$id> for Program {
            fn index_mut(&mut self, id: $id) -> &mut $entry {
                &mut self.$table[id.0]
            }
        }
    )*};
}

index_by!(FunctionId => functions: Function, VariableId => variables: Variable);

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

    /// An expression of one operand, at that operand's place.
    pub fn wrapped(self, kind: fn(Box<Expr>) -> Kind, ty: Type) -> Expr {
        let loc = self.loc;
        Expr::new(kind(Box::new(self)), ty, loc)
    }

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

    /// Whether it is a constant, an address or a variable's value, which cost nothing and cannot fail.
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

    pub fn lanes(&self) -> Option<&[u64]> {
        if let Kind::Constant(lanes) = &self.kind { Some(lanes) } else { None }
    }

    /// The value of an integer constant.
    pub fn as_integer(&self) -> Option<i128> {
        let (Type::Scalar(scalar), Some(&[bits])) = (self.ty, self.lanes()) else { return None };
        scalar.is_integer().then(|| scalar.value_of(bits))
    }
}

/// Whether control may reach the end of these statements. In doubt, it may.
pub fn may_complete(statements: &[Statement]) -> bool {
    for statement in statements.iter().rev() {
        let completes = statement.may_complete();
        if statement.has_entry || !completes {
            return completes;
        }
    }
    true
}

impl Statement {
    fn may_complete(&self) -> bool {
        match &self.kind {
            StatementKind::Goto(_) | StatementKind::Break | StatementKind::Continue | StatementKind::Return(_) => false,
            StatementKind::Block(statements) => may_complete(statements),
            StatementKind::If(arms, otherwise) => {
                may_complete(otherwise) || arms.iter().any(|arm| may_complete(&arm.1))
            }
            StatementKind::Loop(repeat) => {
                let is_tested = repeat.tests_first || repeat.has_continue || may_complete(&repeat.body);
                repeat.has_break
                    || is_tested && repeat.condition.as_ref().is_some_and(|test| test.as_integer() != Some(1))
            }
            StatementKind::Switch(switch) => switch.has_break || switch.default.is_none() || may_complete(&switch.body),
            _ => true,
        }
    }
}
