//! Finds texels that are outside their image, and hands the others to the search for races.

use super::access::{Access, Kind};
use super::findings::{Culprits, Findings};
use super::races::Races;
use crate::c_types::Goal;
use crate::code::{ImageAction, Instruction, Slot};
use crate::machine::Machine;
use crate::machine::image::Texture;
use crate::machine::objects::Storage;
use crate::machine::rows::Rows;
use aclspv_common::Diagnostic;

pub fn check(
    machine: &Machine,
    instruction: &Instruction,
    action: ImageAction,
    races: &mut Races,
    findings: &mut Findings,
) {
    let (state, active) = (&machine.state, &machine.flow.active);
    let kind = match action {
        ImageAction::Write => Kind::Write,
        ImageAction::Read | ImageAction::Sample(_) => Kind::Read,
        _ => return,
    };
    for (number, lanes) in state.get(instruction.inputs[0]).partition(active, true) {
        let object = state.objects.get(number);
        let Storage::Image(image) = &object.storage else { continue };
        let outside = lanes.filter(|lane| action.misses(state, instruction, lane).is_some());
        if let Some(culprits @ Culprits(lane, _)) = Culprits::of(&outside) {
            findings.add(machine, ("out-of-bounds", object.variable.into()), culprits, |loc| {
                let variable = &machine.program.variables[object.variable as usize];
                let [at, size] = action.misses(state, instruction, lane).unwrap_or_default();
                let (who, name) = (machine.describe(lane), variable.describe());
                let message = format!("{who} {} the texel {at:?} of {name}, whose size is {size:?}", kind.verb());
                variable.declared(Diagnostic::error("out-of-bounds", loc, message))
            });
        }
        if races.watches(number) {
            let offset_of = |lane| action.texel_offset(state, &instruction.inputs, lane);
            let (lanes, size) =
                (lanes.filter(|lane| offset_of(lane).is_some()), image.layout.format.texel_size() as u32);
            let mut rows = Rows::new(machine.batches.lanes());
            let offset = rows.tabulate(&lanes, false, false, |lane| offset_of(lane).unwrap_or(0) as u64);
            let goal = Goal::Block(size);
            let access = Access { kind, number, object, offset: &offset, lanes: &lanes, size, align: 1, goal };
            races.check(machine, instruction, &access, false, findings);
        }
    }
}

/// As in "the texel [3, 1]".
pub fn describe_texel(image: &Texture, offset: u32) -> String {
    let (index, [width, height, depth]) = (offset / image.layout.format.texel_size() as u32, image.layout.size);
    let at = [index % width, index / width % height, index / width / height];
    format!("the texel {:?}", &at[..if depth > 1 { 3 } else { 1 + usize::from(height > 1) }])
}

/// The bytes that a lane's image write will leave.
pub fn texel_written(machine: &Machine, inputs: &[Slot], lane: usize) -> [u8; 16] {
    let (state, mut texel) = (&machine.state, [0; 16]);
    if let (Storage::Image(image), Some(channels)) =
        (&state.objects.get(state.bits(inputs[0], lane)).storage, inputs.last_chunk::<4>())
    {
        image.layout.format.write(&mut texel, channels.map(|slot| state.bits(slot, lane) as u32));
    }
    texel
}
