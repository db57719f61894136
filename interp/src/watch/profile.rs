//! Counts instructions and memory traffic by source line. A built-in function's work goes to the line that calls it.

use super::{Sites, Watcher, access};
use crate::code::Instruction;
use crate::machine::Machine;
use crate::{LineCost, Outcome};
use aclspv_ir::Space;

pub struct Profiler {
    sites: Sites,
    /// For each line, and last for the code that has none.
    costs: Vec<LineCost>,
}

impl Profiler {
    pub fn new(sites: Sites) -> Profiler {
        let costs = sites.lines.iter().map(|&loc| LineCost { loc, ..LineCost::default() });
        Profiler { costs: costs.chain([LineCost::default()]).collect(), sites }
    }
}

impl Watcher for Profiler {
    fn before(&mut self, machine: &Machine, instruction: &Instruction) {
        let cost = &mut self.costs[self.sites.line(machine).unwrap_or(self.sites.lines.len())];
        cost.instructions += u64::from(instruction.steps) * machine.flow.active.count();
        access::for_each(machine, instruction, |access| {
            let traffic = match access.object.space {
                Space::Global | Space::Constant => &mut cost.global_bytes,
                Space::Local => &mut cost.local_bytes,
                _ => return,
            };
            traffic[usize::from(access.kind.writes())] += u64::from(access.size) * access.lanes.count();
        });
    }

    fn finish(self: Box<Self>, outcome: &mut Outcome) {
        outcome.profile = self.costs;
        outcome.profile.retain(|cost| *cost != LineCost { loc: cost.loc, ..LineCost::default() });
    }
}
