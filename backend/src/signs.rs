//! Finds the integer instructions whose opcode has one sign and whose types have the other.
//! SPIR-V follows the opcode, but naga follows the types, and so would translate such a module wrongly.

use crate::binary::{Instruction, instructions};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::spirv::enums::{GlslStd450Op as Glsl, Op as Opcode};
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind};
use rustc_hash::FxHashMap;

/// The sign that an instruction computes with, and the ids of the types or values that must have it.
fn stated_sign<'a>(instruction: &Instruction<'a>) -> Option<(bool, Vec<&'a u32>)> {
    use Opcode::*;
    let [result_type, _, inputs @ ..] = instruction.operands else { return None };
    let result_and = |count| [result_type].into_iter().chain(inputs.iter().take(count)).collect();
    Some(match instruction.opcode {
        SDiv | SRem | ConvertFToS | AtomicSMin | AtomicSMax | GroupNonUniformSMin | GroupNonUniformSMax => {
            (true, result_and(0))
        }
        AtomicUMin | AtomicUMax | GroupNonUniformUMin | GroupNonUniformUMax => (false, result_and(0)),
        ShiftRightArithmetic | SConvert | BitFieldSExtract => (true, result_and(1)),
        ShiftRightLogical | UConvert | BitFieldUExtract => (false, result_and(1)),
        ConvertSToF | ConvertUToF => (instruction.opcode == ConvertSToF, inputs.iter().collect()),
        ExtInst => match Glsl::from_u32(*inputs.get(1)?)? {
            Glsl::SAbs | Glsl::SSign | Glsl::SMin | Glsl::SMax | Glsl::SClamp | Glsl::FindSMsb => {
                (true, inputs[2..].iter().collect())
            }
            Glsl::UMin | Glsl::UMax | Glsl::UClamp | Glsl::FindUMsb => (false, inputs[2..].iter().collect()),
            _ => return None,
        },
        _ => return None,
    })
}

/// Refuses a valid module that naga would misread.
pub fn check_signs(words: &[u32]) -> Result<()> {
    // For each integer type, and each value of one.
    let mut is_signed = FxHashMap::<u32, bool>::default();
    for instruction in instructions(words)? {
        let Instruction { opcode, operands } = instruction;
        let differs = |(sign, ids): (bool, Vec<&u32>)| ids.iter().any(|id| is_signed.get(id) == Some(&!sign));
        // naga computes `OpSMod` in floats.
        if opcode == Opcode::SMod || stated_sign(&instruction).is_some_and(differs) {
            let message = format!("this module has an Op{opcode:?} that naga would translate to another operation");
            return Err(Diagnostic::error("naga-refusal", Loc::UNKNOWN, message).help("compile its source instead"));
        }
        let has_type =
            INSTRUCTION_TABLE.get(opcode).operands.first().is_some_and(|first| first.kind == OperandKind::IdResultType);
        let declared = match (opcode, operands) {
            (Opcode::TypeInt, &[id, _, sign]) => Some((id, sign == 1)),
            (Opcode::TypeVector, &[id, lane, _]) => is_signed.get(&lane).map(|&sign| (id, sign)),
            (_, &[ty, id, ..]) if has_type => is_signed.get(&ty).map(|&sign| (id, sign)),
            _ => None,
        };
        is_signed.extend(declared);
    }
    Ok(())
}
