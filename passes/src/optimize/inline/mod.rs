//! Inlines from the leaves up, simplifying on the way so that a callee is judged and copied at its true size.
//!
//! ```text
//! func.func @twice(%x: i32) -> i32 {        %r = scf.scope : i32 {
//!   func.return (arith.addi %x, %x)    =>     scf.exit (arith.addi %a, %a)
//! }                                         }
//! %r = func.call @twice(%a) : i32
//! ```

mod budget;

use super::{dce, simplify};
use crate::define::module_pass;
use aclspv_plugin::analyses::call_graph::CallGraph;
use aclspv_plugin::dialects::{func, keys, scf};
use aclspv_plugin::{Body, Builder, Loc, Mapping, Module, Op, PassContext, PassDef, PassOption, Place, Result};
use budget::{Budget, CALLER, Demand, GROWTH, SMALL, Shape, Verdict, nesting_depths};
use rustc_hash::{FxHashMap, FxHashSet};

const SIMPLIFY: PassOption =
    PassOption::new("simplify", 1, "Whether to simplify each function once its calls are inlined.");

pub const PASS: PassDef = module_pass("inline", "Replaces calls by their callees, and drops what is then unused.", run)
    .options(&[SMALL, GROWTH, CALLER, SIMPLIFY])
    .needs_gone(&["cl", "cf"]);

fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    dce::erase_unused_items(module);
    let graph = CallGraph::new(module);
    let mut demands = vec![Demand::default(); module.item_count()];
    graph.calls().for_each(|call| demands[call.callee].calls += 1);
    for kernel in (0..module.item_count()).filter(|&index| func::is_kernel(&module[index])) {
        FxHashSet::from_iter(graph.callees(kernel)).into_iter().for_each(|callee| demands[callee].kernels += 1);
    }
    let mut budget = Budget::new(pass, module);
    // The shape of each function that is worth inlining, or else why it is not.
    let mut candidates = vec![Err("it calls itself, or has no body"); module.item_count()];

    for group in graph.callees_first() {
        for &index in &group {
            if module[index].body.is_empty() {
                continue;
            }
            let mut body = std::mem::take(&mut module[index].body);
            let caller = inline_calls(pass, &mut body, module, &candidates, &budget);
            if pass.argument(&SIMPLIFY) != 0 {
                simplify::simplify(pass, &mut body, module)?;
            }
            module[index].body = body;
            if demands[index].calls > 0 && !graph.is_recursive(&group) {
                candidates[index] = budget.consider(&module[index], demands[index], caller.generations);
            }
        }
    }
    dce::erase_unused_items(module);
    Ok(())
}

/// Inlines the calls in `body` that are worth it and fit, and gives its shape afterwards.
fn inline_calls(
    pass: &mut PassContext,
    body: &mut Body,
    module: &Module,
    candidates: &[Verdict<Shape>],
    budget: &Budget,
) -> Shape {
    let (ops, mut caller) = (body.walk(), Shape::default());
    let depths = nesting_depths(body, &ops);
    caller.size = ops.len();
    for call in ops {
        let Some(index) = func::callee(body, call).and_then(|name| module.index_of(name)) else { continue };
        let callee = &module[index];
        match candidates[index].and_then(|shape| budget.admit(&mut caller, shape, depths[call])) {
            Ok(()) => {
                inline(&mut Builder::before(pass.cx, body, call), call, &callee.body);
                pass.count("calls inlined", 1);
            }
            Err(why) if pass.wants_remarks() && !callee.attrs.has(keys::LIBRARY) => {
                pass.remark(body.loc(call), format!("'{}' is not inlined here: {why}", callee.name));
            }
            Err(_) => {}
        }
    }
    caller
}

/// Puts the callee in a scope, which its returns then leave.
fn inline(b: &mut Builder, call: Op, callee: &Body) {
    let (scope, block) = scf::scope(b, &[]);
    let mut mapping = Mapping::default();
    callee.params().iter().zip(b.body.operands(call)).for_each(|(&old, &new)| mapping.set_value(old, new));
    b.body.copy_ops(Some(callee), callee.entry(), Place::End(block), &mut mapping);

    let mut inlined_locs = FxHashMap::<Loc, Loc>::default();
    for op in b.body.walk_inside(scope) {
        let callee = b.body.loc(op);
        let loc = inlined_locs.entry(callee).or_insert_with(|| b.cx.inlined_loc(callee, b.loc));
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
