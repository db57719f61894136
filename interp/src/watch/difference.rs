//! Reports the results that differ between two runs of a launch, each at the line that writes it last.

use super::{Sites, Watcher, access};
use crate::Outcome;
use crate::c_types::Goal;
use crate::code::Instruction;
use crate::machine::Machine;
use crate::machine::naming::Seen;
use aclspv_common::{Diagnostic, Loc};

pub struct Difference {
    pub code: &'static str,
    /// How the other run was made, as the end of a sentence.
    pub how: String,
    pub object: u64,
    /// Of the first byte that differs.
    pub offset: u32,
    /// All bytes of the object after the usual run, and after the other.
    pub values: [Vec<u8>; 2],
}

pub struct Blamer<'a> {
    sites: Sites,
    reports: Vec<(&'a Difference, Diagnostic)>,
}

impl<'a> Blamer<'a> {
    pub fn new(machine: &Machine, sites: Sites, differences: &'a [Difference]) -> Self {
        let report = |Difference { code, how, object, offset, values }: &Difference| {
            let object = machine.state.objects.get(*object);
            let message = match machine.place(object, *offset, Goal::Block(0)) {
                Some(place) => {
                    let [usual, other] = values.each_ref().map(|bytes| {
                        let byte = |at: u64| bytes.get(at as usize).copied().unwrap_or(0);
                        machine.types().show(place.ty, place.start as u64, &Seen(machine, byte))
                    });
                    format!("{} ends as {usual}, but as {other} {how}", place.path)
                }
                None => {
                    let name = machine.program.variables[object.variable as usize].describe();
                    format!("byte {offset} of {name} ends otherwise {how}")
                }
            };
            Diagnostic::error(code, Loc::UNKNOWN, message)
        };
        Blamer { sites, reports: differences.iter().map(|difference| (difference, report(difference))).collect() }
    }
}

impl Watcher for Blamer<'_> {
    fn before(&mut self, machine: &Machine, instruction: &Instruction) {
        access::for_each(machine, instruction, |access| {
            for (difference, report) in self.reports.iter_mut().filter(|(it, _)| it.object == access.number) {
                let covers = |lane| difference.offset.wrapping_sub(access.offset.get(lane)) < access.size;
                if access.kind.writes() && access.lanes.lanes().any(covers) {
                    report.loc = machine.program.code[self.sites.address(machine) as usize].loc;
                }
            }
        });
    }

    fn finish(self: Box<Self>, outcome: &mut Outcome) {
        outcome.diagnostics.extend(self.reports.into_iter().map(|(_, report)| report));
    }
}
