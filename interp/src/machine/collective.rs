//! Operations across the lanes of a sub-group, which is one chunk, or of a quad of fragments.
//! A quad is two by two invocations of a work-group that has rows, and else four in a row.

use super::mask::{Mask, ones};
use super::state::State;
use crate::code::{Collective, Instruction};
use aclspv_device::Grid;
use aclspv_ir::eval::CHUNK;

impl Collective {
    /// The lane that `lane` reads, for the operations that read one.
    pub fn source(&self, state: &State, instruction: &Instruction, grid: &Grid, lane: usize) -> Option<usize> {
        match *self {
            Collective::Shuffle => {
                Some(lane / CHUNK * CHUNK + state.bits(instruction.inputs[1], lane) as usize % CHUNK)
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

    pub fn run(&self, state: &mut State, instruction: &Instruction, grid: &Grid, mask: &Mask) {
        let value = |lane: usize| state.bits(instruction.inputs[0], lane);
        let mut results = vec![0; mask.words().len() * CHUNK];
        for (first, &word) in (0..).step_by(CHUNK).zip(mask.words()) {
            let lanes = || ones(word).map(|lane| first + lane);
            match self {
                Collective::Reduce(kernel, size) => {
                    for (index, cluster) in results[first..][..CHUNK].chunks_mut(*size).enumerate() {
                        let values = lanes().filter(|lane| (lane - first) / size == index).map(value);
                        cluster.fill(values.reduce(|total, next| kernel.one([total, next, 0])).unwrap_or(0));
                    }
                }
                Collective::Scan(kernel, identity) => {
                    let mut before = *identity;
                    for lane in lanes() {
                        let after = before.map_or(value(lane), |before| kernel.one([before, value(lane), 0]));
                        results[lane] = before.replace(after).filter(|_| identity.is_some()).unwrap_or(after);
                    }
                }
                Collective::Ballot => {
                    results[first..][..CHUNK].fill(lanes().map(|lane| value(lane) << (lane - first)).sum());
                }
                Collective::Shuffle | Collective::Quad { .. } => {
                    for lane in lanes() {
                        // A lane that is not active holds any bits, and a run must give the same each time.
                        let source =
                            self.source(state, instruction, grid, lane).filter(|&source| mask.contains(source));
                        results[lane] = value(source.unwrap_or(lane));
                    }
                }
            }
        }
        for (index, &output) in instruction.outputs.iter().enumerate() {
            let row =
                state.rows.tabulate(mask, output.is_wide, index > 0, |lane| if index == 0 { results[lane] } else { 0 });
            state.set(output, row);
        }
    }
}
