//! Follows one invocation line by line, with what it assigns to variables and stores to memory.

use super::{Sites, Watcher};
use crate::code::{Action, Address, Element, Instruction, Slot};
use crate::machine::Machine;
use crate::{Outcome, Visit};
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::refusal;
use aclspv_common::{Diagnostic, Loc};
use aclspv_ir::eval::float_from_bits;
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
        let (variables, inputs) = (&machine.program.variables, &instruction.inputs);
        match instruction.action {
            Action::Note(variable) if self.sites.address(machine) == machine.flow.address => {
                let variable = &variables[variable as usize];
                Some((
                    variable.name.as_ref()?.to_string(),
                    self.value(machine, inputs, variable.ty?, variable.is_unsigned),
                ))
            }
            Action::Store(Element { ty, .. }) => {
                let object = machine.state.objects.get(machine.state.bits(inputs[0], self.lane));
                let is_the_librarys =
                    object.space == Space::Private && self.sites.address(machine) != machine.flow.address;
                let variable = Some(&variables[object.variable as usize]).filter(|_| !is_the_librarys)?;
                let (name, offset) = (variable.name.as_ref()?, machine.state.bits(inputs[1], self.lane));
                let size = u64::from(ty.size().max(1)) * (inputs.len() as u64 - 2).next_power_of_two();
                let place = match offset {
                    0 if object.space == Space::Private && size >= object.size.into() => name.to_string(),
                    _ if offset.is_multiple_of(size) => format!("{name}[{}]", offset / size),
                    _ => format!("{name} at byte {offset}"),
                };
                Some((place, self.value(machine, &inputs[2..], ty, variable.is_unsigned)))
            }
            _ => None,
        }
    }

    fn value(&self, machine: &Machine, slots: &[Slot], ty: Type, is_unsigned: bool) -> String {
        let bits = |slot: &Slot| machine.state.bits(*slot, self.lane);
        if ty.is_pointer() {
            let object = machine.state.objects.get(bits(&slots[0]));
            let name =
                machine.program.variables[object.variable as usize].name.as_deref().unwrap_or("an unnamed object");
            return match (object.address, bits(&slots[1]) as i32) {
                (0, 0) => "NULL".into(),
                (0, offset) => format!("{offset:#x}"),
                (_, 0) => name.into(),
                (_, offset) => format!("{name} + {offset} bytes"),
            };
        }
        let number = |bits: u64| match ty.bits() {
            1 => (bits != 0).to_string(),
            64 if ty.is_float() => format!("{:?}", f64::from_bits(bits)),
            _ if ty.is_float() => format!("{:?}", float_from_bits(ty, bits) as f32),
            _ if is_unsigned => bits.to_string(),
            _ => ty.sign_extend(bits).to_string(),
        };
        match &slots.iter().map(bits).map(number).collect::<Vec<_>>()[..] {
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
