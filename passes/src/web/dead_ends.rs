//! WGSL cannot say that a place is never reached, and refuses a loop that has no exit.
//! So such a place goes on to the end of its construct, and such a loop gets an exit that is never taken.
//!
//! ```text
//! loop { work; continue }                   =>    loop { if false { exit }; work; continue }
//! if %c { unreachable } else { yield %x }   =>    if %c { yield undef } else { yield %x }
//! ```

use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_dialects::scf;
use aclspv_ir::{Body, Builder, Op, PassContext, PassDef, Run, Surroundings, Type, Values};

pub const PASS: PassDef = PassDef::new(
    "open-dead-ends",
    "For the web, gives endless loops an exit, and lets the places that nothing reaches go on.",
    Run::Function(open_dead_ends),
)
.needs_gone(&["cf"]);

fn open_dead_ends(pass: &mut PassContext, body: &mut Body, _: Surroundings) -> Result<()> {
    if pass.options.profile.api != Api::WebGpu {
        return Ok(());
    }
    for op in body.walk() {
        match (body.kind(op), body.parent(body.block_of(op))) {
            (scf::LOOP, _) if scf::exits(body, op).next().is_none() => {
                let (block, results) = (body.arm(op, 0), undefined_results(body, op));
                let (top, loc, never) = (body.start_of(block), body.loc(op), body.constant(Type::BOOL, 0));
                scf::jump_if(&mut Builder::new(pass.cx, body, top, loc), (never, true), scf::EXIT, &[block], &results);
            }
            (scf::UNREACHABLE, Some(construct)) => {
                let results = undefined_results(body, construct);
                scf::yield_values(&mut Builder::before(pass.cx, body, op), &results);
                body.erase(op);
            }
            _ => {}
        }
    }
    Ok(())
}

fn undefined_results(body: &mut Body, construct: Op) -> Values {
    body.types(body.results(construct)).into_iter().map(|ty| body.undef(ty)).collect()
}
