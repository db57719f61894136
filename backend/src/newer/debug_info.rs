//! The validator knows only version 100 of `NonSemantic.Shader.DebugInfo`, and refuses the forward references of any
//! later one. No such instruction changes what a module does, so a module that has those references loses the set.

use super::rewritten;
use crate::binary::string;
use aclspv_common::words::framed;
use aclspv_dialects::spirv::enums::Op as Opcode;

const IMPORT: u32 = Opcode::ExtInstImport as u32;
const INSTRUCTION: u32 = Opcode::ExtInst as u32;
const WITH_FORWARD_REFERENCES: u32 = Opcode::ExtInstWithForwardRefsKHR as u32;

pub fn rewrite(words: &[u32]) -> Option<Vec<u32>> {
    let is_later = |name: &[u32]| {
        string(name).0.strip_prefix("NonSemantic.Shader.DebugInfo.").is_some_and(|version| version != "100")
    };
    let set = framed(words).find_map(|instruction| match instruction {
        (IMPORT, [id, name @ ..]) if is_later(name) => Some(*id),
        _ => None,
    })?;
    let mut forward = framed(words).filter(|&(opcode, _)| opcode == WITH_FORWARD_REFERENCES).peekable();
    forward.peek()?;
    forward.all(|(_, operands)| operands.get(2) == Some(&set)).then(|| {
        rewritten(words, "SPV_KHR_relaxed_extended_instruction", |new, opcode, operands| match (opcode, operands) {
            (IMPORT, &[id, ..]) | (INSTRUCTION | WITH_FORWARD_REFERENCES, &[_, _, id, ..]) if id == set => {}
            _ => new.put(opcode, operands),
        })
    })
}
