//! Leaves only the jumps that SPIR-V has: a yield, a break of the innermost loop or switch, and a break or continue of
//! the innermost loop. Scopes become plain nesting where they can, and a switch with one arm where they cannot.
//! Invariant: no operation is copied, and none changes the set of invocations that reach it together.
//!
//! ```text
//! scf.scope { ^done:                         %code = scf.loop : i32 { ^again:
//!   scf.loop {                          =>     scf.if %c { scf.exit ^again(1) } ..
//!     scf.if %c { scf.exit ^done } ..        }
//!   }                                        scf.if (%code == 1) {} else { rest() }
//!   rest()
//! }
//! ```

mod dissolve;
mod relay;

use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_dialects::{keys, scf};
use aclspv_ir::{
    Attr, Block, Body, Builder, Context, Op, PassContext, PassDef, Place, Run, SideTable, Surroundings, Type, Values,
};

pub const PASS: PassDef = PassDef::new(
    "lower-exits",
    "Restructures far exits, or relays them one construct at a time, so that SPIR-V can say each jump.",
    Run::Function(lower_exits),
)
.needs_gone(&["cf"])
.leaves_gone(&["scf.scope"]);

fn lower_exits(pass: &mut PassContext, body: &mut Body, _: Surroundings) -> Result<()> {
    let mut scopes = Vec::new();
    for op in body.walk() {
        match body.kind(op) {
            scf::SCOPE => scopes.push(op),
            scf::IF => scopes.extend(enclose_if_left_early(pass.cx, body, op)),
            _ => {}
        }
    }
    dissolve::all_that_can_be(pass.cx, body, &mut scopes);
    // In WGSL, a break inside a switch always leaves the switch.
    let breaks_cross_switches = pass.options.profile.api != Api::WebGpu;
    let relayed = relay::far_jumps(pass.cx, body, breaks_cross_switches);
    pass.count("relayed jumps", relayed);

    shrink(body, &scopes);
    dissolve::all_that_can_be(pass.cx, body, &mut scopes);
    for scope in scopes {
        let selector = body.constant(Type::I32, 0);
        body.set_def(scope, pass.cx.def(scf::SWITCH));
        body.set_operands(scope, &[selector]);
        body.attrs_mut(scope).set(keys::CASES, Attr::List([].into()));
    }
    Ok(())
}

/// The block of `construct` that holds `op`, which is the one that a jump from there names.
fn arm_around(body: &Body, construct: Op, op: Op) -> Block {
    if body.regions(construct).len() == 1 {
        return body.arm(construct, 0);
    }
    let mut blocks = std::iter::once(op).chain(body.ancestors(op)).map(|op| body.block_of(op));
    blocks.find(|&block| body.parent(block) == Some(construct)).expect("the construct holds the operation")
}

/// An `if` can be left only from the end of its arms, so a scope around it takes its other exits.
fn enclose_if_left_early(cx: &mut Context, body: &mut Body, op: Op) -> Option<Op> {
    let early: Vec<Op> = scf::exits(body, op).filter(|&exit| !scf::is_yield(body, exit)).collect();
    if early.is_empty() {
        return None;
    }
    let results = Values::from(body.results(op));
    let mut b = Builder::before(cx, body, op);
    let (scope, inside) = scf::scope(&mut b, &[]);
    b.body.move_op(op, Place::End(inside));
    b.body.set_results(scope, &results);
    b.body.set_results(op, &[]);
    let inner: Values = results.iter().map(|&result| b.body.add_result(op, b.body.ty(result))).collect();
    scf::yield_values(&mut b.inside(inside), &inner);
    early.into_iter().rev().for_each(|exit| body.set_successors(exit, &[inside]));
    Some(scope)
}

/// Moves out of each scope what comes before its first exit. A deep chain of scopes, such as the cases of a switch that
/// fall through, so becomes a row. `scopes` has the outer ones first.
fn shrink(body: &mut Body, scopes: &[Op]) {
    if scopes.is_empty() {
        return;
    }
    let mut order = SideTable::<Op, usize>::default();
    for (number, op) in body.walk().into_iter().enumerate() {
        order[op] = number;
    }
    for &scope in scopes {
        let first_exit = scf::exits(body, scope).map(|exit| order[exit]).min().unwrap_or(0);
        let precedes_it = |body: &Body, op: Op| body.next(op).is_some_and(|next| order[next] <= first_exit);
        while let Some(op) = body.first(body.arm(scope, 0)).filter(|&op| precedes_it(body, op)) {
            body.move_op(op, Place::Before(scope));
        }
    }
}
