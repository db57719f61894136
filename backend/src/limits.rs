//! Limits on a module, checked before the validator sees it: its time is far from linear, and it cannot be cancelled.

use crate::binary::{Instruction, instructions};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::spirv::enums::Op as Opcode;
use rustc_hash::FxHashMap;

/// How deep selections and loops may nest in one function.
pub const MAX_NESTING: usize = 255;
/// The most blocks in one function. The validator searches their list once for each.
const MAX_BLOCKS: usize = 50_000;
/// The parts of a type, each counted wherever it occurs, behind pointers too. The validator walks them all.
const MAX_TYPE_PARTS: usize = 1 << 16;
/// SPIR-V's own limit on ids.
const MAX_ID_BOUND: usize = (1 << 22) - 1;
/// The validator's walks through types and up the dominator tree, in all. It takes some 30 million steps a second.
const MAX_STEPS: usize = 1_000_000_000;
/// The steps that each part of a type costs, each time that an instruction names the type.
const STEPS_FOR_PART: usize = 6;

pub(crate) fn exceeded(loc: Loc, what: &str, limit: usize) -> Diagnostic {
    Diagnostic::error("limit-exceeded", loc, format!("the module has more than {limit} {what}"))
}

pub(crate) fn too_deep(loc: Loc) -> Diagnostic {
    exceeded(loc, "levels of nested control flow", MAX_NESTING)
}

fn within(loc: Loc, count: usize, what: &str, limit: usize) -> Result<()> {
    if count > limit { Err(exceeded(loc, what, limit)) } else { Ok(()) }
}

fn only_the_validators(error: Diagnostic) -> Diagnostic {
    error.help("the limit is the validator's; `compile --no-validate` has none")
}

/// `functions` has the place of each function in the source, if there is one.
pub(crate) fn check(words: &[u32], mut functions: impl Iterator<Item = Loc>) -> Result<()> {
    let instructions = instructions(words)?;
    within(Loc::UNKNOWN, words[3] as usize, "ids", MAX_ID_BOUND)?;
    let (mut parts, mut flow, mut steps) = (FxHashMap::<u32, usize>::default(), Flow::default(), 0);
    for instruction in instructions {
        if instruction.opcode == Opcode::Function {
            flow = Flow { loc: functions.next().unwrap_or(Loc::UNKNOWN), ..Flow::default() };
        }
        let Some((first, rest)) = instruction.operands.split_first() else { continue };
        if let Some(inner) = inner_types(instruction.opcode, rest) {
            let count = inner.iter().map(|part| parts.get(part).unwrap_or(&1)).sum::<usize>() + 1;
            within(Loc::UNKNOWN, count, "parts in one type", MAX_TYPE_PARTS)?;
            parts.insert(*first, count);
        }
        // The first operand is a type that is declared, or else that of a result.
        steps += STEPS_FOR_PART * parts.get(first).unwrap_or(&0) + flow.follow(instruction)?;
        within(flow.loc, steps, "steps of work for the validator", MAX_STEPS).map_err(only_the_validators)?;
    }
    Ok(())
}

/// The types that a type is made of, given the operands after its id.
fn inner_types(opcode: Opcode, operands: &[u32]) -> Option<&[u32]> {
    match opcode {
        Opcode::TypeStruct | Opcode::TypeFunction => Some(operands),
        Opcode::TypeArray | Opcode::TypeRuntimeArray => operands.get(..1),
        Opcode::TypePointer => operands.get(1..),
        _ => None,
    }
}

/// The control flow of one function, as far as it has been read.
#[derive(Default)]
struct Flow {
    loc: Loc,
    blocks: usize,
    /// The merge block of each open construct, and how often that walks the dominators of a block in it.
    merges: Vec<(u32, usize)>,
    /// For each label, the fewest edges that are known to lead there. It has no more dominators than that.
    distances: FxHashMap<u32, usize>,
    /// The distance of the current block.
    distance: usize,
}

impl Flow {
    /// Gives the validator's steps: it walks a block's dominators once, and again for each construct around it.
    fn follow(&mut self, Instruction { opcode, operands }: Instruction) -> Result<usize> {
        match (opcode, operands) {
            (Opcode::Label, [label]) => {
                self.merges.retain(|merge| merge.0 != *label);
                self.blocks += 1;
                within(self.loc, self.blocks, "blocks in one function", MAX_BLOCKS).map_err(only_the_validators)?;
                self.distance = self.distances.get(label).copied().unwrap_or(self.distance + 1);
                return Ok(self.distance * (1 + self.merges.iter().map(|merge| merge.1).sum::<usize>()));
            }
            (Opcode::SelectionMerge | Opcode::LoopMerge, [merge, ..]) => {
                self.merges.push((*merge, if opcode == Opcode::LoopMerge { 3 } else { 1 }));
                if self.merges.len() > MAX_NESTING {
                    return Err(too_deep(self.loc));
                }
                self.lead_to(&[*merge]);
            }
            (Opcode::Branch, targets) | (Opcode::BranchConditional | Opcode::Switch, [_, targets @ ..]) => {
                self.lead_to(targets)
            }
            _ => {}
        }
        Ok(0)
    }

    /// Literals may be among the `labels`. One that equals a later label can only lower the estimate.
    fn lead_to(&mut self, labels: &[u32]) {
        for &label in labels {
            let distance = self.distances.entry(label).or_insert(usize::MAX);
            *distance = (self.distance + 1).min(*distance);
        }
    }
}
