//! SPIR-V, one to one with the binary. The operations come from rspirv's grammar tables.
//!
//! - An instruction's id operands are values. Its other operand words are the attribute `literals`, and in the binary
//!   they stand where the grammar has its first operand that is no id.
//! - A function is plain blocks, in the binary's order. Block arguments stand for `OpPhi`: see [`edges`].
//!   A merge instruction names its blocks as successors, though it is no terminator.
//! - `Switch` has one literal for each case, and the default as its first successor. `ExtInst` has the attribute `set`,
//!   and `FunctionCall` has `callee`. `CooperativeMatrixLengthKHR` takes an undefined value of its type.
//! - Scalar constants, vectors of one such constant and undefined values are the body's own. Any other global is an
//!   item, which `spirv.reference` names, and so is a function that is an operand.
//!   See [`Operand`], [`Shape`] and [`EntryPoint`].
//! - `decorations`, on an item or an operation, maps names to no word, one word or a list.

mod globals;
mod types;

pub use globals::{EntryPoint, Mode, Operand, decorate, decorations, entry_points, global_operands};
pub use rspirv::spirv as enums;
pub use types::{Image, Member, Shape};

use crate::{ensure, ensure_types, keys};
use aclspv_ir::Class::{Any, Rest};
use aclspv_ir::{
    Attr, AttrKind, Attrs, Block, Body, Count, Dialect, Module, Op, OpDef, OpKind, Surroundings, Traits, Value,
};
use enums::Op as Opcode;
use rspirv::grammar::{INSTRUCTION_TABLE, Instruction, OperandKind, reflect};
use smallvec::SmallVec;
use std::collections::HashMap;
use std::sync::{LazyLock, OnceLock};

const NAME: &str = "spirv";
/// Opcodes have 16 bits. The operations that are no instruction of their own are numbered above them.
const BEYOND_OPCODES: u32 = 1 << 16;

const ITEM: Traits = Traits::ITEM.or(Traits::FINAL);

/// The value of the item `symbol`.
pub const REFERENCE: OpKind = OpKind::numbered(NAME, 2 * BEYOND_OPCODES - 1);
/// An `OpVariable` outside any function.
pub const GLOBAL_VARIABLE: OpKind = OpKind::numbered(NAME, BEYOND_OPCODES + Opcode::Variable as u32);

// The attributes of a module.
pub const VERSION: &str = "spirv_version";
pub const CAPABILITIES: &str = "capabilities";
pub const EXTENSIONS: &str = "extensions";
pub const ADDRESSING_MODEL: &str = "addressing_model";
pub const MEMORY_MODEL: &str = "memory_model";
pub const ENTRY_POINTS: &str = "entry_points";

pub const LITERALS: &str = "literals";
pub const DECORATIONS: &str = "decorations";
/// The attribute of a global item that holds its [`Operand`]s.
pub const OPERANDS: &str = "operands";

pub static REFERENCE_DEF: OpDef = (OpDef::new()
    .with(Traits::PURE)
    .gives(&[Any])
    .attrs(&[(keys::SYMBOL, AttrKind::Symbol)]))
.named(REFERENCE, NAME, "reference", "The value of the global `symbol`.\n");
pub static GLOBAL_VARIABLE_DEF: OpDef = (OpDef::new().with(ITEM).gives(&[Any])).named(
    GLOBAL_VARIABLE,
    NAME,
    "GlobalVariable",
    "An `OpVariable` outside any function.\n",
);
static OPS: LazyLock<Vec<OpDef>> = LazyLock::new(|| {
    [REFERENCE_DEF, GLOBAL_VARIABLE_DEF].into_iter().chain(INSTRUCTION_TABLE.iter().map(define)).collect()
});

/// The definition of an instruction. A compile uses few of the hundreds, so the core ones are made one at a time.
pub fn def(opcode: Opcode) -> &'static OpDef {
    static CORE: [OnceLock<Box<OpDef>>; 512] = [const { OnceLock::new() }; 512];
    match CORE.get(opcode as usize) {
        Some(def) => def.get_or_init(|| Box::new(define(INSTRUCTION_TABLE.get(opcode)))),
        None => OPS.iter().find(|def| def.kind == kind(opcode)).expect("the grammar has every opcode"),
    }
}

/// The instruction with this name, which has no `Op`.
pub fn opcode_named(name: &str) -> Option<Opcode> {
    static NAMES: LazyLock<HashMap<&str, Opcode>> =
        LazyLock::new(|| INSTRUCTION_TABLE.iter().map(|grammar| (grammar.opname, grammar.opcode)).collect());
    NAMES.get(name).copied()
}

/// Whether a module is at this stage.
pub fn is_stage_of(module: &Module) -> bool {
    module.items.values().any(|item| item.def.dialect == NAME)
}

pub fn dialect() -> Dialect {
    Dialect::new(NAME, "SPIR-V. Each instruction is an operation, named without its `Op`.\n", &OPS)
}

fn define(grammar: &'static Instruction) -> OpDef {
    let opcode = grammar.opcode;
    let mut def = OpDef::new().named(kind(opcode), NAME, grammar.opname, "").takes(&[Rest]);
    if has_result(grammar) {
        // A call or an extended instruction may give nothing.
        def = def.gives(&[Rest]);
    }
    match opcode {
        Opcode::Function => def.with(ITEM),
        Opcode::SelectionMerge => def.successors(Count::Exactly(1)),
        Opcode::LoopMerge => def.successors(Count::Exactly(2)),
        Opcode::FunctionCall => def.attrs(&[(keys::CALLEE, AttrKind::Symbol)]),
        Opcode::ExtInst => def.attrs(&[(keys::SET, AttrKind::Str)]),
        _ if reflect::is_branch(opcode) => def.with(Traits::TERMINATOR).successors(Count::Any).verify(verify_branch),
        _ if reflect::is_block_terminator(opcode) => def.with(Traits::TERMINATOR),
        _ if opcode.is_constant() => def.with(ITEM),
        _ => def,
    }
}

pub const fn kind(opcode: Opcode) -> OpKind {
    OpKind::numbered(NAME, opcode as u32)
}

/// `None` for `spirv.reference`, and for the operations of other dialects.
pub fn opcode(def: &OpDef) -> Option<Opcode> {
    let number = def.kind.number();
    (def.kind == OpKind::numbered(NAME, number)).then(|| Opcode::from_u32(number % BEYOND_OPCODES))?
}

/// Whether the instruction has a result type, even if that is void.
pub fn has_result(grammar: &Instruction) -> bool {
    grammar.operands.first().is_some_and(|operand| operand.kind == OperandKind::IdResultType)
}

/// Attributes that hold only these literals.
pub fn with_literals(words: &[u32]) -> Attrs {
    if words.is_empty() { Attrs::NONE } else { Attrs::of(LITERALS, Attr::from_iter(words.iter().copied())) }
}

/// The operand words that are no ids. A case of a `Switch` is one literal, whatever its width.
pub fn literals(attrs: &Attrs) -> impl Iterator<Item = u64> {
    attrs.list(LITERALS).iter().filter_map(Attr::as_int).map(|literal| literal as u64)
}

/// Each successor of a terminator, with the values for its arguments. They follow any condition or selector.
pub fn edges(body: &Body, terminator: Op) -> SmallVec<[(Block, &[Value]); 2]> {
    let mut rest = body.operands(terminator).get(own_operands(body, terminator)..).unwrap_or_default();
    let edge = |&target: &Block| (target, rest.split_off(..body.arguments(target).len()).unwrap_or_default());
    body.successors(terminator).iter().map(edge).collect()
}

fn own_operands(body: &Body, branch: Op) -> usize {
    usize::from(body.kind(branch) != kind(Opcode::Branch))
}

fn verify_branch(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    let targets = body.successors(op);
    let wanted = match opcode(body.def(op)) {
        Some(Opcode::Branch) => 1,
        Some(Opcode::BranchConditional) => 2,
        _ => 1 + literals(body.attrs(op)).count(),
    };
    ensure(targets.len() == wanted, "has the wrong number of successors")?;
    let passed = body.operands(op).get(own_operands(body, op)..).ok_or("needs a value to branch on")?;
    let arguments: Vec<_> = targets.iter().flat_map(|&target| body.types(body.arguments(target))).collect();
    ensure_types(body, passed, &arguments, "its successors take")
}
