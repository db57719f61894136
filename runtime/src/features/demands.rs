//! What a valid module asks of a device. Vulkan ties some features to how a capability is used, not to the capability.

use aclspv_common::profile::FloatWidth;
use aclspv_common::words::{Instruction, instructions};
use rspirv::spirv::{Capability, ExecutionMode, Op, StorageClass};
use std::collections::HashSet;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Demand {
    /// The execution mode that has this capability's name.
    FloatControl(Capability, FloatWidth),
    SubgroupTypes,
    LocalAtomics64,
    Reconvergence,
}

impl fmt::Display for Demand {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Demand::FloatControl(control, width) => write!(f, "{control:?} for floats of {} bits", width as u32),
            Demand::SubgroupTypes => f.write_str("sub-group functions on narrow types or 64-bit integers"),
            Demand::LocalAtomics64 => f.write_str("64-bit atomics on local memory"),
            Demand::Reconvergence => f.write_str("the feature 'reconvergence'"),
        }
    }
}

/// The capabilities that a module declares. They are its first instructions.
pub fn capabilities(words: &[u32]) -> impl Iterator<Item = Capability> {
    let declarations = instructions(words).take_while(|instruction| instruction.opcode == Op::Capability as u32);
    declarations.filter_map(|declaration| Capability::from_u32(*declaration.operands.first()?))
}

/// What the module needs that no capability tells.
pub fn beyond_capabilities(words: &[u32]) -> Vec<Demand> {
    let mut demands = Vec::new();
    // The ids of the types that sub-groups need a feature for, of 64-bit integers, and of local pointers to those.
    let [mut extended, mut long, mut local_long] = [(); 3].map(|()| HashSet::new());
    for Instruction { opcode, operands, .. } in instructions(words) {
        let Some(opcode) = Op::from_u32(opcode) else { continue };
        let is_within = |first: Op, last: Op| (first as u32..=last as u32).contains(&(opcode as u32));
        match (opcode, operands) {
            (Op::ExecutionMode, &[_, mode, ref literals @ ..]) => demands.extend(of_mode(mode, literals)),
            (Op::TypeInt, &[id, bits, _]) if bits != 32 => {
                extended.insert(id);
                long.extend((bits == 64).then_some(id));
            }
            (Op::TypeFloat, &[id, 16, ..]) => _ = extended.insert(id),
            (Op::TypeVector, &[id, lane, _]) if extended.contains(&lane) => _ = extended.insert(id),
            (Op::TypePointer, &[id, class, to]) if class == StorageClass::Workgroup as u32 && long.contains(&to) => {
                local_long.insert(id);
            }
            (Op::Variable | Op::AccessChain | Op::InBoundsAccessChain | Op::FunctionParameter, &[ty, id, ..])
                if local_long.contains(&ty) =>
            {
                local_long.insert(id);
            }
            (Op::AtomicStore, &[pointer, ..]) | (_, &[_, _, pointer, ..])
                if is_within(Op::AtomicLoad, Op::AtomicXor) && local_long.contains(&pointer) =>
            {
                demands.push(Demand::LocalAtomics64);
            }
            (_, &[ty, ..])
                if is_within(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) && extended.contains(&ty) =>
            {
                demands.push(Demand::SubgroupTypes);
            }
            _ => {}
        }
    }
    demands
}

fn of_mode(mode: u32, literals: &[u32]) -> Option<Demand> {
    let control = match ExecutionMode::from_u32(mode)? {
        ExecutionMode::MaximallyReconvergesKHR => return Some(Demand::Reconvergence),
        ExecutionMode::SignedZeroInfNanPreserve => Capability::SignedZeroInfNanPreserve,
        ExecutionMode::DenormPreserve => Capability::DenormPreserve,
        ExecutionMode::DenormFlushToZero => Capability::DenormFlushToZero,
        ExecutionMode::RoundingModeRTE => Capability::RoundingModeRTE,
        ExecutionMode::RoundingModeRTZ => Capability::RoundingModeRTZ,
        _ => return None,
    };
    let width = FloatWidth::ALL.into_iter().find(|&width| literals == [width as u32])?;
    Some(Demand::FloatControl(control, width))
}

#[cfg(test)]
mod tests {
    use super::*;
    use rspirv::binary::Assemble;
    use rspirv::spirv::{FunctionControl, GroupOperation};

    /// A module with one atomic and one reduction, on integers of this width in this class of memory.
    fn demands(bits: u32, class: StorageClass) -> Vec<Demand> {
        let mut b = rspirv::dr::Builder::new();
        let (void, word, number) = (b.type_void(), b.type_int(32, 0), b.type_int(bits, 0));
        let (pointer, signature) = (b.type_pointer(None, class, number), b.type_function(void, []));
        let (cell, zero) = (b.variable(pointer, None, class, None), b.constant_bit32(word, 0));
        let function = b.begin_function(void, None, FunctionControl::NONE, signature).unwrap();
        b.execution_mode(function, ExecutionMode::DenormPreserve, [bits]);
        b.begin_block(None).unwrap();
        let value = b.atomic_load(number, None, cell, zero, zero).unwrap();
        b.group_non_uniform_i_add(number, None, zero, GroupOperation::Reduce, value, None).unwrap();
        b.ret().unwrap();
        b.end_function().unwrap();
        beyond_capabilities(&b.module().assemble())
    }

    #[test]
    fn a_use_asks_for_more_than_its_capability() {
        let denormals = |width| Demand::FloatControl(Capability::DenormPreserve, width);
        assert_eq!(demands(32, StorageClass::Workgroup), [denormals(FloatWidth::Float)]);
        assert_eq!(demands(64, StorageClass::StorageBuffer), [denormals(FloatWidth::Double), Demand::SubgroupTypes]);
        assert!(demands(64, StorageClass::Workgroup).contains(&Demand::LocalAtomics64));
    }
}
