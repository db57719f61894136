//! Inlines from the leaves up, simplifying on the way so that a callee is judged and copied at its true size.

mod budget;

use super::{dce, simplify};
use aclspv_analysis::call_graph::CallGraph;
use aclspv_common::Loc;
use aclspv_common::diagnostic::Result;
use aclspv_common::source::Origin;
use aclspv_dialects::{func, scf};
use aclspv_ir::{Body, Builder, Mapping, Module, Op, PassContext, PassDef, PassOption, Place, Run};
use budget::{Budget, CALLER, GROWTH, SMALL, Shape, nesting_depths};
use rustc_hash::FxHashMap;

const SIMPLIFY: PassOption =
    PassOption::new("simplify", 1, "Whether to simplify each function once its calls are inlined.");

pub const PASS: PassDef =
    PassDef::new("inline", "Replaces calls by their callees, and drops what is then unused.", Run::Module(run))
        .options(&[SMALL, GROWTH, CALLER, SIMPLIFY])
        .needs_gone(&["cl", "cf"]);

fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    dce::erase_unused_items(module);
    let graph = CallGraph::new(module);
    let mut call_counts = vec![0; module.items.len()];
    graph.calls().for_each(|call| call_counts[call.callee] += 1);
    let mut budget = Budget::new(pass, module);
    // The shape of each function that is worth inlining.
    let mut candidates: Vec<Option<Shape>> = vec![None; module.items.len()];

    for group in graph.callees_first() {
        for &index in group.iter().filter(|&&index| !module.items[index].body.is_empty()).collect::<Vec<_>>() {
            let mut body = std::mem::take(&mut module.items[index].body);
            let (ops, mut caller) = (body.walk(), Shape::default());
            let depths = nesting_depths(&body, &ops);
            caller.size = ops.len();
            for call in ops {
                let callee = func::callee(&body, call).and_then(|name| module.items.get_index_of(name));
                if let Some((callee, shape)) = callee.and_then(|callee| Some((callee, candidates[callee]?)))
                    && budget.admit(&mut caller, shape, depths[call])
                {
                    inline(&mut Builder::before(pass.cx, &mut body, call), call, &module.items[callee].body);
                    pass.count("calls inlined", 1);
                }
            }
            if pass.argument(&SIMPLIFY) != 0 {
                simplify::simplify(pass, &mut body, module)?;
            }
            module.items[index].body = body;
            if call_counts[index] > 0 && !graph.is_recursive(&group) {
                candidates[index] = budget.consider(&module.items[index], call_counts[index], caller.generations);
            }
        }
    }
    dce::erase_unused_items(module);
    Ok(())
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
