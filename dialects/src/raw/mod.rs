//! Instructions of SPIR-V that pass through the optimiser as they are. A plug-in or a prototype may ask for one, and
//! another compiler's module is full of them.
//!
//! ```text
//! %d = raw.pure %a, %b op="Dot" : f32     =>     %d = OpDot %float %a %b
//! ```

mod composite;
mod description;

pub use description::Description;

use crate::keys;
use crate::spirv::{self, enums::Op as Opcode};
use aclspv_ir::Class::{Any, Rest};
use aclspv_ir::{AttrKind, Attrs, Body, Op, OpDef, Surroundings, Traits, Value, ops};

const NAMED: OpDef = OpDef::new().attrs(&[(keys::OP, AttrKind::Str)]);
const INSTRUCTION: OpDef = NAMED.takes(&[Rest]).gives(&[Rest]).verify(verify);

ops! {
    /// The instruction of SPIR-V that `op` names. The operation says only what the optimiser may assume of it. `literals`,
    /// `set` and `decorations` are as in `spirv`, and `capabilities`, `extensions` and `features` are what it needs.
    dialect raw;

    /// One that only computes.
    PURE "pure" = INSTRUCTION.with(Traits::PURE).fold(composite::fold).canonicalize(composite::canonicalize);
    /// One that reads memory which nothing changes.
    STABLE "stable" = INSTRUCTION.with(Traits::READS.or(Traits::REPEATABLE));
    /// One that reads memory or looks at other invocations, and changes nothing.
    READS "reads" = INSTRUCTION.with(Traits::READS.or(Traits::CONVERGENT));
    /// One that may do anything.
    EFFECT "effect" = INSTRUCTION.with(Traits::CONVERGENT);
    /// An `OpVariable` of a function.
    VARIABLE "variable" = INSTRUCTION.with(Traits::ALLOCATES);
    /// One that ends the invocation.
    END "end" = INSTRUCTION.with(Traits::TERMINATOR);
    /// A constant or a variable outside any function.
    GLOBAL "global" = NAMED.with(Traits::ITEM).gives(&[Any]);
    /// The value of the global `symbol`.
    REFERENCE "reference" = OpDef::new().with(Traits::PURE).gives(&[Any]).attrs(&[(keys::SYMBOL, AttrKind::Symbol)]);
}

/// The attributes that name an instruction.
pub fn named(opcode: Opcode) -> Attrs {
    Attrs::of(keys::OP, spirv::def(opcode).name)
}

/// The instruction that some attributes name.
pub fn opcode_in(attrs: &Attrs) -> Option<Opcode> {
    spirv::opcode_named(attrs.str(keys::OP)?)
}

/// The instruction that an operation is, if it is of this dialect.
pub fn opcode(body: &Body, op: Op) -> Option<Opcode> {
    matches!(body.kind(op), PURE | STABLE | READS | EFFECT | VARIABLE | END).then(|| opcode_in(body.attrs(op)))?
}

/// The operation that gives `value`, if it is this instruction.
pub fn defined_by(body: &Body, value: Value, wanted: Opcode) -> Option<Op> {
    body.defining_op(value).filter(|&op| opcode(body, op) == Some(wanted))
}

fn verify(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let def = spirv::def(opcode(body, op).ok_or("names no instruction of SPIR-V")?);
    let is_structure = def.is(Traits::ITEM) || def.successors != aclspv_ir::Count::Exactly(0);
    let ends_alike = def.is(Traits::TERMINATOR) == (body.kind(op) == END);
    crate::ensure(!is_structure && ends_alike, "cannot be that instruction")?;
    crate::ensure(body.results(op).len() <= usize::from(!def.results.is_empty()), "has too many results")
}
