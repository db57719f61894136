//! Follows undefined bits into and out of memory: through loads, stores, copies of structs, and atomics.

use super::{Origin, Shadow, report};
use crate::code::{Action, Extent, Instruction, Slot, Update};
use crate::machine::Machine;
use crate::machine::mask::Mask;
use crate::machine::rows::{Lanes, ZERO};
use crate::machine::state::{Part, Pointer};
use crate::watch::findings::Findings;
use aclspv_ir::Space;

impl Shadow<'_> {
    pub(super) fn access(&mut self, machine: &Machine, instruction: &Instruction, findings: &mut Findings) {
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
                    let (bits, origin) = (self.state.get(input).clone(), self.origins[input.index as usize]);
                    self.store(machine, &pointer, part, &bits, origin);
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

    /// Reports undefined `values` that are about to be stored in global memory.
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
}
