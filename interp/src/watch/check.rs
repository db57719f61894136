//! `--check`: runs each check before each instruction.

use super::copies::Copies;
use super::findings::{Culprits, Findings};
use super::numbers::{self, NanFinder};
use super::races::Races;
use super::undefined::Shadow;
use super::{Sites, Watcher, access, bounds, images, ownership};
use crate::Outcome;
use crate::code::{Action, Instruction, Probe, Scope};
use crate::machine::Machine;
use aclspv_common::Diagnostic;

pub struct Checker<'a> {
    pub findings: Findings,
    races: Races,
    shadow: Shadow<'a>,
    copies: Copies,
    rights: ownership::Rights,
    nans: Option<NanFinder>,
}

impl<'a> Checker<'a> {
    pub fn new(machine: &Machine<'a>, sites: Sites) -> Self {
        Checker {
            findings: Findings::new(sites),
            races: Races::new(machine),
            shadow: Shadow::new(machine),
            copies: Copies::default(),
            rights: ownership::Rights::new(machine),
            nans: machine.settings.extras.nan.then(NanFinder::default),
        }
    }

    fn probe(&mut self, machine: &Machine, instruction: &Instruction, probe: &Probe) {
        let (inputs, findings) = (&instruction.inputs, &mut self.findings);
        match *probe {
            Probe::Index { .. } => bounds::check_index(machine, inputs, probe, findings),
            Probe::Overflow(kind, ty) => numbers::check_overflow(machine, inputs, kind, ty, findings),
            Probe::Copy => self.copies.start(machine, inputs, findings),
            Probe::Wait => self.copies.wait(machine, inputs, findings),
        }
    }

    #[inline]
    fn access(&mut self, machine: &Machine, instruction: &Instruction) {
        let Checker { findings, races, copies, rights, .. } = self;
        access::for_each(machine, instruction, |access| {
            if !rights.check(machine, access, findings) {
                return;
            }
            bounds::check(machine, access, findings);
            if !copies.meets(machine, access, findings) {
                races.check(machine, instruction, access, copies.is_running(), findings);
            }
        });
    }
}

/// Reports `what`, which is for a whole work-group, unless all of the group are here. Gives whether they are.
pub fn check_convergence(machine: &Machine, code: &'static str, what: &str, findings: &mut Findings) -> bool {
    let (active, mut absent) = (&machine.flow.active, machine.alive);
    absent.remove(active);
    let Some((present, missing)) = active.lanes().next().zip(absent.lanes().next()) else { return true };
    findings.add(machine, (code, 0), Culprits(present, 1), |loc| {
        let (here, all) = (active.count(), machine.alive.count());
        let message = format!("only {here} of the {all} invocations of a work-group reach this {what}");
        let who = format!("{} reaches it, but {} does not", machine.describe(present), machine.describe(missing));
        Diagnostic::error(code, loc, message).help(who)
    });
    false
}

impl Watcher for Checker<'_> {
    fn start(&mut self, machine: &Machine) {
        self.races.start();
        self.shadow.start(machine);
        self.copies = Copies::default();
    }

    fn before(&mut self, machine: &Machine, instruction: &Instruction) {
        self.shadow.follow(machine, instruction, &mut self.findings);
        if let Some(nans) = &mut self.nans {
            nans.follow(machine, instruction, &mut self.findings);
        }
        match &instruction.action {
            Action::Compute(..) | Action::Copy | Action::Assign(_) => {}
            &Action::Barrier(scope) => {
                if scope == Scope::Group {
                    check_convergence(machine, "barrier-divergence", "barrier", &mut self.findings);
                }
                self.races.barrier(machine, instruction, scope);
            }
            Action::Fence => self.races.fence(machine, instruction),
            Action::Probe(probe) => self.probe(machine, instruction, probe),
            Action::Event => self.copies.give_event(machine, instruction.inputs[0]),
            Action::Return if machine.state.depth() == 1 => self.copies.finish(machine, &mut self.findings),
            &Action::Image(action) => images::check(machine, instruction, action, &mut self.races, &mut self.findings),
            _ => self.access(machine, instruction),
        }
    }

    fn finish(self: Box<Self>, outcome: &mut Outcome) {
        outcome.diagnostics.extend(self.findings.into_diagnostics());
    }
}
