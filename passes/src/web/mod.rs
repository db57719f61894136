//! Control flow as WGSL wants it. Its compilers refuse a barrier unless they can prove that a whole work-group reaches
//! it, and they see less than is true. These passes make the proof easy where it is true, and refuse the rest.
//! On other targets they do nothing.

mod broadcast;
mod dead_ends;
mod early_returns;
mod fences;
mod group;
mod rejoin;

use aclspv_analysis::call_graph::CallGraph;
use aclspv_dialects::{func, gpu};
use aclspv_ir::{Module, Op, PassDef};

pub const PASSES: &[PassDef] = &[fences::PASS, rejoin::PASS, dead_ends::PASS, broadcast::PASS];

/// For each item of the module: its barriers, and its calls of functions that reach one.
fn synchronising_ops(module: &Module) -> Vec<Vec<Op>> {
    let mut found = vec![Vec::new(); module.items.len()];
    for index in CallGraph::new(module).callees_first().concat() {
        let body = &module.items[index].body;
        let callee = |op| func::callee(body, op).and_then(|name| module.items.get_index_of(name));
        let synchronises =
            |&op: &Op| body.kind(op) == gpu::BARRIER || callee(op).is_some_and(|at| !found[at].is_empty());
        found[index] = body.walk().into_iter().filter(synchronises).collect();
    }
    found
}
