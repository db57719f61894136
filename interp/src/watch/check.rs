//! `--check`: runs each check before each instruction, and gathers what they find. A fault is reported once, with a count.

use super::races::Races;
use super::undefined::Shadow;
use super::{Sites, Watcher, access, bounds};
use crate::Outcome;
use crate::code::{Action, Address, Instruction, Scope};
use crate::machine::Machine;
use aclspv_common::{Diagnostic, Loc};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

pub struct Checker<'a> {
    findings: Findings,
    races: Races,
    shadow: Shadow<'a>,
}

/// What makes two faults the same: their kind, their line, and one more thing such as a variable or another line.
type Key = (&'static str, u32, u64);

pub struct Findings {
    pub sites: Sites,
    found: IndexMap<Key, (Diagnostic, u64), FxBuildHasher>,
}

impl Findings {
    /// Counts a fault of the current instruction. `describe` is given its place, the first time.
    #[cold]
    pub fn add(
        &mut self,
        machine: &Machine,
        code: &'static str,
        detail: u64,
        count: u64,
        describe: impl FnOnce(Loc) -> Diagnostic,
    ) {
        let address = self.sites.address(machine);
        let loc = machine.program.code[address as usize].loc;
        self.found.entry((code, self.line(address), detail)).or_insert_with(|| (describe(loc), 0)).1 += count;
    }

    /// A number for the line of an instruction. Code without lines is told apart by its address.
    pub fn line(&self, address: Address) -> u32 {
        self.sites.line_of[address as usize].unwrap_or(!address)
    }

    /// Adds to the count of a fault on another line, if that has been found.
    pub fn recount(&mut self, code: &'static str, address: Address, detail: u64) -> bool {
        let key = (code, self.line(address), detail);
        self.found.get_mut(&key).map(|found| found.1 += 1).is_some()
    }
}

impl<'a> Checker<'a> {
    pub fn new(machine: &Machine<'a>, sites: Sites) -> Self {
        let findings = Findings { sites, found: IndexMap::default() };
        Checker { findings, races: Races::new(machine), shadow: Shadow::new(machine) }
    }

    fn check_barrier(&mut self, machine: &Machine) {
        let (active, mut absent) = (&machine.flow.active, machine.alive);
        absent.remove(active);
        let Some((present, missing)) = active.lanes().next().zip(absent.lanes().next()) else { return };
        self.findings.add(machine, "barrier-divergence", 0, 1, |loc| {
            let message = format!(
                "only {} of the {} invocations of a work-group reach this barrier",
                active.count(),
                machine.alive.count()
            );
            let who = format!("{} reaches it, but {} does not", machine.describe(present), machine.describe(missing));
            Diagnostic::error("barrier-divergence", loc, message).help(who)
        });
    }
}

impl Watcher for Checker<'_> {
    fn start(&mut self, machine: &Machine) {
        self.races.start();
        self.shadow.start(machine);
    }

    fn before(&mut self, machine: &Machine, instruction: &Instruction) {
        self.shadow.follow(machine, instruction, &mut self.findings);
        match instruction.action {
            Action::Compute(..) | Action::Copy | Action::Assign(_) => {}
            Action::Barrier(scope) => {
                if scope == Scope::Group {
                    self.check_barrier(machine);
                }
                self.races.barrier(machine, instruction, scope);
            }
            Action::Fence => self.races.fence(machine, instruction),
            Action::Image(image) => bounds::check_image(machine, instruction, image, &mut self.findings),
            _ => access::for_each(machine, instruction, |access| {
                bounds::check(machine, access, &mut self.findings);
                self.races.check(machine, instruction, access, &mut self.findings);
            }),
        }
    }

    fn finish(self: Box<Self>, outcome: &mut Outcome) {
        outcome.diagnostics.extend(self.findings.found.into_values().map(|(diagnostic, count)| match count {
            1 => diagnostic,
            _ => diagnostic.help(format!("this happened {count} times")),
        }));
    }
}
