//! Refuses what would be too large once pointers are lowered, before any of it is built.

use super::analysis::{Analysis, Instance};
use super::outline::Outline;
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_ir::{Item, Module, Traits};
use rustc_hash::FxHashMap;

/// The most cases that the accesses of one function may have. Each is a block, and the validator takes no more of those.
const MAX_CASES: usize = 50_000;
/// The most operations in the copies of all functions. Nearly each needs an id, and SPIR-V has no more of those.
const MAX_COPIED_OPERATIONS: usize = 1 << 22;

pub fn check(analysis: &Analysis, module: &Module) -> Result<()> {
    for instance in analysis.live.iter().map(|&instance| &analysis.instances[instance]) {
        check_cases(instance, &analysis.outlines[&instance.function], &module.items[instance.function])?;
    }
    let copied = copied_operations(analysis, module);
    match copied.iter().max_by_key(|&(_, count)| count) {
        Some((&worst, _)) if copied.values().sum::<usize>() > MAX_COPIED_OPERATIONS => {
            let Item { name, loc, .. } = &module.items[worst];
            let message =
                format!("the copies of '{name}' and others have more than {MAX_COPIED_OPERATIONS} operations");
            let help =
                "a function is copied for each set of bindings that it is given; `--entry` compiles fewer kernels";
            Err(Diagnostic::error("limit-exceeded", *loc, message).help(help))
        }
        _ => Ok(()),
    }
}

/// For each function with several instances, the size of all but one of them.
pub fn copied_operations(analysis: &Analysis, module: &Module) -> FxHashMap<usize, usize> {
    let mut copies = FxHashMap::<usize, usize>::default();
    for &instance in &analysis.live {
        copies.entry(analysis.instances[instance].function).and_modify(|count| *count += 1).or_insert(0);
    }
    copies.retain(|_, count| *count > 0);
    copies.iter_mut().for_each(|(&function, count)| *count *= module.items[function].body.walk().len());
    copies
}

fn check_cases(instance: &Instance, outline: &Outline, Item { name, body, .. }: &Item) -> Result<()> {
    let mut cases = 0;
    for &(op, _) in &outline.ops {
        if body.is(op, Traits::READS.or(Traits::WRITES).or(Traits::ATOMIC)) {
            let choices = body.operands(op).iter().map(|&operand| instance.fact(body, operand).roots.objects().len());
            cases += choices.filter(|&count| count > 1).sum::<usize>();
        }
        if cases > MAX_CASES {
            let message = format!("the accesses of '{name}' choose among more than {MAX_CASES} objects in all");
            let help = "an access through a pointer counts once for each object that it may point to";
            return Err(Diagnostic::error("limit-exceeded", body.loc(op), message).help(help));
        }
    }
    Ok(())
}
