//! Finds the objects that a program may write to. The others cannot race, so their reads need not be remembered.

use crate::code::{Action, ImageAction};
use crate::machine::Machine;
use crate::machine::objects::{Object, Storage};
use aclspv_analysis::roots::Written;
use aclspv_ir::Space;
use rustc_hash::FxHashSet;

/// For each object that exists before the run and may be written, the number of the history that it uses.
/// That is its own, but for an image that an earlier argument is too.
pub fn histories(machine: &Machine) -> Vec<Option<usize>> {
    let Machine { module, program, plan, .. } = *machine;
    let written = Written::by(program.items.iter().map(|name| &module.items[name]));
    let globals = written.globals.iter().filter_map(|name| Some(plan.sources[program.source_of(name)?]));
    let of_entry = written.parameters.iter().filter(|(function, _)| *function == 0);
    let arguments = of_entry.filter_map(|&(_, index)| plan.holders.get(index).copied());
    let targets: FxHashSet<u64> = globals.chain(arguments).collect();
    let writes_images = program.code.iter().any(|it| matches!(it.action, Action::Image(ImageAction::Write)));
    let objects = &machine.state.objects.all[..plan.objects.all.len()];
    let history = |(number, object): (usize, &Object)| match (&object.storage, object.space) {
        (Storage::Image(image), _) if writes_images => objects.iter().position(
            |other| matches!(&other.storage, Storage::Image(other) if other.texels.is_same_as(&image.texels)),
        ),
        (Storage::Shared(_), Space::Global | Space::Physical) => {
            (written.has_unknown_root || targets.contains(&(number as u64))).then_some(number)
        }
        (Storage::Shared(_), Space::Local) => Some(number),
        _ => None,
    };
    objects.iter().enumerate().map(history).collect()
}
