//! The checked program: names resolved, every expression typed, every conversion explicit, constants folded.

mod expression;
mod interface;
mod statement;

pub use expression::{Expr, Kind, Lanes, MatrixOp, Store};
pub use interface::{Annotations, Interface, execution_model, storage_class};
pub use statement::{Label, Loop, Statement, StatementKind, Switch, may_complete};

use crate::preprocess::Symbol;
pub use crate::syntax::tree::BinaryOp;
use crate::types::{Alias, Qualified, Scalar, SignatureId, Types};
use aclspv_common::Loc;
use indexmap::IndexMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariableId(pub usize);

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
    /// It has a body, but only for the other side, so that was not checked.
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
    /// The closing brace.
    pub end: Loc,
    /// The functions that it calls or takes the address of.
    pub callees: Vec<FunctionId>,
    /// It may break a rule of device code, as recursion does. So it is emitted for those rules even if no kernel calls it.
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
    /// An object that lives as long as the program. Without `data` it starts as zero, or in `__local` memory undefined.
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
    /// In the order of their offsets.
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
