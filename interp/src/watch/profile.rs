//! Counts instructions and memory traffic by source line. A built-in function's work goes to the line that calls it.
//!
//! It also weighs each access of a sub-group as a GPU would. Global memory moves in sectors, however few of their bytes
//! are wanted. Local memory has banks, each of which serves one word in a pass.

use super::{Sites, Watcher, access};
use crate::code::Instruction;
use crate::machine::Machine;
use crate::{Effort, LineCost, Outcome};
use aclspv_ir::Space;
use aclspv_ir::eval::CHUNK;

const WORDS_PER_SECTOR: u32 = 8;
const BANKS: usize = 32;
/// A built-in function that loops is weighed in pieces of this many words.
const MAX_UNWEIGHED: usize = 1 << 16;

pub struct Profiler {
    sites: Sites,
    /// For each line, and last for the code that has none.
    costs: Vec<LineCost>,
    /// The words of the user's last operation. `vload4` counts as one access, as it does on a GPU.
    touched: Vec<Word>,
    line: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Word {
    request: Request,
    index: u32,
}

/// What a GPU serves as one: the accesses of one sub-group to one object.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Request {
    is_local: bool,
    object: u64,
    subgroup: usize,
}

impl Profiler {
    pub fn new(sites: Sites) -> Profiler {
        let costs = sites.lines.iter().map(|&loc| LineCost { loc, ..LineCost::default() });
        Profiler { costs: costs.chain([LineCost::default()]).collect(), sites, touched: Vec::new(), line: 0 }
    }

    /// Charges the words that have been touched to the current line.
    fn weigh(&mut self) {
        self.touched.sort_unstable();
        self.touched.dedup();
        let cost = &mut self.costs[self.line];
        for words in self.touched.chunk_by(|a, b| a.request == b.request) {
            if words[0].request.is_local {
                let mut banks = [0; BANKS];
                words.iter().for_each(|word| banks[word.index as usize % BANKS] += 1);
                let taken = banks.into_iter().max().unwrap_or(0);
                cost.bank_passes += Effort { least: words.len().div_ceil(BANKS) as u64, taken };
            } else {
                let sectors = words.chunk_by(|a, b| a.index / WORDS_PER_SECTOR == b.index / WORDS_PER_SECTOR).count();
                let is_one_run = (words[words.len() - 1].index - words[0].index) as usize + 1 == words.len();
                // A run that only starts within a sector is as coalesced as it can be.
                let least = if is_one_run { sectors } else { words.len().div_ceil(WORDS_PER_SECTOR as usize) };
                cost.sectors += Effort { least: least as u64, taken: sectors as u64 };
            }
        }
        self.touched.clear();
    }
}

impl Watcher for Profiler {
    fn before(&mut self, machine: &Machine, instruction: &Instruction) {
        let here = machine.flow.address;
        if !self.touched.is_empty() && (self.sites.address(machine) == here || self.touched.len() > MAX_UNWEIGHED) {
            self.weigh();
        }
        self.line = self.sites.line(machine).unwrap_or(self.sites.lines.len());
        let cost = &mut self.costs[self.line];
        cost.instructions += u64::from(machine.program.operations_at(here)) * machine.flow.active.count();
        access::for_each(machine, instruction, |access| {
            let traffic = match access.object.space {
                Space::Global | Space::Constant => &mut cost.global_bytes,
                Space::Local => &mut cost.local_bytes,
                _ => return,
            };
            traffic[usize::from(access.kind.writes())] += u64::from(access.size) * access.lanes.count();
            for lane in access.lanes.lanes() {
                let is_local = access.object.space == Space::Local;
                let request = Request { is_local, object: access.number, subgroup: lane / CHUNK };
                let start: u32 = access.offset.get(lane);
                let words = start / 4..start.saturating_add(access.size).min(access.object.size).div_ceil(4);
                self.touched.extend(words.map(|index| Word { request, index }));
            }
        });
    }

    fn finish(mut self: Box<Self>, outcome: &mut Outcome) {
        self.weigh();
        outcome.profile = self.costs;
        outcome.profile.retain(|cost| *cost != LineCost { loc: cost.loc, ..LineCost::default() });
    }
}
