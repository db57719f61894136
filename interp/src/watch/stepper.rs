//! Calls a debugger at the start of each line, and at each new fault.

use super::check::Checker;
use super::{Watcher, is_users};
use crate::Outcome;
use crate::code::{Action, Address, Instruction};
use crate::debug::{Debugger, Line, Paused, position};
use crate::machine::Machine;
use crate::machine::state::Pointer;
use aclspv_device::lock;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;
use std::sync::Mutex;

/// A jump is a step of its own only where the source has written it.
const JUMPS: [&str; 5] = ["return", "break", "continue", "goto", "}"];

pub struct Stepper<'a> {
    debugger: &'a Mutex<dyn Debugger>,
    /// For each instruction that starts a line, the index of that line among those that the debugger was given.
    starts: Vec<Option<usize>>,
    parameters: FxHashMap<u32, Pointer>,
    checker: Option<Checker<'a>>,
    /// How many of its findings the debugger has been told.
    told: usize,
}

impl<'a> Stepper<'a> {
    pub fn new(machine: &Machine<'a>, debugger: &'a Mutex<dyn Debugger>, checker: Option<Checker<'a>>) -> Self {
        let mut lines = IndexSet::new();
        let addresses = 0..machine.program.code.len() as Address;
        let line_of = Vec::from_iter(addresses.map(|at| line_at(machine, at).map(|line| lines.insert_full(line).0)));
        let mut previous = None;
        let mut starts =
            Vec::from_iter(line_of.iter().map(|line| line.filter(|&line| previous.replace(line) != Some(line))));
        // A loop that stays on one line starts that line again in each iteration.
        for (end, instruction) in machine.program.code.iter().enumerate() {
            let Action::Jump(head) = instruction.action else { continue };
            let mut inside = (head as usize..end).filter_map(|at| Some((at, line_of[at]?)));
            if let Some((at, line)) = inside.next().filter(|first| inside.all(|other| other.1 == first.1)) {
                starts[at] = Some(line);
            }
        }
        lock(debugger).start(&Vec::from_iter(lines));
        Stepper { debugger, starts, parameters: FxHashMap::default(), checker, told: 0 }
    }
}

/// The line of an instruction that does some of a statement's work.
fn line_at(machine: &Machine, address: Address) -> Option<Line> {
    let (program, sources) = (machine.program, machine.sources);
    let (Instruction { action, loc, .. }, index) = (&program.code[address as usize], program.function_at(address));
    let at = position(sources, *loc).filter(|_| is_users(sources, *loc))?;
    let is_shown = match action {
        Action::Copy | Action::Assign(_) | Action::Alloca(_) | Action::Note(_) | Action::Return => false,
        Action::Jump(_) => {
            let text: String = at.text?.chars().skip(at.column as usize - 1).collect();
            JUMPS.iter().any(|word| text.starts_with(word))
        }
        _ => address >= program.functions[index].body_start,
    };
    let function_number = position(sources, machine.module.items[&program.items[index]].loc).map_or(0, |at| at.line);
    is_shown.then(|| Line { file: at.file.into(), number: at.line, function_number })
}

impl Watcher for Stepper<'_> {
    fn start(&mut self, machine: &Machine) {
        if let Some(checker) = &mut self.checker {
            checker.start(machine);
        }
    }

    fn before(&mut self, machine: &Machine, instruction: &Instruction) {
        if let Action::Note(variable) = instruction.action
            && machine.program.variables[variable as usize].ty.is_some_and(|ty| ty.is_pointer())
        {
            self.parameters.insert(variable, machine.state.pointer(&instruction.inputs));
        }
        let run = Paused { machine, parameters: &self.parameters };
        if let Some(line) = self.starts[machine.flow.address as usize] {
            lock(self.debugger).at_line(&run, line);
        }
        let Some(checker) = &mut self.checker else { return };
        checker.before(machine, instruction);
        for finding in checker.findings.since(&mut self.told) {
            lock(self.debugger).at_fault(&run, finding.lane, machine.sources.report(&finding.diagnostic));
        }
    }

    fn finish(self: Box<Self>, outcome: &mut Outcome) {
        if let Some(checker) = self.checker {
            Box::new(checker).finish(outcome);
        }
    }
}
