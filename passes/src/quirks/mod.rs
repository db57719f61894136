//! Work-arounds for faults of drivers, one to a file. Each does nothing unless the profile has its [`Quirk`], and none
//! changes what a correct driver computes.
//!
//! The other quirks choose a decoration or a library function. A search for `has_quirk` and `when(quirk` finds them.
//!
//! [`Quirk`]: aclspv_common::Quirk

pub mod byte_swap;
mod close_loops;
pub mod idle_lanes;
mod lockstep;
pub mod narrow_arithmetic;
pub mod one_or_zero;
pub mod signed_compare;

use aclspv_analysis::call_graph::CallGraph;
use aclspv_ir::{Body, Module, PassDef};

pub const PASSES: &[PassDef] = &[
    close_loops::PASS,
    idle_lanes::PASS,
    signed_compare::PASS,
    narrow_arithmetic::PASS,
    byte_swap::PASS,
    one_or_zero::PASS,
];

/// For each item, whether `holds` is true of it or of any function that it calls.
fn reach(module: &Module, holds: impl Fn(&Body) -> bool) -> Vec<bool> {
    let mut found: Vec<bool> = module.items.values().map(|item| !item.body.is_empty() && holds(&item.body)).collect();
    if found.contains(&true) {
        let graph = CallGraph::new(module);
        for caller in graph.callees_first().into_iter().flatten() {
            found[caller] |= graph.callees(caller).any(|callee| found[callee]);
        }
    }
    found
}
