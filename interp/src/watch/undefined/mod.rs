//! Follows undefined bits, from variables that were never set and from divisions by zero. They may be copied and
//! computed with freely, and are reported where they decide a branch or an address, or reach an output.

mod accesses;

use super::findings::{Culprits, Findings};
use crate::code::{Action, Address, Collective, Given, ImageAction, Instruction, Slot};
use crate::machine::Machine;
use crate::machine::bytes::Bytes;
use crate::machine::mask::Mask;
use crate::machine::objects::Storage;
use crate::machine::rows::{Lanes, ZERO};
use crate::machine::state::State;
use crate::memory;
use aclspv_common::Diagnostic;
use aclspv_device::{Arg, ImageStorage};
use aclspv_dialects::arith;
use aclspv_ir::eval::Kernel;
use aclspv_ir::{OpKind, Space, Type};
use rustc_hash::FxHashMap;

const ALL_UNDEFINED: Lanes = Lanes::Same(u64::MAX);

/// Why bits are undefined.
#[derive(Clone, Copy, Default)]
enum Origin {
    #[default]
    Unknown,
    Variable(u32),
    Division(Address),
}

pub struct Shadow<'a> {
    /// A twin of the machine's registers and memory, with a bit set for each undefined one. In global memory only bytes
    /// that nothing has filled are undefined, since a store of undefined bits there is reported at once.
    state: State<'a>,
    /// Why the undefined bits of each register are so.
    origins: Vec<Origin>,
    /// The same for each object that undefined bits have been stored in.
    stored: FxHashMap<u64, Origin>,
}

impl<'a> Shadow<'a> {
    pub fn new(machine: &Machine<'a>) -> Self {
        let (program, mut objects) = (machine.program, machine.plan.objects.clone());
        for object in &mut objects.all {
            match object.storage {
                _ if object.space == Space::Local => {
                    object.storage = Storage::Shared(Bytes::owned(&[], object.size.next_multiple_of(4) as usize))
                }
                Storage::Private { .. } => {}
                _ => object.storage = Storage::Nothing,
            }
        }
        for (index, &holder) in machine.plan.holders.iter().enumerate() {
            let object = &mut objects.all[holder as usize];
            if let Some(bytes) = unfilled_bytes(machine, index, object.size as usize) {
                object.storage = Storage::Shared(bytes);
            }
        }
        let mut state = State::new(objects, program.slot_count, program.functions.len(), machine.batches.lanes());
        state.reserve_objects(&program.functions);
        if let Some(&slot) = program.givens.get(&Given::Undefined) {
            state.registers[slot as usize] = ALL_UNDEFINED;
        }
        Shadow { state, origins: vec![Origin::Unknown; program.slot_count], stored: FxHashMap::default() }
    }

    pub fn start(&mut self, machine: &Machine) {
        let (program, state) = (machine.program, &mut self.state);
        while state.leave(&program.functions) {}
        state.words.clear();
        state.words.resize(machine.plan.private_words.len(), ZERO);
        program.transfers.iter().for_each(|&slot| state.registers[slot as usize] = ZERO);
        for (number, object) in (0..).zip(&state.objects.all).filter(|(_, object)| object.space == Space::Local) {
            if let Storage::Shared(bytes) = &object.storage {
                bytes.fill(if machine.plan.initialised.contains(&number) { 0 } else { u8::MAX });
            }
        }
        state.enter(0, &program.functions[0], &machine.flow);
        self.stored.clear();
    }

    #[inline]
    pub fn follow(&mut self, machine: &Machine, instruction: &Instruction, findings: &mut Findings) {
        let Instruction { action, inputs, outputs, .. } = instruction;
        while self.state.depth() > machine.state.depth() && self.state.leave(&machine.program.functions) {}
        // Nearly all instructions only make defined values of defined ones.
        let is_plain = match action {
            Action::Compute(_, kind, ..) => !divides(*kind),
            Action::Probe(_) => return,
            _ => matches!(action, Action::Copy | Action::Assign(_) | Action::Jump(_) | Action::Branch(_)),
        };
        let is_defined = |slot: &Slot| self.state.get(*slot).same() == Some(0);
        if !(is_plain && inputs.iter().all(is_defined) && outputs.iter().all(is_defined)) {
            self.follow_closely(machine, instruction, findings);
        }
    }

    #[inline(never)]
    fn follow_closely(&mut self, machine: &Machine, instruction: &Instruction, findings: &mut Findings) {
        let Instruction { action, inputs, outputs, .. } = instruction;
        let (flow, functions) = (&machine.flow, &machine.program.functions);
        match action {
            Action::Compute(kernel, kind, ty, _) => self.compute(machine, instruction, (kernel, *kind, *ty), findings),
            Action::Copy => self.copy(inputs, outputs, None),
            Action::Assign(spared) => self.copy(inputs, outputs, flow.any_waits_in(spared).then_some(&flow.active)),
            &Action::Declare(variable) => {
                let bits = machine.program.variables[variable as usize].ty.map_or(u64::MAX, Type::mask);
                outputs.iter().for_each(|&slot| self.set(slot, Lanes::Same(bits), Origin::Variable(variable)));
            }
            &Action::Alloca(index) => {
                let number = self.state.alloca(index);
                self.state.fill_private(number, u32::MAX);
                self.stored.remove(&number);
                self.state.set(outputs[0], ZERO);
            }
            Action::Branch(_) | Action::Switch(_) => {
                self.demand(machine, inputs, &flow.active, || "decides a branch".into(), findings)
            }
            &Action::Call(index) => self.state.enter(index, &functions[index as usize], flow),
            Action::CallIndirect(signature) => {
                self.demand(machine, inputs, &flow.active, || "is called".into(), findings);
                if let Ok(index) = machine.callee(instruction, signature) {
                    self.state.enter(index, &functions[index as usize], flow);
                }
            }
            Action::Return if self.state.depth() == 1 => {
                self.demand(machine, inputs, &flow.active, || "is returned".into(), findings)
            }
            Action::Load(_) | Action::Store(_) | Action::Move(_) | Action::Atomic(..) => {
                self.access(machine, instruction, findings)
            }
            Action::Image(ImageAction::Write) => {
                self.demand(machine, inputs, &flow.active, || "is written to an image".into(), findings)
            }
            Action::Collective(collective) => self.collective(machine, instruction, collective),
            _ => self.spread(inputs, outputs, &flow.active),
        }
    }

    fn set(&mut self, slot: Slot, bits: Lanes, origin: Origin) {
        self.state.set(slot, bits);
        self.origins[slot.index as usize] = origin;
    }

    #[inline]
    fn copy(&mut self, from: &[Slot], to: &[Slot], only: Option<&Mask>) {
        for (&from, &to) in from.iter().zip(to) {
            if self.state.get(from).same() != Some(0) {
                self.origins[to.index as usize] = self.origins[from.index as usize];
            }
        }
        self.state.copy(from, to, only);
    }

    /// The origin of the first of `slots` that has undefined bits in a lane of `mask`, and those lanes.
    #[inline]
    fn first_undefined(&self, slots: &[Slot], mask: &Mask) -> Option<(Origin, Mask)> {
        slots.iter().filter(|&&slot| self.state.get(slot).same() != Some(0)).find_map(|&slot| {
            let lanes = self.state.get(slot).nonzero(mask, slot.is_wide);
            (!lanes.is_empty()).then(|| (self.origins[slot.index as usize], lanes))
        })
    }

    /// Any undefined bit of an input makes all outputs undefined.
    fn spread(&mut self, inputs: &[Slot], outputs: &[Slot], mask: &Mask) {
        let origin = self.first_undefined(inputs, mask).map(|found| found.0);
        let lanes = origin.map(|_| mask.filter(|lane| inputs.iter().any(|&slot| self.state.bits(slot, lane) != 0)));
        for &output in outputs {
            let bits = lanes.map_or(ZERO, |lanes| self.undefined_in(&lanes, output.is_wide));
            self.set(output, bits, origin.unwrap_or_default());
        }
    }

    fn undefined_in(&mut self, lanes: &Mask, is_wide: bool) -> Lanes {
        let mut bits = ZERO;
        self.state.rows.blend(&mut bits, &ALL_UNDEFINED, is_wide, lanes);
        bits
    }

    #[inline]
    fn compute(
        &mut self,
        machine: &Machine,
        instruction: &Instruction,
        (kernel, kind, ty): (&Kernel, OpKind, Type),
        findings: &Findings,
    ) {
        let (inputs, output, active) = (&instruction.inputs, instruction.outputs[0], &machine.flow.active);
        let divides = divides(kind);
        let by_zero = divides && machine.state.get(inputs[1]).nonzero(active, inputs[1].is_wide) != *active;
        let origin = match self.first_undefined(inputs, active) {
            Some((origin, _)) => origin,
            None if by_zero => Origin::Division(findings.sites.address(machine)),
            None => return self.state.set(output, ZERO),
        };
        let State { registers, rows, .. } = &mut self.state;
        let bits = rows.tabulate(active, output.is_wide, false, |lane| {
            let of = |registers: &[Lanes]| {
                [0, 1, 2].map(|index| {
                    inputs.get(index).map_or(0, |slot| registers[slot.index as usize].bits(lane, slot.is_wide))
                })
            };
            let (values, undefined) = (of(&machine.state.registers), of(registers));
            if divides && values[1] == 0 {
                return ty.mask();
            }
            ty.mask() & undefined_result(kernel, kind, values, undefined)
        });
        self.set(output, bits, origin);
    }

    fn collective(&mut self, machine: &Machine, instruction: &Instruction, collective: &Collective) {
        let (value, active) = (instruction.inputs[0], &machine.flow.active);
        let (origin, undefined) = self.first_undefined(&[value], active).unwrap_or((Origin::Unknown, active.none()));
        let lanes =
            active.filter(|lane| match collective.source(&machine.state, instruction, &machine.batches, lane) {
                Some(source) => source < active.capacity() && undefined.contains(source),
                None => {
                    let span = collective.span(&machine.batches);
                    undefined.lanes().any(|other| other / span == lane / span)
                }
            });
        for &output in &instruction.outputs {
            let bits = if lanes.is_empty() { ZERO } else { self.undefined_in(&lanes, output.is_wide) };
            self.set(output, bits, origin);
        }
    }

    /// Reports undefined bits in `slots`. `role` ends the message, as in "decides a branch".
    #[inline]
    fn demand(
        &self,
        machine: &Machine,
        slots: &[Slot],
        mask: &Mask,
        role: impl FnOnce() -> String,
        findings: &mut Findings,
    ) {
        if let Some((origin, lanes)) = self.first_undefined(slots, mask) {
            report(machine, origin, &lanes, role, findings);
        }
    }
}

/// The marks that say which bytes of an argument nothing has filled yet. `None` if all of them count as filled.
fn unfilled_bytes<'a>(machine: &Machine<'a>, index: usize, size: usize) -> Option<Bytes<'a>> {
    match &machine.dispatch.args[index] {
        Arg::Buffer(_) if machine.settings.buffers.get(index).is_some_and(|stated| stated.is_unfilled) => {
            Some(Bytes::owned(&[], size)).inspect(|bytes| bytes.fill(u8::MAX))
        }
        Arg::Buffer(view) => Some(Bytes::of(memory::all_marks(view)?, u64::MAX)?.part(view.offset() as usize, size)),
        // Texels are not followed, so a buffer that an image is made of counts as filled from now on.
        Arg::Image(image, _) if let ImageStorage::Linear(view) = &image.storage => {
            memory::mark_filled(view);
            None
        }
        _ => None,
    }
}

#[inline]
fn divides(kind: OpKind) -> bool {
    matches!(kind, arith::DIVSI | arith::DIVUI | arith::REMSI | arith::REMUI)
}

/// The undefined bits of a result, given the operands and theirs.
fn undefined_result(kernel: &Kernel, kind: OpKind, [a, b, _]: [u64; 3], [in_a, in_b, in_c]: [u64; 3]) -> u64 {
    match kind {
        arith::ANDI => in_a & in_b | in_a & b | in_b & a,
        arith::ORI => in_a & in_b | in_a & !b | in_b & !a,
        arith::XORI => in_a | in_b,
        arith::SELECT if in_a == 0 && a != 0 => in_b,
        arith::SELECT if in_a == 0 => in_c,
        arith::TRUNCI | arith::EXTUI | arith::EXTSI | arith::SHLI | arith::SHRUI | arith::SHRSI if in_b == 0 => {
            kernel.one([in_a, b, 0])
        }
        _ if in_a | in_b | in_c == 0 => 0,
        _ => u64::MAX,
    }
}

fn report(machine: &Machine, origin: Origin, lanes: &Mask, role: impl FnOnce() -> String, findings: &mut Findings) {
    let (code, detail) = match origin {
        Origin::Unknown => ("uninitialised-value", u64::MAX),
        Origin::Variable(variable) => ("uninitialised-value", variable.into()),
        Origin::Division(address) => ("division-by-zero", address.into()),
    };
    let Some(culprits @ Culprits(lane, _)) = Culprits::of(lanes) else { return };
    findings.add(machine, (code, detail), culprits, |loc| {
        let (role, who) = (role(), machine.describe(lane));
        let error = |value: &str| Diagnostic::error(code, loc, format!("{value} {role}, in {who}"));
        match origin {
            Origin::Variable(variable) if machine.program.variables[variable as usize].name.is_some() => {
                let variable = &machine.program.variables[variable as usize];
                variable.declared(error(&format!("an uninitialised value from {}", variable.describe())))
            }
            Origin::Division(address) => error("the result of a division by zero")
                .note(machine.program.code[address as usize].loc, "the divisor is 0 here"),
            _ => error("an uninitialised value"),
        }
    });
}
