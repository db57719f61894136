//! Modules with extensions that are newer than the validator. It refuses them, which does not make them invalid.
//! What a few of these extensions do can be said without them, so such a module is rewritten before it is validated.

mod debug_info;
mod decode_vector;
mod dots;
mod float4;

use crate::binary::string;
use aclspv_common::words::{HEADER_WORDS, append, framed, new_id};
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::spirv::enums::{Capability, Op as Opcode};

const CAPABILITY: u32 = Opcode::Capability as u32;
const EXTENSION: u32 = Opcode::Extension as u32;

/// Turns the refusal of a module into one that does not call it invalid, where an extension may be the reason.
pub fn excuse(words: &[u32], refusal: Diagnostic) -> Diagnostic {
    let extensions = framed(words).filter(|&(opcode, _)| opcode == EXTENSION).map(|(_, name)| string(name).0);
    let has_unknown_capability = refusal.message.contains("Invalid capability operand")
        || capabilities(words).any(|number| Capability::from_u32(number).is_none());
    // The validator knows a vendor's rules only as they stood when it was made.
    let is_settled = |name: &str| ["SPV_KHR_", "SPV_EXT_", "SPV_GOOGLE_"].iter().any(|prefix| name.starts_with(prefix));
    let suspects = Vec::from_iter(extensions.filter(|name| has_unknown_capability || !is_settled(name)));
    if suspects.is_empty() || refusal.code != "invalid-spirv" {
        return refusal;
    }
    let message = format!("cannot read a SPIR-V module with {}, which may be newer than aclspv", suspects.join(", "));
    let reason = refusal.message.split_once(": ").map_or("", |(_, reason)| reason);
    Diagnostic::error("unsupported-spirv", Loc::UNKNOWN, message).help(format!("reading it stops at this: {reason}"))
}

fn capabilities(words: &[u32]) -> impl Iterator<Item = u32> {
    framed(words).filter(|&(opcode, _)| opcode == CAPABILITY).filter_map(|(_, operands)| operands.first().copied())
}

fn declares(words: &[u32], wanted: &[u32]) -> bool {
    capabilities(words).any(|number| wanted.contains(&number))
}

/// The module without the extensions that can be rewritten. It need not be valid, and is validated afterwards.
pub fn in_core_instructions(words: Vec<u32>) -> Vec<u32> {
    let rewrites = [debug_info::rewrite, dots::rewrite, decode_vector::rewrite, float4::rewrite];
    rewrites.into_iter().fold(words, |words, rewrite| rewrite(&words).unwrap_or(words))
}

/// A new module without `extension`. `rewrite` puts in it whatever stands for each of the other instructions.
fn rewritten(words: &[u32], extension: &str, mut rewrite: impl FnMut(&mut Writer, u32, &[u32])) -> Vec<u32> {
    let (mut new, mut read) = (Writer(words[..HEADER_WORDS].into()), HEADER_WORDS);
    for (opcode, operands) in framed(words) {
        read += 1 + operands.len();
        if opcode != EXTENSION || string(operands).0 != extension {
            rewrite(&mut new, opcode, operands);
        }
    }
    // What is no whole instruction is for the validator to see.
    [&new.0, &words[read..]].concat()
}

struct Writer(Vec<u32>);

impl Writer {
    fn put(&mut self, opcode: u32, operands: &[u32]) {
        append(&mut self.0, opcode, operands);
    }

    fn new_id(&mut self) -> u32 {
        new_id(&mut self.0)
    }

    /// Gives the new id of its result.
    fn value(&mut self, opcode: Opcode, ty: u32, operands: &[u32]) -> u32 {
        let id = self.new_id();
        self.put(opcode as u32, &[&[ty, id], operands].concat());
        id
    }
}
