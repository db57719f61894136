//! Finds the objects that a program may write to. The others cannot race, so their reads need not be remembered.

use crate::bind::Plan;
use crate::code::Program;
use aclspv_analysis::roots::Written;
use aclspv_ir::{Module, Space};
use rustc_hash::FxHashSet;

/// For each object that exists before the run.
pub fn objects(module: &Module, program: &Program, plan: &Plan) -> Vec<bool> {
    let written = Written::by(program.items.iter().map(|name| &module.items[name]));
    let globals = written.globals.iter().filter_map(|name| Some(plan.sources[program.source_of(name)?]));
    let of_entry = written.parameters.iter().filter(|(function, _)| *function == 0);
    let arguments = of_entry.filter_map(|&(_, index)| plan.holders.get(index).copied());
    let targets: FxHashSet<u64> = globals.chain(arguments).collect();
    let may_be_written = |(number, space)| match space {
        Space::Global | Space::Physical => written.has_unknown_root || targets.contains(&number),
        space => space == Space::Local,
    };
    (0..).zip(plan.objects.all.iter().map(|object| object.space)).map(may_be_written).collect()
}
