//! Cuts a module's words into instructions. Nothing here trusts its input.

use aclspv_common::diagnostic::Result;
use aclspv_common::words::HEADER_WORDS;
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::spirv::enums::{MAGIC_NUMBER, Op as Opcode};
use rspirv::grammar::{self, OperandKind, OperandQuantifier};

/// What each string that holds a piece of the reflection record starts with.
pub const RECORD_MARK: &str = "aclspv.reflection:";

#[derive(Clone, Copy, Debug)]
pub struct Instruction<'a> {
    pub opcode: Opcode,
    /// All words but the first, so the result type and id too.
    pub operands: &'a [u32],
}

pub fn invalid(reason: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error("invalid-spirv", Loc::UNKNOWN, format!("invalid SPIR-V module: {reason}"))
}

pub fn instructions(words: &[u32]) -> Result<Vec<Instruction<'_>>> {
    if words.first() != Some(&MAGIC_NUMBER) {
        return Err(invalid("it does not start with SPIR-V's magic number"));
    }
    let mut rest = words.get(HEADER_WORDS..).ok_or_else(|| invalid("it ends inside its header"))?;
    let mut instructions = Vec::with_capacity(rest.len() / 3);
    while let Some(&first) = rest.first() {
        let (at, number, length) = (words.len() - rest.len(), first & 0xffff, first as usize >> 16);
        let opcode =
            Opcode::from_u32(number).ok_or_else(|| invalid(format!("unknown opcode {number} at word {at}")))?;
        let Some([_, operands @ ..]) = rest.split_off(..length) else {
            return Err(invalid(format!("Op{opcode:?} at word {at} is cut short")));
        };
        instructions.push(Instruction { opcode, operands });
    }
    Ok(instructions)
}

/// The string that `words` start with, and the words after it.
pub fn string(words: &[u32]) -> (String, &[u32]) {
    let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect();
    (String::from_utf8_lossy(&bytes).into_owned(), words.get(bytes.len() / 4 + 1..).unwrap_or_default())
}

pub fn is_id(kind: OperandKind) -> bool {
    matches!(kind, OperandKind::IdRef | OperandKind::IdScope | OperandKind::IdMemorySemantics)
}

/// The grammar's operands after the result type and id.
pub fn inputs(grammar: &'static grammar::Instruction) -> impl Iterator<Item = &'static grammar::LogicalOperand> {
    grammar
        .operands
        .iter()
        .skip_while(|operand| matches!(operand.kind, OperandKind::IdResultType | OperandKind::IdResult))
}

/// How many ids may stand before the instruction's literals.
pub fn leading_ids(grammar: &'static grammar::Instruction) -> usize {
    let count = |operand: &grammar::LogicalOperand| match operand.quantifier {
        OperandQuantifier::ZeroOrMore => usize::from(u16::MAX),
        _ => 1,
    };
    inputs(grammar).take_while(|operand| is_id(operand.kind)).map(count).sum()
}
