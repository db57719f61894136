//! Local arrays that the host sizes. WGSL has them, but naga does not read them from SPIR-V. So each gets a fixed length
//! that no other array can have, and in the text that naga writes, that length gives way to an `override`.
//!
//! ```text
//! %count = OpSpecConstant 1                        @id(0) override count: u32 = 1u;
//! %length = OpSpecConstantOp IMul %count 4    =>
//! OpTypeArray %uint %length                        var<workgroup> tile: array<u32, (count * 4u)>;
//! ```

use aclspv_common::words::{HEADER_WORDS, append, instructions, new_id};
use aclspv_dialects::spirv::enums::{Decoration, Op as Opcode};
use std::collections::HashMap;

/// Far more elements than local memory can hold.
const FIRST_STAND_IN: u32 = 1 << 24;

/// A specialisation constant, and what is then done to it.
#[derive(Clone)]
pub struct Length {
    spec_id: u32,
    steps: Vec<(char, u32)>,
}

/// The module with stand-ins, and the lengths that they stand for.
pub fn fix(module: &[u32]) -> (Vec<u32>, Vec<Length>) {
    let (mut fixed, mut lengths) = (module[..HEADER_WORDS].to_vec(), Vec::new());
    let (mut spec_ids, mut numbers) = (HashMap::new(), HashMap::new());
    // Each has the id of its type too.
    let mut open: HashMap<u32, (u32, Length)> = HashMap::new();
    for instruction in instructions(module) {
        match (Opcode::from_u32(instruction.opcode), instruction.operands) {
            (Some(Opcode::Decorate), &[id, kind, spec_id]) if kind == Decoration::SpecId as u32 => {
                spec_ids.insert(id, spec_id);
            }
            (Some(Opcode::Constant), &[_, id, number]) => _ = numbers.insert(id, number),
            (Some(Opcode::SpecConstant), &[ty, id, _]) if let Some(&spec_id) = spec_ids.get(&id) => {
                open.insert(id, (ty, Length { spec_id, steps: Vec::new() }));
            }
            (Some(Opcode::SpecConstantOp), &[ty, id, operation, left, right])
                if let (Some((_, mut length)), Some(operator), Some(&number)) =
                    (open.get(&left).cloned(), operator(operation), numbers.get(&right)) =>
            {
                length.steps.push((operator, number));
                open.insert(id, (ty, length));
                // Should anything but an array use it, naga refuses the unknown id.
                continue;
            }
            (Some(Opcode::TypeArray), &[id, element, length]) if let Some((ty, length)) = open.get(&length) => {
                let stand_in = new_id(&mut fixed);
                append(&mut fixed, Opcode::Constant as u32, &[*ty, stand_in, FIRST_STAND_IN + lengths.len() as u32]);
                append(&mut fixed, Opcode::TypeArray as u32, &[id, element, stand_in]);
                lengths.push(length.clone());
                continue;
            }
            _ => {}
        }
        append(&mut fixed, instruction.opcode, instruction.operands);
    }
    (fixed, lengths)
}

fn operator(opcode: u32) -> Option<char> {
    match Opcode::from_u32(opcode)? {
        Opcode::IMul => Some('*'),
        Opcode::IAdd => Some('+'),
        Opcode::UDiv => Some('/'),
        _ => None,
    }
}

/// Gives each variable of the WGSL that has a stand-in its true length.
pub fn restore(mut text: String, lengths: &[Length]) -> String {
    for (stand_in, length) in (FIRST_STAND_IN..).zip(lengths) {
        let declaration = text.split_once(&format!("@id({}) override ", length.spec_id));
        let Some((count, _)) = declaration.and_then(|(_, rest)| rest.split_once(':')) else { continue };
        let step = |left, (operator, number): &(char, u32)| format!("({left} {operator} {number}u)");
        let expression = length.steps.iter().fold(count.to_owned(), step);
        text = text.replace(&format!(", {stand_in}>;"), &format!(", {expression}>;"));
    }
    text
}
