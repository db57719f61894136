//! Limits on a module, checked before the validator sees it: its time is far from linear, and it cannot be cancelled.

use crate::binary::{Instruction, instructions};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::spirv::enums::Op as Opcode;
use rustc_hash::FxHashMap;

/// Of selections and loops in one function. Validation is cubic in it.
pub const MAX_NESTING: usize = 255;
/// In one function. Validation is quadratic in it.
pub const MAX_BLOCKS: usize = 50_000;
/// The members of a type, with each nested struct counted wherever it occurs. Validation walks them all.
pub const MAX_TYPE_MEMBERS: usize = 1 << 16;
/// SPIR-V's own limit on ids.
pub const MAX_ID_BOUND: usize = (1 << 22) - 1;

pub(crate) fn exceeded(loc: Loc, what: &str, limit: usize) -> Diagnostic {
    Diagnostic::error("limit-exceeded", loc, format!("the module has more than {limit} {what}"))
}

pub(crate) fn too_deep(loc: Loc) -> Diagnostic {
    exceeded(loc, "levels of nested control flow", MAX_NESTING)
}

pub(crate) fn check(words: &[u32]) -> Result<()> {
    let instructions = instructions(words)?;
    let within =
        |count: usize, what, limit| if count > limit { Err(exceeded(Loc::UNKNOWN, what, limit)) } else { Ok(()) };
    within(words[3] as usize, "ids", MAX_ID_BOUND)?;
    let mut members: FxHashMap<u32, usize> = FxHashMap::default();
    let (mut merges, mut blocks) = (Vec::new(), 0);
    for Instruction { opcode, operands } in instructions {
        match (opcode, operands) {
            (Opcode::TypeStruct | Opcode::TypeArray | Opcode::TypeRuntimeArray, [id, parts @ ..]) => {
                let count = parts.iter().map(|part| members.get(part).unwrap_or(&1)).sum();
                within(count, "members in one type", MAX_TYPE_MEMBERS)?;
                members.insert(*id, count);
            }
            (Opcode::Function, _) => (merges, blocks) = (Vec::new(), 0),
            (Opcode::SelectionMerge | Opcode::LoopMerge, [merge, ..]) => {
                merges.push(*merge);
                if merges.len() > MAX_NESTING {
                    return Err(too_deep(Loc::UNKNOWN));
                }
            }
            (Opcode::Label, [label]) => {
                merges.retain(|merge| merge != label);
                blocks += 1;
                within(blocks, "blocks in one function", MAX_BLOCKS)
                    .map_err(|error| error.help("the limit is the validator's; `compile --no-validate` has none"))?;
            }
            _ => {}
        }
    }
    Ok(())
}
