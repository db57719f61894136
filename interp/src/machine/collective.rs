//! Operations across the lanes of a sub-group, or of a quad of fragments. The batch is one work-group.
//! A quad is two by two invocations of a work-group that has rows, and else four in a row.

use super::batch::Batches;
use super::mask::Mask;
use super::state::State;
use crate::code::{Collective, Instruction};

impl Collective {
    /// The lane that `lane` reads, for the operations that read one.
    pub fn source(&self, state: &State, instruction: &Instruction, batches: &Batches, lane: usize) -> Option<usize> {
        let (grid, size) = (&batches.grid, batches.subgroup_size);
        match *self {
            Collective::Shuffle => {
                Some(lane & !(size - 1) | state.bits(instruction.inputs[1], lane) as usize & (size - 1))
            }
            Collective::Quad { is_vertical, is_second } => {
                let width = if grid.local[1] > 1 { grid.local[0] as usize } else { 2 };
                let (step, place) = if is_vertical { (width, lane / width) } else { (1, lane % width) };
                Some(lane - place % 2 * step + usize::from(is_second) * step)
                    .filter(|&source| source < grid.group_size() as usize)
            }
            _ => None,
        }
    }

    /// How many neighbouring lanes it combines, for the other operations.
    pub fn span(&self, batches: &Batches) -> usize {
        match *self {
            Collective::Reduce(_, cluster) => cluster.min(batches.subgroup_size),
            _ => batches.subgroup_size,
        }
    }

    pub fn run(&self, state: &mut State, instruction: &Instruction, batches: &Batches, mask: &Mask) {
        let value = |lane: usize| state.bits(instruction.inputs[0], lane);
        let (span, count) = (self.span(batches), mask.capacity());
        // Wide enough for a ballot.
        let mut results = vec![0u128; count];
        for (first, results) in (0..).step_by(span).zip(results.chunks_mut(span)) {
            let lanes = (first..first + results.len()).filter(|&lane| mask.contains(lane));
            match self {
                Collective::Reduce(kernel, _) => {
                    let total = lanes.map(value).reduce(|total, next| kernel.one([total, next, 0]));
                    results.fill(total.unwrap_or(0).into());
                }
                Collective::Scan(kernel, identity) => {
                    let mut before = *identity;
                    for lane in lanes {
                        let after = before.map_or(value(lane), |before| kernel.one([before, value(lane), 0]));
                        results[lane - first] =
                            before.replace(after).filter(|_| identity.is_some()).unwrap_or(after).into();
                    }
                }
                Collective::Ballot => {
                    results.fill(lanes.map(|lane| u128::from(value(lane) != 0) << (lane - first)).sum())
                }
                Collective::Shuffle | Collective::Quad { .. } => {
                    for lane in lanes {
                        // A lane that is not active holds any bits, and a run must give the same each time.
                        let source =
                            self.source(state, instruction, batches, lane).filter(|&source| mask.contains(source));
                        results[lane - first] = value(source.unwrap_or(lane)).into();
                    }
                }
            }
        }
        for (index, &output) in instruction.outputs.iter().enumerate() {
            let kept = if output.is_wide { u64::MAX } else { u32::MAX.into() };
            let part = |lane: usize| (results[lane] >> (32 * index)) as u64 & kept;
            let row = state.rows.tabulate(mask, output.is_wide, 32 * index >= span, part);
            state.set(output, row);
        }
    }
}
