//! Finds the loops whose lanes the machine may pack together, and the registers that must then move with them.

use crate::code::{Action, Address, Carried, Instruction, Loop, Program};
use std::ops::RangeInclusive;

/// Describes the loop that is `code`, from the address `head` on. `life` gives the addresses at which a local is live.
/// It is `None` unless the last instruction leads to the first, and all the ways out lead past the last.
pub fn describe(
    code: &mut [Instruction],
    head: Address,
    life: impl Fn(u32) -> RangeInclusive<Address>,
) -> Option<Loop> {
    let (end, mut repeats, mut leaves_backwards) = (head + code.len() as Address - 1, false, false);
    code.last_mut()?.action.for_each_target(|target| repeats |= *target == head);
    let mut carried = Vec::new();
    for Instruction { action, inputs, outputs, .. } in code {
        action.for_each_target(|target| leaves_backwards |= *target < head);
        let reads = inputs.iter().map(|&slot| (slot, false));
        for (slot, is_written) in reads.chain(outputs.iter().map(|&slot| (slot, true))).filter(|it| it.0.is_local) {
            let (first, last) = life(slot.index).into_inner();
            if first < head || last > end {
                carried.push(Carried { slot, is_result: is_written && last > end });
            }
        }
    }
    keep_one_of_each(&mut carried);
    (repeats && !leaves_backwards).then_some(Loop { head, end, carried, reaches_memory: false })
}

/// Adds what is known only when all functions are decoded, and drops the loops whose lanes must keep their places.
pub fn complete(program: &mut Program) {
    let Program { code, loops, ids, .. } = program;
    let any_needs_places = code.iter().any(needs_places);
    loops.retain_mut(|looped| {
        let code = &code[looped.head as usize..=looped.end as usize];
        let calls = code.iter().any(|it| matches!(it.action, Action::Call(_) | Action::CallIndirect(_)));
        let reads = |index| code.iter().flat_map(|it| &it.inputs).any(|slot| slot.index == index);
        let read_ids = ids.iter().map(|id| id.1).filter(|&index| calls || reads(index));
        looped.carried.extend(read_ids.map(Carried::id));
        looped.reaches_memory = calls || code.iter().any(reaches_memory);
        if calls { !any_needs_places } else { !code.iter().any(needs_places) }
    });
    loops.sort_unstable_by_key(|looped| (looped.end, looped.head));
}

/// A register is a result if any mention of it says so.
fn keep_one_of_each(carried: &mut Vec<Carried>) {
    carried.sort_unstable_by_key(|it| (it.slot.index, !it.is_result));
    carried.dedup_by_key(|it| it.slot.index);
}

/// Whether it knows an invocation by the number of its lane.
fn needs_places(instruction: &Instruction) -> bool {
    matches!(instruction.action, Action::Collective(_) | Action::Discard)
}

fn reaches_memory(instruction: &Instruction) -> bool {
    matches!(instruction.action, Action::Load(_) | Action::Store(_) | Action::Move(_) | Action::Atomic(..))
}
