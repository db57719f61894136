//! Tells the driver that a kernel's buffers do not overlap, and so that those which it only reads do not change.

use super::{code, decorated, ids, new_id, variables};
use aclspv_common::reflection::{ArgumentKind, Kernel};
use rspirv::dr::{Instruction, Module, Operand};
use rspirv::spirv::{Decoration, MemoryAccess, Op, StorageClass};
use std::collections::{BTreeSet, HashMap, HashSet};

/// Gives how many variables it has changed.
pub fn set_apart(module: &mut Module, kernel: &Kernel) -> usize {
    let (sets, bindings) = (decorated(module, Decoration::DescriptorSet), decorated(module, Decoration::Binding));
    let (aliased, (used, volatile)) = (decorated(module, Decoration::Aliased), uses(module));
    let mut changed = 0;
    for argument in &kernel.args {
        let ArgumentKind::StorageBuffer { set, binding } = argument.kind else { continue };
        let is_view = |id: &&u32| sets.get(id) == Some(&set) && bindings.get(id) == Some(&binding);
        let views: Vec<u32> = used.iter().filter(is_view).copied().collect();
        // Two views of a buffer that is written still overlap each other.
        if views.iter().any(|view| volatile.contains(view)) || !argument.read_only && views.len() > 1 {
            continue;
        }
        for &view in views.iter().filter(|view| aliased.contains_key(view)) {
            let [old, new] = [Decoration::Aliased, Decoration::Restrict].map(|it| [Operand::IdRef(view), it.into()]);
            for annotation in module.annotations.iter_mut().filter(|annotation| annotation.operands == old) {
                annotation.operands = new.to_vec();
            }
            if argument.read_only {
                make_read_only(module, view);
            }
            changed += 1;
        }
    }
    changed
}

/// The variables that the code names, and those that it accesses as `volatile`.
fn uses(module: &Module) -> (BTreeSet<u32>, HashSet<u32>) {
    let (variables, mut used, mut volatile) = (variables(module), BTreeSet::new(), HashSet::new());
    for instruction in code(module) {
        let is_volatile = |operand: &Operand| match operand {
            Operand::MemoryAccess(access) => access.contains(MemoryAccess::VOLATILE),
            _ => false,
        };
        for &(variable, _) in ids(instruction).filter_map(|id| variables.get(&id)) {
            used.insert(variable);
            volatile.extend(instruction.operands.iter().any(is_volatile).then_some(variable));
        }
    }
    (used, volatile)
}

/// The variable gets a block type of its own, since NVIDIA takes `NonWritable` to hold for all variables of one type.
fn make_read_only(module: &mut Module, variable: u32) {
    let globals = &module.types_global_values;
    let places: HashMap<_, _> = globals.iter().enumerate().map(|(at, global)| (global.result_id, at)).collect();
    let at = places[&Some(variable)];
    let old_block = ids(&globals[places[&globals[at].result_type]]).next();
    let mut block = globals[places[&old_block]].clone();
    let (block_id, pointer_id) = (new_id(module), new_id(module));
    block.result_id = Some(block_id);
    let pointee = vec![StorageClass::StorageBuffer.into(), Operand::IdRef(block_id)];
    let pointer = Instruction::new(Op::TypePointer, None, Some(pointer_id), pointee);
    module.types_global_values[at].result_type = Some(pointer_id);
    module.types_global_values.splice(at..at, [block, pointer]);

    let read_only = vec![Operand::IdRef(block_id), 0u32.into(), Decoration::NonWritable.into()];
    let mut annotations = Vec::from_iter(module.annotations.iter().filter(|it| ids(it).next() == old_block).cloned());
    annotations.iter_mut().for_each(|annotation| annotation.operands[0] = Operand::IdRef(block_id));
    annotations.retain(|annotation| annotation.operands != read_only);
    annotations.push(Instruction::new(Op::MemberDecorate, None, None, read_only));
    module.annotations.extend(annotations);
}
