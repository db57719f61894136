//! Follows one invocation line by line, with what it assigns to variables and stores to memory.

use super::access::{self, Access, Kind};
use super::{Sites, Watcher};
use crate::c_types::show_number;
use crate::code::{Action, Address, Element, Instruction, Shape, Slot, Variable};
use crate::machine::Machine;
use crate::machine::naming::Seen;
use crate::{Outcome, Visit};
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::refusal;
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::cl::CType;
use aclspv_ir::{Space, Type};

/// A trace ends after this many visits to lines.
const MAX_VISITS: usize = 100_000;

pub struct Tracer {
    sites: Sites,
    batch: u64,
    lane: usize,
    /// The line of the last visit, and the instructions that have assigned in it.
    line: Option<usize>,
    assigners: Vec<Address>,
    visits: Vec<Visit>,
}

impl Tracer {
    pub fn new(machine: &Machine, invocation: [u32; 3], sites: Sites) -> Result<Tracer> {
        let missing = || refusal(format!("the launch has no invocation {invocation:?} to trace"));
        let (batch, lane) = machine.batches.locate(invocation).ok_or_else(missing)?;
        Ok(Tracer { sites, batch, lane, line: None, assigners: Vec::new(), visits: Vec::new() })
    }

    /// A place and its new value.
    fn assignment(&self, machine: &Machine, instruction: &Instruction) -> Option<(String, String)> {
        let is_users = self.sites.address(machine) == machine.flow.address;
        if let Action::Note(variable) = instruction.action {
            let variable = Some(&machine.program.variables[variable as usize]).filter(|_| is_users)?;
            return Some((variable.name.as_ref()?.to_string(), self.noted(machine, variable, &instruction.inputs)?));
        }
        let mut stored = None;
        access::for_each(machine, instruction, |access| {
            let is_shown = is_users || access.object.space != Space::Private;
            if access.kind == Kind::Write && access.lanes.contains(self.lane) && is_shown {
                stored = self.stored(machine, instruction, access);
            }
        });
        stored
    }

    /// The value of a variable that lives in registers.
    fn noted(&self, machine: &Machine, variable: &Variable, slots: &[Slot]) -> Option<String> {
        let (types, ty) = (machine.types(), variable.ty?);
        let bits = |index: usize| slots.get(index).map_or(0, |&slot| machine.state.bits(slot, self.lane));
        match variable.shape {
            Shape::One(declared) if ty.is_pointer() => {
                let pointee =
                    if let Some(CType::Pointer { pointee, .. }) = types.of(declared) { Some(pointee) } else { None };
                Some(machine.show_pointer((bits(0), bits(1) as u32), pointee))
            }
            _ if ty.is_pointer() => Some(machine.show_pointer((bits(0), bits(1) as u32), None)),
            Shape::One(declared) => {
                let size = u64::from(ty.scalar().size().max(1));
                let byte = |at: u64| (bits((at / size) as usize) >> (at % size * 8)) as u8;
                Some(types.show(declared, 0, &Seen(machine, byte)))
            }
            _ => Some(self.numbers(machine, slots, ty)),
        }
    }

    fn stored(&self, machine: &Machine, instruction: &Instruction, access: &Access) -> Option<(String, String)> {
        let (offset, place) = (access.offset.get::<u32>(self.lane), access.place(machine, self.lane));
        if let Some(place) = place.as_ref().filter(|place| place.is_exact) {
            let afterwards = |at: u64| match (at as u32).wrapping_sub(offset) {
                index if index < access.size => access::byte_written(machine, instruction, self.lane, index),
                _ => machine.state.peek(access.number, at as u32, self.lane),
            };
            let start = u64::from(place.start as u32);
            return Some((place.path.clone(), machine.types().show(place.ty, start, &Seen(machine, afterwards))));
        }
        // The object has no C type, or a cast has hidden it.
        let Action::Store(Element { ty, .. }) = instruction.action else { return None };
        let name = machine.program.variables[access.object.variable as usize].name.as_ref()?;
        let size = access.size.next_power_of_two();
        let path = match place {
            Some(place) if place.start == access.object.signed(offset) => {
                format!("{} bytes at {}", access.size, place.path)
            }
            None if offset == 0 && access.object.space == Space::Private && size >= access.object.size => {
                name.to_string()
            }
            None if offset.is_multiple_of(size) => format!("{name}[{}]", offset / size),
            _ => format!("{name} at byte {offset}"),
        };
        Some((path, self.numbers(machine, &instruction.inputs[2..], ty)))
    }

    fn numbers(&self, machine: &Machine, slots: &[Slot], ty: Type) -> String {
        let number = |slot: &Slot| show_number(ty.scalar(), machine.state.bits(*slot, self.lane));
        match &slots.iter().map(number).collect::<Vec<_>>()[..] {
            [scalar] => scalar.clone(),
            lanes => format!("({})", lanes.join(", ")),
        }
    }
}

impl Watcher for Tracer {
    fn before(&mut self, machine: &Machine, instruction: &Instruction) {
        if machine.batch != self.batch || !machine.flow.active.contains(self.lane) || self.visits.len() > MAX_VISITS {
            return;
        }
        let is_bookkeeping = matches!(
            instruction.action,
            Action::Jump(_)
                | Action::Return
                | Action::Copy
                | Action::Assign(_)
                | Action::Declare(_)
                | Action::Alloca(_)
        );
        let Some(line) = self.sites.line(machine).filter(|_| !is_bookkeeping) else { return };
        let assignment = self.assignment(machine, instruction).filter(|(place, value)| place != value);
        // A loop may stay on one line.
        let is_repeated = assignment.is_some() && self.assigners.contains(&machine.flow.address);
        if self.line.replace(line) != Some(line) || is_repeated {
            self.visits.push(Visit { loc: self.sites.lines[line], assignments: Vec::new() });
            self.assigners.clear();
        }
        if let Some(((place, value), visit)) = assignment.zip(self.visits.last_mut()) {
            visit.assignments.push(format!("{place} = {value}"));
            self.assigners.push(machine.flow.address);
        }
    }

    fn finish(mut self: Box<Self>, outcome: &mut Outcome) {
        let warning = |message: String| Diagnostic::warning("incomplete-trace", Loc::UNKNOWN, message);
        if self.visits.len() > MAX_VISITS {
            self.visits.pop();
            outcome.diagnostics.push(warning(format!("the trace ends after {MAX_VISITS} lines")));
        } else if self.sites.lines.is_empty() {
            outcome
                .diagnostics
                .push(warning("the module has no source lines to trace".into()).help("compile it with -g"));
        }
        outcome.trace = self.visits;
    }
}
