//! Modules with extensions that are newer than the validator. It refuses them, which does not make them invalid.
//!
//! The dot products of `SPV_VALVE_mixed_float_dot_product` on halves may have any order and precision, so they are
//! written out in core instructions, which every device has:
//!
//! ```text
//! %r = OpFDot2MixAcc32VALVE %float %a %b %sum        %r = float(a.x) * float(b.x) + float(a.y) * float(b.y) + %sum
//! ```

use crate::binary::{HEADER_WORDS, framed, string};
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::spirv::enums::{Capability, Op as Opcode};

const ID_BOUND: usize = 3;
const CAPABILITY: u32 = Opcode::Capability as u32;
const EXTENSION: u32 = Opcode::Extension as u32;
const TYPE_FLOAT: u32 = Opcode::TypeFloat as u32;

const DOTS_EXTENSION: &str = "SPV_VALVE_mixed_float_dot_product";
/// The capabilities for halves, with a sum of 32 and of 16 bits.
const DOTS_OF_HALVES: [u32; 2] = [6912, 6913];
/// Those for other encodings, which stay as they are.
const OTHER_DOTS: [u32; 2] = [6914, 6915];
const DOT_INTO_FLOAT: u32 = 6916;
const DOT_INTO_HALF: u32 = 6917;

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

/// The module with its mixed dot products written out. It need not be valid, and is validated afterwards.
pub fn in_core_instructions(words: Vec<u32>) -> Vec<u32> {
    let declares = |wanted: [u32; 2]| capabilities(&words).any(|number| wanted.contains(&number));
    if !declares(DOTS_OF_HALVES) || declares(OTHER_DOTS) {
        return words;
    }
    let header = &words[..HEADER_WORDS];
    let (mut new, mut half, mut read) = (Writer(header.into()), 0, header.len());
    for (opcode, operands) in framed(&words) {
        read += 1 + operands.len();
        match (opcode, operands) {
            (CAPABILITY, [number]) if DOTS_OF_HALVES.contains(number) => new.put(opcode, &[Capability::Float16 as u32]),
            (EXTENSION, name) if string(name).0 == DOTS_EXTENSION => {}
            (DOT_INTO_FLOAT | DOT_INTO_HALF, &[ty, id, a, b, sum]) => new.dot(half, ty, id, [a, b], sum),
            _ => new.put(opcode, operands),
        }
        if let (TYPE_FLOAT, &[id, 16]) = (opcode, operands) {
            half = id;
        }
    }
    // What is no whole instruction is for the validator to see.
    [&new.0, &words[read..]].concat()
}

struct Writer(Vec<u32>);

impl Writer {
    fn put(&mut self, opcode: u32, operands: &[u32]) {
        self.0.push((operands.len() as u32 + 1) << 16 | opcode);
        self.0.extend(operands);
    }

    /// Gives the new id of its result.
    fn value(&mut self, opcode: Opcode, ty: u32, operands: &[u32]) -> u32 {
        let id = self.0[ID_BOUND];
        self.0[ID_BOUND] = id.saturating_add(1);
        self.put(opcode as u32, &[&[ty, id], operands].concat());
        id
    }

    fn dot(&mut self, half: u32, ty: u32, id: u32, vectors: [u32; 2], sum: u32) {
        let products = [0, 1].map(|lane| {
            let factors = vectors.map(|vector| {
                let factor = self.value(Opcode::CompositeExtract, half, &[vector, lane]);
                if ty == half { factor } else { self.value(Opcode::FConvert, ty, &[factor]) }
            });
            self.value(Opcode::FMul, ty, &factors)
        });
        let both = self.value(Opcode::FAdd, ty, &products);
        self.put(Opcode::FAdd as u32, &[ty, id, both, sum]);
    }
}
