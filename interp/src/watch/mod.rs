//! What looks on while a kernel runs. A watcher changes nothing, and a run without one pays nothing for them.

mod access;
mod bounds;
mod check;
mod copies;
mod difference;
mod findings;
mod history;
mod images;
mod numbers;
mod ownership;
mod profile;
mod races;
mod stepper;
mod trace;
mod undefined;
mod written;

pub use difference::Difference;

use crate::code::{Address, Instruction, Program};
use crate::decode::Detail;
use crate::machine::Machine;
use crate::{Outcome, Settings};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Loc, Sources};
use indexmap::IndexMap;

pub trait Watcher {
    /// A batch is about to call its entry point.
    fn start(&mut self, _machine: &Machine) {}
    fn before(&mut self, machine: &Machine, instruction: &Instruction);
    fn finish(self: Box<Self>, outcome: &mut Outcome);
}

pub type Watchers<'a> = Vec<Box<dyn Watcher + 'a>>;

impl Settings<'_> {
    pub(crate) fn is_watched(&self) -> bool {
        self.check || self.profile || self.trace.is_some() || self.debugger.is_some()
    }

    pub(crate) fn detail(&self) -> Detail {
        Detail {
            is_watched: self.is_watched(),
            is_checked: self.check,
            finds_overflow: self.check && self.extras.overflow,
            is_traced: self.trace.is_some(),
            is_debugged: self.debugger.is_some(),
        }
    }
}

/// The watchers that the settings ask for, and one for the `differences` that earlier runs have shown.
pub fn all<'a>(machine: &Machine<'a>, differences: &'a [Difference]) -> Result<Watchers<'a>> {
    let (settings, mut watchers) = (machine.settings, Watchers::new());
    let sites = || Sites::new(machine.program, machine.sources);
    let checker = settings.check.then(|| check::Checker::new(machine, sites()));
    match (settings.debugger, checker) {
        (Some(debugger), checker) => watchers.push(Box::new(stepper::Stepper::new(machine, debugger, checker))),
        (None, Some(checker)) => watchers.push(Box::new(checker)),
        (None, None) => {}
    }
    if !differences.is_empty() {
        watchers.push(Box::new(difference::Blamer::new(machine, sites(), differences)));
    }
    if settings.profile {
        watchers.push(Box::new(profile::Profiler::new(sites())));
    }
    if let Some(invocation) = settings.trace {
        watchers.push(Box::new(trace::Tracer::new(machine, invocation, sites())?));
    }
    Ok(watchers)
}

/// Where each instruction is in the user's source.
pub struct Sites {
    /// For each instruction, an index into `lines`. An instruction of the built-in library has none.
    line_of: Vec<Option<u32>>,
    /// A place on each line, in the order of the source.
    lines: Vec<Loc>,
}

impl Sites {
    fn new(program: &Program, sources: &Sources) -> Sites {
        let line = |loc| sources.position(loc).filter(|_| is_users(sources, loc)).map(|at| (at.file, at.line));
        let keys: Vec<_> = program.code.iter().map(|instruction| line(instruction.loc)).collect();
        let placed = keys.iter().zip(&program.code).filter_map(|(key, instruction)| Some(((*key)?, instruction.loc)));
        let mut lines: IndexMap<_, _> = placed.collect();
        lines.sort_unstable_keys();
        let line_of = keys.iter().map(|key| Some(lines.get_index_of(key.as_ref()?)? as u32)).collect();
        Sites { line_of, lines: lines.into_values().collect() }
    }

    /// The current instruction, or the user's call that has led to it.
    #[inline]
    fn address(&self, machine: &Machine) -> Address {
        let here = machine.flow.address;
        machine.call_path(here).find(|&address| self.line_of[address as usize].is_some()).unwrap_or(here)
    }

    fn line(&self, machine: &Machine) -> Option<usize> {
        self.line_of[self.address(machine) as usize].map(|line| line as usize)
    }
}

/// Whether a place is in a file of the user's.
pub fn is_users(sources: &Sources, loc: Loc) -> bool {
    let site = sources.user_site(loc);
    site != Loc::UNKNOWN && sources.file_offset(site).is_none_or(|(file, _)| !file.built_in)
}
