//! `SPV_NV_cooperative_matrix_decode_vector` gives a load a second function, which decodes several elements at once.
//! A device is free never to call it, so the load loses that operand.

use super::{CAPABILITY, declares, rewritten};
use aclspv_dialects::spirv::enums::{Capability, MemoryAccess, Op as Opcode};

const DECODE_VECTOR: u32 = 5447;
const LOAD: u32 = Opcode::CooperativeMatrixLoadTensorNV as u32;
/// Where a load has its mask of memory operands.
const MEMORY_MASK: usize = 5;
/// In the mask of tensor operands. The function is the last of those.
const HAS_VECTOR_FUNCTION: u32 = 4;

pub fn rewrite(words: &[u32]) -> Option<Vec<u32>> {
    declares(words, &[DECODE_VECTOR]).then(|| {
        rewritten(words, "SPV_NV_cooperative_matrix_decode_vector", |new, opcode, operands| match (opcode, operands) {
            (CAPABILITY, [DECODE_VECTOR]) => new.put(opcode, &[Capability::CooperativeMatrixBlockLoadsNV as u32]),
            (LOAD, _) if let Some(fewer) = without_vector_function(operands) => new.put(opcode, &fewer),
            _ => new.put(opcode, operands),
        })
    })
}

fn without_vector_function(operands: &[u32]) -> Option<Vec<u32>> {
    let with_operand =
        MemoryAccess::ALIGNED | MemoryAccess::MAKE_POINTER_AVAILABLE | MemoryAccess::MAKE_POINTER_VISIBLE;
    let tensor_mask = MEMORY_MASK + 1 + (operands.get(MEMORY_MASK)? & with_operand.bits()).count_ones() as usize;
    let mut fewer = operands.split_last()?.1.to_vec();
    *fewer.get_mut(tensor_mask).filter(|mask| **mask & HAS_VECTOR_FUNCTION != 0)? ^= HAS_VECTOR_FUNCTION;
    Some(fewer)
}
