//! Gathers what the checks find. A fault is reported once, with its call stack and a count.

use super::Sites;
use crate::code::Address;
use crate::machine::Machine;
use crate::machine::mask::Mask;
use aclspv_common::{Diagnostic, Loc};
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// In a comment, this is followed by the codes that are not to be reported on its line.
const ALLOWANCE: &str = "aclspv-allow:";
/// The calls that a report shows.
const MAX_SHOWN_CALLS: usize = 16;

/// What makes two faults the same: their kind, their line, and one more thing such as a variable or another line.
type Key = (&'static str, u32, u64);

pub struct Finding {
    pub diagnostic: Diagnostic,
    /// The first lane of its batch that was at fault.
    pub lane: usize,
    count: u64,
}

pub struct Findings {
    pub sites: Sites,
    /// `None` for a fault that the source allows.
    found: IndexMap<Key, Option<Finding>, FxBuildHasher>,
}

/// The first lane at fault, and how many faults it stands for.
#[derive(Clone, Copy)]
pub struct Culprits(pub usize, pub u64);

impl Culprits {
    pub fn of(lanes: &Mask) -> Option<Culprits> {
        Some(Culprits(lanes.lanes().next()?, lanes.count()))
    }
}

impl Findings {
    pub fn new(sites: Sites) -> Findings {
        Findings { sites, found: IndexMap::default() }
    }

    /// Counts a fault of the current instruction. `describe` is given its place, the first time.
    #[cold]
    pub fn add(
        &mut self,
        machine: &Machine,
        (code, detail): (&'static str, u64),
        culprits: Culprits,
        describe: impl FnOnce(Loc) -> Diagnostic,
    ) {
        let is_users = |address: &Address| self.sites.line_of[*address as usize].is_some();
        let key = (code, self.line(self.sites.address(machine)), detail);
        let path = match self.found.contains_key(&key) {
            true => Vec::new(),
            false => machine.call_path(machine.flow.address).filter(is_users).take(MAX_SHOWN_CALLS + 1).collect(),
        };
        self.add_at(machine, self.sites.address(machine), (code, detail), culprits, |loc| {
            let mut diagnostic = describe(loc);
            let calls = path.windows(2).map(|pair| {
                let name = machine.function_name(machine.program.function_at(pair[0]));
                (machine.program.code[pair[1] as usize].loc, format!("in '{name}', which is called here"))
            });
            diagnostic.notes.splice(..0, calls);
            diagnostic
        });
    }

    /// Counts a fault of the instruction at `address`, which may have run earlier. It adds no call stack.
    pub fn add_at(
        &mut self,
        machine: &Machine,
        address: Address,
        (code, detail): (&'static str, u64),
        Culprits(lane, count): Culprits,
        describe: impl FnOnce(Loc) -> Diagnostic,
    ) {
        let is_allowed_at = |loc: Loc| {
            let line = machine.sources.position(loc).and_then(|position| position.text).unwrap_or_default();
            let is_separator = |letter: char| !letter.is_alphanumeric() && letter != '-';
            line.split_once(ALLOWANCE).is_some_and(|(_, codes)| codes.split(is_separator).any(|word| word == code))
        };
        let found = self.found.entry((code, self.line(address), detail)).or_insert_with(|| {
            let diagnostic = describe(machine.program.code[address as usize].loc);
            let mut places = std::iter::once(diagnostic.loc).chain(diagnostic.notes.iter().map(|note| note.0));
            let is_allowed = places.any(is_allowed_at);
            (!is_allowed).then_some(Finding { diagnostic, lane, count: 0 })
        });
        if let Some(finding) = found {
            finding.count += count;
        }
    }

    /// A number for the line of an instruction. Code without lines is told apart by its address.
    pub fn line(&self, address: Address) -> u32 {
        self.sites.line_of[address as usize].unwrap_or(!address)
    }

    /// Adds to the count of a fault on another line, if that has been found. Gives whether it has.
    pub fn recount(&mut self, address: Address, (code, detail): (&'static str, u64)) -> bool {
        let key = (code, self.line(address), detail);
        let Some(found) = self.found.get_mut(&key) else { return false };
        if let Some(finding) = found {
            finding.count += 1;
        }
        true
    }

    /// The findings after the first `seen`. It then sets `seen` to the number of all.
    pub fn since(&self, seen: &mut usize) -> impl Iterator<Item = &Finding> {
        self.found[std::mem::replace(seen, self.found.len())..].values().flatten()
    }

    pub fn into_diagnostics(self) -> impl Iterator<Item = Diagnostic> {
        self.found.into_values().flatten().map(|Finding { diagnostic, count, .. }| match count {
            1 => diagnostic,
            _ => diagnostic.help(format!("this happened {count} times")),
        })
    }
}
