//! Makes one object of several where keeping them apart would cost much code.
//!
//! A function is copied for each combination of objects that it is given, and an access has a case for each object that
//! its pointer may name. So twelve kernels that hand the same binding to a large function would get twelve copies, and
//! a table of a thousand pointers a thousand cases at each use. Once those objects are one, an offset tells them apart.

mod kind;
mod merge;

use super::analysis::Analysis;
use super::limits::copied_operations;
use super::roots::Root;
use aclspv_ir::{Context, Module};
use indexmap::IndexMap;
use kind::Kinds;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

/// How many operations the copies of one function may add before its bindings are shared between kernels.
const MAX_COPIED_FOR_BINDINGS: usize = 500;
/// The same for its variables. It is higher, since a driver finds it harder to keep joined ones in registers.
const MAX_COPIED_FOR_VARIABLES: usize = 2000;
/// How many objects one pointer may choose among before they are joined.
const MAX_CHOICES: usize = 8;

/// Says whether it changed the module, which outdates the analysis.
pub fn objects(cx: &mut Context, module: &mut Module, analysis: &Analysis) -> bool {
    let copied = copied_operations(analysis, module);
    let is_wide = |&instance: &usize| {
        analysis.instances[instance].facts().any(|(_, fact)| fact.roots.objects().len() > MAX_CHOICES)
    };
    if copied.values().all(|&count| count <= MAX_COPIED_FOR_BINDINGS) && !analysis.live.iter().any(is_wide) {
        return false;
    }
    let kinds = Kinds::of(module, analysis);
    let groups = groups(analysis, &kinds, &copied);
    merge::all(cx, module, analysis, &kinds, &groups);
    !groups.is_empty()
}

/// The objects of one kind that a costly pointer may name, in any instance of its function, form a group.
fn groups(analysis: &Analysis, kinds: &Kinds, copied: &FxHashMap<usize, usize>) -> Vec<Vec<Root>> {
    let mut sets = UnionFind::<u32>::new(analysis.roots.count());
    let mut first_named = FxHashMap::default();
    for instance in analysis.live.iter().map(|&instance| &analysis.instances[instance]) {
        let copied = copied.get(&instance.function).copied().unwrap_or(0);
        for (pointer, fact) in instance.facts() {
            let objects = fact.roots.objects();
            for &root in objects {
                let Some(kind) = kinds.number(root) else { continue };
                let allowed = if kinds.is_binding(root) { MAX_COPIED_FOR_BINDINGS } else { MAX_COPIED_FOR_VARIABLES };
                if copied > allowed || objects.len() > MAX_CHOICES {
                    let first = first_named.entry((instance.function, pointer, kind)).or_insert(root);
                    sets.union(first.0, root.0);
                }
            }
        }
    }
    let mut groups = IndexMap::<u32, Vec<Root>>::new();
    for root in analysis.roots.declared() {
        groups.entry(sets.find_mut(root.0)).or_default().push(root);
    }
    groups.into_values().filter(|group| group.len() > 1).collect()
}
