//! Inlines from the leaves up, simplifying on the way so that a callee is judged and copied at its true size.
//! Each function may grow the module by a fixed amount, so the whole stays proportional to the source.

use super::{dce, simplify};
use aclspv_analysis::call_graph::CallGraph;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_common::source::Origin;
use aclspv_dialects::{func, scf};
use aclspv_ir::{Body, Builder, Item, Mapping, Module, Op, PassContext, PassDef, PassOption, Place, Run};
use rustc_hash::FxHashMap;

const SMALL: PassOption = PassOption::new("small", 30, "A function of up to this many operations is always inlined.");
const GROWTH: PassOption = PassOption::new(
    "growth",
    3000,
    "How many operations the copies of one function may add. An eighth of it, if it takes no pointer.",
);
const SIMPLIFY: PassOption =
    PassOption::new("simplify", 1, "Whether to simplify each function once its calls are inlined.");

/// How much more a function may grow the module when its source says `always_inline`.
const INSISTENCE: usize = 4;

pub const PASS: PassDef =
    PassDef::new("inline", "Replaces calls by their callees, and drops what is then unused.", Run::Module(run))
        .options(&[SMALL, GROWTH, SIMPLIFY])
        .needs_gone(&["cl", "cf"]);

fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    dce::erase_unused_items(module);
    let graph = CallGraph::new(module);
    let mut call_counts = vec![0; module.items.len()];
    graph.calls().for_each(|call| call_counts[call.callee] += 1);
    let mut is_inlined = vec![false; module.items.len()];

    for group in graph.callees_first() {
        for &index in group.iter().filter(|&&index| !module.items[index].body.is_empty()).collect::<Vec<_>>() {
            let mut body = std::mem::take(&mut module.items[index].body);
            for call in body.walk() {
                let callee = func::callee(&body, call).and_then(|name| module.items.get_index_of(name));
                if let Some(callee) = callee.filter(|&callee| is_inlined[callee]) {
                    inline(&mut Builder::before(pass.cx, &mut body, call), call, &module.items[callee].body);
                    pass.count("calls inlined", 1);
                }
            }
            if pass.argument(&SIMPLIFY) != 0 {
                simplify::simplify(pass, &mut body, module)?;
            }
            module.items[index].body = body;
            is_inlined[index] =
                !graph.is_recursive(&group) && is_worth_it(pass, &module.items[index], call_counts[index]);
        }
    }
    dce::erase_unused_items(module);
    Ok(())
}

fn is_worth_it(pass: &PassContext, function: &Item, calls: usize) -> bool {
    if calls == 0 || function.attrs.has("noinline") {
        return false;
    }
    let body = &function.body;
    let size = body.walk().len();
    // Inlining is what frees the objects behind pointers from memory. A driver can do the rest itself.
    let takes_pointers = body.params().iter().any(|&param| body.ty(param).is_pointer());
    let allowed = pass.argument(&GROWTH) as usize / if takes_pointers { 1 } else { 8 };
    let allowed = if function.attrs.has("always_inline") { allowed * INSISTENCE } else { allowed };
    size <= pass.argument(&SMALL) as usize || size * (calls - 1) <= allowed
}

/// Puts the callee in a scope, which its returns then leave.
fn inline(b: &mut Builder, call: Op, callee: &Body) {
    let (scope, block) = scf::scope(b, &[]);
    let mut mapping = Mapping::default();
    mapping.values.extend(callee.params().iter().copied().zip(b.body.operands(call).iter().copied()));
    b.body.copy_ops(Some(callee), callee.entry(), Place::End(block), &mut mapping);

    let mut inlined_locs = FxHashMap::<Loc, Loc>::default();
    for op in b.body.walk_inside(scope) {
        let callee = b.body.loc(op);
        let loc =
            inlined_locs.entry(callee).or_insert_with(|| b.cx.sources.derive(Origin::Inlined { callee, call: b.loc }));
        b.body.set_loc(op, *loc);
        if b.body.kind(op) == func::RETURN {
            b.body.set_def(op, b.cx.def(scf::EXIT));
            b.body.set_successors(op, &[block]);
        }
    }
    let results = b.body.results(call).to_vec();
    b.body.erase(call);
    b.body.set_results(scope, &results);
}
