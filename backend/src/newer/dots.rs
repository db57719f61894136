//! The dot products of `SPV_VALVE_mixed_float_dot_product` on halves may have any order and precision, so they are
//! written out in core instructions, which every device has:
//!
//! ```text
//! %r = OpFDot2MixAcc32VALVE %float %a %b %sum        %r = float(a.x) * float(b.x) + float(a.y) * float(b.y) + %sum
//! ```

use super::{CAPABILITY, Writer, declares, rewritten};
use aclspv_dialects::spirv::enums::{Capability, Op as Opcode};

/// The capabilities for halves, with a sum of 32 and of 16 bits.
const DOTS_OF_HALVES: [u32; 2] = [6912, 6913];
/// Those for other encodings, which stay as they are.
const OTHER_DOTS: [u32; 2] = [6914, 6915];
const DOT_INTO_FLOAT: u32 = 6916;
const DOT_INTO_HALF: u32 = 6917;
const TYPE_FLOAT: u32 = Opcode::TypeFloat as u32;

pub fn rewrite(words: &[u32]) -> Option<Vec<u32>> {
    if !declares(words, &DOTS_OF_HALVES) || declares(words, &OTHER_DOTS) {
        return None;
    }
    let mut half = 0;
    Some(rewritten(words, "SPV_VALVE_mixed_float_dot_product", |new, opcode, operands| {
        match (opcode, operands) {
            (CAPABILITY, [number]) if DOTS_OF_HALVES.contains(number) => new.put(opcode, &[Capability::Float16 as u32]),
            (DOT_INTO_FLOAT | DOT_INTO_HALF, &[ty, id, a, b, sum]) => dot(new, half, ty, id, [a, b], sum),
            _ => new.put(opcode, operands),
        }
        if let (TYPE_FLOAT, &[id, 16]) = (opcode, operands) {
            half = id;
        }
    }))
}

fn dot(new: &mut Writer, half: u32, ty: u32, id: u32, vectors: [u32; 2], sum: u32) {
    let products = [0, 1].map(|lane| {
        let factors = vectors.map(|vector| {
            let factor = new.value(Opcode::CompositeExtract, half, &[vector, lane]);
            if ty == half { factor } else { new.value(Opcode::FConvert, ty, &[factor]) }
        });
        new.value(Opcode::FMul, ty, &factors)
    });
    let both = new.value(Opcode::FAdd, ty, &products);
    new.put(Opcode::FAdd as u32, &[ty, id, both, sum]);
}
