//! Finds accesses that miss their object, or are not aligned as their type promises.

use super::access::Access;
use super::check::Findings;
use crate::code::{ImageAction, Instruction};
use crate::machine::Machine;
use crate::machine::mask::Mask;
use aclspv_common::{Diagnostic, Loc};

#[inline]
pub fn check(machine: &Machine, access: &Access, findings: &mut Findings) {
    // Lanes that are not active count here too, which can only send a correct access the slow way.
    let (greatest, any_bits) = access.offset.extent();
    let is_outside = |offset: u32| u64::from(offset) + u64::from(access.size) > access.object.size.into();
    if is_outside(greatest) {
        let lanes = access.lanes.filter(|lane| is_outside(access.offset.get(lane)));
        let size = access.object.size;
        report(machine, access, "out-of-bounds", &lanes, &format!("which has {size} bytes"), findings);
    }
    if any_bits & (access.align - 1) != 0 && access.number != 0 {
        let lanes = access.lanes.filter(|lane| access.offset.get::<u32>(lane) & (access.align - 1) != 0);
        report(
            machine,
            access,
            "misaligned-access",
            &lanes,
            &format!("but its type is aligned to {}", access.align),
            findings,
        );
    }
}

fn report(machine: &Machine, access: &Access, code: &'static str, lanes: &Mask, why: &str, findings: &mut Findings) {
    let Some(lane) = lanes.lanes().next() else { return };
    let variable = &machine.program.variables[access.object.variable as usize];
    findings.add(machine, code, access.object.variable.into(), lanes.count(), |loc| {
        let plural = if access.size == 1 { "" } else { "s" };
        let what = format!("{} {} {} byte{plural}", machine.describe(lane), access.kind.verb(), access.size);
        let (offset, name) = (access.offset.get::<u32>(lane), variable.describe());
        // An offset near the top of its range comes from a negative index.
        let offset = if offset > access.object.size.max(1 << 31) { (offset as i32).into() } else { i64::from(offset) };
        if access.object.address == 0 {
            let pointer =
                if access.number == 0 && offset < 1 << 16 { "a null pointer" } else { "a pointer to no object" };
            return Diagnostic::error(code, loc, format!("{what} through {pointer}"));
        }
        variable.declared(Diagnostic::error(code, loc, format!("{what} at offset {offset} of {name}, {why}")))
    });
}

pub fn check_image(machine: &Machine, instruction: &Instruction, action: ImageAction, findings: &mut Findings) {
    let state = &machine.state;
    let lanes = machine.flow.active.filter(|lane| action.misses(state, instruction, lane).is_some());
    let Some(lane) = lanes.lanes().next() else { return };
    let object = state.objects.get(state.bits(instruction.inputs[0], lane));
    findings.add(machine, "out-of-bounds", object.variable.into(), lanes.count(), |loc: Loc| {
        let (variable, [at, size]) = (
            &machine.program.variables[object.variable as usize],
            action.misses(state, instruction, lane).unwrap_or_default(),
        );
        let verb = if matches!(action, ImageAction::Write) { "writes" } else { "reads" };
        let (who, name) = (machine.describe(lane), variable.describe());
        let message = format!("{who} {verb} the texel {at:?} of {name}, whose size is {size:?}");
        variable.declared(Diagnostic::error("out-of-bounds", loc, message))
    });
}
