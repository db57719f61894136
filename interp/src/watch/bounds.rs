//! Finds accesses that miss their object, that leave an array inside it, or that are not aligned as their type promises.

use super::access::Access;
use super::findings::{Culprits, Findings};
use crate::c_types::Goal;
use crate::code::{Probe, Slot};
use crate::machine::Machine;
use crate::machine::mask::Mask;
use aclspv_common::Diagnostic;

#[inline]
pub fn check(machine: &Machine, access: &Access, findings: &mut Findings) {
    // Lanes that are not active count here too, which can only send a correct access the slow way.
    let (greatest, any_bits) = access.offset.extent();
    let is_outside = |offset: u32| u64::from(offset) + u64::from(access.size) > access.object.size.into();
    if is_outside(greatest) {
        let lanes = access.lanes.filter(|lane| is_outside(access.offset.get(lane)));
        report(machine, access, "out-of-bounds", &lanes, || extent_of(machine, access), findings);
    }
    if any_bits & (access.align - 1) != 0 && access.number != 0 {
        let lanes = access.lanes.filter(|lane| access.offset.get::<u32>(lane) & (access.align - 1) != 0);
        let why = || format!("its type is aligned to {}", access.align);
        report(machine, access, "misaligned-access", &lanes, why, findings);
    }
}

fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// As in "'in' has 128 elements".
fn extent_of(machine: &Machine, access: &Access) -> String {
    let (types, variable) = (machine.types(), &machine.program.variables[access.object.variable as usize]);
    let (size, element) = (u64::from(access.object.size), types.element(variable).and_then(|ty| types.size(ty)));
    match element.filter(|&element| size.is_multiple_of(element)) {
        Some(element) => format!("{} has {}", variable.describe(), count(size / element, "element")),
        None => format!("{} has {}", variable.describe(), count(size, "byte")),
    }
}

fn report(
    machine: &Machine,
    access: &Access,
    code: &'static str,
    lanes: &Mask,
    why: impl FnOnce() -> String,
    findings: &mut Findings,
) {
    let Some(culprits @ Culprits(lane, _)) = Culprits::of(lanes) else { return };
    findings.add(machine, (code, access.object.variable.into()), culprits, |loc| {
        let what = access.tell(machine, lane);
        if access.object.address == 0 {
            let is_null = access.number == 0 && access.object.signed(access.offset.get(lane)) < 1 << 16;
            let pointer = if is_null { "a null pointer" } else { "a pointer to no object" };
            return Diagnostic::error(code, loc, format!("{what} through {pointer}"));
        }
        let variable = &machine.program.variables[access.object.variable as usize];
        variable.declared(Diagnostic::error(code, loc, format!("{what}, but {}", why())))
    });
}

/// Finds an index that leaves its array but stays in the object. One that leaves the object too is left to [`check`].
#[inline]
pub fn check_index(machine: &Machine, inputs: &[Slot], probe: &Probe, findings: &mut Findings) {
    let (&Probe::Index { array, length, index: ty, verb }, &[object, start, index, accessed]) = (probe, inputs) else {
        return;
    };
    let state = &machine.state;
    let greatest = if index.is_wide { state.get(index).greatest_wide() } else { state.get(index).extent().0.into() };
    if greatest < length.min(ty.mask() / 2) {
        return;
    }
    let object_of = |lane| state.objects.get(state.bits(object, lane));
    let index_of = |lane| ty.sign_extend(state.bits(index, lane));
    let lanes = machine
        .flow
        .active
        .filter(|lane| index_of(lane) as u64 >= length && state.bits(accessed, lane) < object_of(lane).size.into());
    let Some(culprits @ Culprits(lane, _)) = Culprits::of(&lanes) else { return };
    let (code, object) = ("index-out-of-bounds", object_of(lane));
    findings.add(machine, (code, object.variable.into()), culprits, |loc| {
        let (who, index, extent) = (machine.describe(lane), index_of(lane), count(length, "element"));
        let named = machine.place(object, state.bits(start, lane) as u32, Goal::Typed(array));
        let message = match named.filter(|place| place.is_exact).map(|place| place.path) {
            Some(path) => format!("{who} {verb} {path}[{index}], but '{path}' has {extent}"),
            None => format!("{who} {verb} element {index} of an array that has {extent}"),
        };
        let hit = machine.place(object, state.bits(accessed, lane) as u32, Goal::Block(0));
        let mut error = Diagnostic::error(code, loc, message);
        if let Some(hit) = hit {
            error = error.help(format!("that is within {}", hit.path));
        }
        machine.program.variables[object.variable as usize].declared(error)
    });
}
