//! Follows undefined bits, from variables that were never set and from divisions by zero. They may be copied and
//! computed with freely, and are reported where they decide a branch or an address, or reach an output.

use super::findings::{Culprits, Findings};
use crate::code::{Action, Address, Collective, Extent, Given, ImageAction, Instruction, Slot, Update};
use crate::machine::Machine;
use crate::machine::bytes::Bytes;
use crate::machine::mask::Mask;
use crate::machine::objects::Storage;
use crate::machine::rows::{Lanes, ZERO};
use crate::machine::state::{Part, Pointer, State};
use crate::memory;
use aclspv_common::Diagnostic;
use aclspv_device::{Arg, ImageStorage};
use aclspv_dialects::arith;
use aclspv_ir::eval::{CHUNK, Kernel};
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
    /// A bit is set where the machine's is undefined. In global memory only what nothing has filled is, since all that
    /// is stored there is checked.
    state: State<'a>,
    /// For each register.
    origins: Vec<Origin>,
    /// For the objects that were given undefined bits from elsewhere.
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
            Action::Compute(_, kind, _) => !divides(*kind),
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
            Action::Compute(kernel, kind, ty) => self.compute(machine, instruction, (kernel, *kind, *ty), findings),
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
            ty.mask()
                & if divides && values[1] == 0 { u64::MAX } else { undefined_result(kernel, kind, values, undefined) }
        });
        self.set(output, bits, origin);
    }

    fn collective(&mut self, machine: &Machine, instruction: &Instruction, collective: &Collective) {
        let (value, active) = (instruction.inputs[0], &machine.flow.active);
        let (origin, undefined) = self.first_undefined(&[value], active).unwrap_or((Origin::Unknown, active.none()));
        let lanes =
            active.filter(|lane| match collective.source(&machine.state, instruction, &machine.batches, lane) {
                Some(source) => source < CHUNK * active.words().len() && undefined.contains(source),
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

    fn access(&mut self, machine: &Machine, instruction: &Instruction, findings: &mut Findings) {
        let (Instruction { action, inputs, outputs, .. }, active) = (instruction, &machine.flow.active);
        let addresses = if matches!(action, Action::Move(_)) { inputs } else { &inputs[..2] };
        self.demand(machine, addresses, active, || "decides an address".into(), findings);
        let pointer = machine.state.pointer(inputs);
        match action {
            Action::Load(element) => {
                for (&output, part) in outputs.iter().zip(Part::each(element.size())) {
                    let (bits, origin) = self.load(&pointer, part, active);
                    self.set(output, bits, origin);
                }
            }
            Action::Store(element) => {
                self.demand_of_output(machine, &pointer, &inputs[2..], findings);
                for (&input, part) in inputs[2..].iter().zip(Part::each(element.size())) {
                    self.store(
                        machine,
                        &pointer,
                        part,
                        &self.state.get(input).clone(),
                        self.origins[input.index as usize],
                    );
                }
            }
            Action::Move(extent) => self.move_bytes(machine, &pointer, &inputs[2..], extent, findings),
            &Action::Atomic(update, ty) => {
                self.demand_of_output(machine, &pointer, &inputs[2..], findings);
                let part = Part { skip: 0, size: ty.size() };
                let (old, origin) = self.load(&pointer, part, active);
                if old.same() != Some(0)
                    && !matches!(update, Update::Load | Update::Exchange | Update::And | Update::Or)
                {
                    self.fill_counter(machine, &pointer, part, (&old, origin), findings);
                } else if old.same() != Some(0) && update != Update::Load {
                    // Lanes take turns, and an emulated narrow store defines its own bits only.
                    for lane in active.lanes() {
                        let (only, value) = (active.filter(|other| other == lane), machine.state.bits(inputs[2], lane));
                        let kept = match update {
                            Update::And => value,
                            Update::Or => !value,
                            _ => 0,
                        };
                        let bits =
                            Lanes::Same(self.state.load(&pointer, part, &only).bits(lane, ty.bits() == 64) & kept);
                        self.state.store_to(pointer.object.get(lane), &pointer.offset, part, &bits, &only, usize::MAX);
                    }
                }
                outputs.iter().for_each(|&output| self.set(output, old.clone(), origin));
            }
            _ => {}
        }
    }

    /// Reports an atomic on a counter in global memory that nothing has cleared, since the host will read its result.
    fn fill_counter(
        &mut self,
        machine: &Machine,
        pointer: &Pointer,
        part: Part,
        (old, origin): (&Lanes, Origin),
        findings: &mut Findings,
    ) {
        for (number, lanes) in pointer.object.partition(&old.nonzero(&machine.flow.active, part.size == 8), true) {
            if machine.state.objects.get(number).space == Space::Global {
                report(machine, origin, &lanes, || "is changed atomically".into(), findings);
                self.state.store_to(number, &pointer.offset, part, &ZERO, &lanes, usize::MAX);
            }
        }
    }

    fn load(&mut self, pointer: &Pointer, part: Part, mask: &Mask) -> (Lanes, Origin) {
        let bits = self.state.load(pointer, part, mask);
        let first = if bits.same() == Some(0) { None } else { bits.nonzero(mask, part.size == 8).lanes().next() };
        let Some(number) = first.map(|lane| pointer.object.get(lane)) else {
            self.state.rows.release(bits);
            return (ZERO, Origin::Unknown);
        };
        (bits, self.stored.get(&number).copied().unwrap_or(Origin::Variable(self.state.objects.get(number).variable)))
    }

    fn store(&mut self, machine: &Machine, pointer: &Pointer, part: Part, bits: &Lanes, origin: Origin) {
        let active = &machine.flow.active;
        if bits.same() == Some(0) || bits.nonzero(active, part.size == 8).is_empty() {
            return self.state.store(pointer, part, &ZERO, &machine.flow);
        }
        for (number, lanes) in pointer.object.partition(active, true) {
            let is_checked = machine.state.objects.get(number).space == Space::Global;
            if !is_checked {
                self.stored.insert(number, origin);
            }
            let depth = if lanes == *active { machine.flow.depth() } else { usize::MAX };
            self.state.store_to(number, &pointer.offset, part, if is_checked { &ZERO } else { bits }, &lanes, depth);
        }
    }

    /// Where it is not known which bytes are padding, only a copy of nothing but undefined bytes is at fault.
    fn move_bytes(&mut self, machine: &Machine, to: &Pointer, from: &[Slot], extent: &Extent, findings: &mut Findings) {
        let (from, active) = ((!from.is_empty()).then(|| machine.state.pointer(from)), &machine.flow.active);
        let (mut faulty, mut cause) = (if extent.padding.is_some() { active.none() } else { *active }, None);
        for part in Part::covering(extent.size) {
            let (bits, origin) = from.as_ref().map_or((ZERO, Origin::Unknown), |from| self.load(from, part, active));
            self.store(machine, to, part, &bits, origin);
            let Some(padding) = &extent.padding else {
                (faulty, cause) = (bits.nonzero(&faulty, false), Some(origin));
                continue;
            };
            if bits.same() != Some(0) {
                let is_member = |byte: &u32| !padding.iter().any(|gap| gap.contains(&(part.skip + byte)));
                let members: u32 = (0..part.size).filter(is_member).map(|byte| 0xff << (8 * byte)).sum();
                faulty.add(&active.filter(|lane| bits.get::<u32>(lane) & members != 0));
                cause = cause.or((!faulty.is_empty()).then_some(origin));
            }
        }
        if let Some(origin) = cause.filter(|_| !faulty.is_empty()) {
            self.report_output(machine, to, origin, &faulty, findings);
        }
    }

    fn demand_of_output(&self, machine: &Machine, pointer: &Pointer, values: &[Slot], findings: &mut Findings) {
        if let Some((origin, lanes)) = self.first_undefined(values, &machine.flow.active) {
            self.report_output(machine, pointer, origin, &lanes, findings);
        }
    }

    fn report_output(
        &self,
        machine: &Machine,
        pointer: &Pointer,
        origin: Origin,
        lanes: &Mask,
        findings: &mut Findings,
    ) {
        for (number, lanes) in pointer.object.partition(lanes, true) {
            let object = machine.state.objects.get(number);
            if object.space == Space::Global {
                let name = || machine.program.variables[object.variable as usize].describe();
                report(machine, origin, &lanes, || format!("is written to {}", name()), findings);
            }
        }
    }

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

/// A byte for each of an argument's that says whether it is still unfilled, unless all of them are filled.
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
        arith::SELECT if in_a == 0 => {
            if a != 0 {
                in_b
            } else {
                in_c
            }
        }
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
