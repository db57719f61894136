//! Vectors, matrices, arrays and structs as values. Each is the list of its scalars, so most of this builds nothing.

use super::function::{Function, Instruction};
use super::table::Rule::{self, Custom, Whole};
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::enums::Op as Opcode;
use aclspv_ir::Values;
use std::ops::Range;

pub fn rule(opcode: Opcode) -> Option<Rule> {
    use Opcode::*;
    Some(match opcode {
        CompositeConstruct => Custom(|function, instruction| {
            let ty = instruction.result.ok_or_else(|| instruction.invalid())?;
            function.filled_if_matrix(ty, instruction.args.concat().into())
        }),
        CompositeConstructReplicateEXT => Custom(replicate),
        CopyLogical | SampledImage => Custom(|_, instruction| Ok(instruction.args.concat().into())),
        CopyObject => Custom(|function, instruction| {
            function.inherit_pointee(instruction);
            Ok(instruction.args[0].clone())
        }),
        CompositeExtract => {
            Custom(|function, instruction| Ok(instruction.args[0][part(function, instruction, 0)?].into()))
        }
        CompositeInsert => Custom(|function, instruction| {
            let (mut whole, part) = (instruction.args[1].clone(), part(function, instruction, 1)?);
            if part.len() != instruction.args[0].len() {
                return Err(instruction.invalid());
            }
            whole[part].copy_from_slice(&instruction.args[0]);
            Ok(whole)
        }),
        // A component that is in neither vector may be anything.
        VectorShuffle => Whole(|args, wanted| {
            let both = args.concat();
            wanted.literals.iter().map(|&index| *both.get(index as usize).unwrap_or(&both[0])).collect()
        }),
        VectorExtractDynamic => Whole(|args, _| {
            vec![
                (1..)
                    .zip(&args[0][1..])
                    .fold(args[0][0], |found, (index, &lane)| args[1][0].equals(index).select(lane, found)),
            ]
        }),
        VectorInsertDynamic => Whole(|args, _| {
            (0..).zip(&args[0]).map(|(index, &lane)| args[2][0].equals(index).select(args[1][0], lane)).collect()
        }),
        _ => return None,
    })
}

/// A value whose parts are all the operand.
pub fn replicate(function: &mut Function, instruction: &Instruction) -> Result<Values> {
    let count = function.scalar_types(instruction.result)?.len();
    let part = instruction.args.first().ok_or_else(|| instruction.invalid())?;
    Ok(part.iter().copied().cycle().take(count).collect())
}

/// The scalars of an operand that the instruction's literals lead to.
fn part(function: &mut Function, instruction: &Instruction, operand: usize) -> Result<Range<usize>> {
    let (mut layout, mut start) = (function.layout(instruction.types[operand])?, 0u64);
    for &index in &instruction.literals {
        let (part, _, first) = layout.part(index).ok_or_else(|| instruction.invalid())?;
        (layout, start) = (part.clone(), start.saturating_add(first));
    }
    let is_inside = start.saturating_add(layout.count) <= instruction.args[operand].len() as u64;
    is_inside.then_some(start as usize..(start + layout.count) as usize).ok_or_else(|| instruction.invalid())
}
