//! To WGSL, invocations that part at a `continue` never meet again in that loop, so it refuses the next iteration's
//! barrier. They do meet at the end of a scope. Returns are treated alike.
//!
//! ```text
//! loop { barrier; if %varying { continue }; work; continue }
//!     =>    loop { scope { barrier; if %varying { exit }; work; exit }; continue }
//! ```

use super::{early_returns, synchronising_ops};
use aclspv_analysis::uniformity::{Level, Rules, Uniformity};
use aclspv_common::diagnostic::Result;
use aclspv_common::options::ShadingLanguage;
use aclspv_dialects::{func, scf};
use aclspv_ir::{Block, Body, Builder, Context, Module, Op, PassContext, PassDef, Place, Run, Values};
use indexmap::IndexSet;

pub const PASS: PassDef = PassDef::new(
    "rejoin-jumps",
    "For WebGPU, leads the divergent continues and returns around a barrier to one place, where WGSL sees them meet.",
    Run::Module(rejoin_jumps),
)
.needs_gone(&["cf"]);

fn rejoin_jumps(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    // Only for WGSL is a barrier that stays divergent an error, which the spare work-items rely on.
    if pass.options.shading_language == Some(ShadingLanguage::Wgsl) {
        early_returns::defer(pass.cx, module);
    }
    let synchronising = if pass.options.is_for_webgpu() { synchronising_ops(module) } else { Vec::new() };
    if synchronising.iter().all(Vec::is_empty) {
        return Ok(());
    }
    let uniformity = Uniformity::new(module, Rules::Semantic);
    for ((index, item), ops) in module.items_mut().enumerate().zip(synchronising).filter(|(_, ops)| !ops.is_empty()) {
        let body = &mut item.body;
        let around = ops.iter().flat_map(|&op| body.ancestors(op));
        let loops: IndexSet<Op> = around.filter(|&op| body.kind(op) == scf::LOOP).collect();
        let continues = loops.into_iter().map(|repeat| (body.arm(repeat, 0), scf::continues(body, repeat).collect()));
        let returns = body.walk().into_iter().filter(|&op| body.kind(op) == func::RETURN).collect();
        for (block, jumps) in continues.chain([(body.entry(), returns)]).collect::<Vec<(Block, Vec<Op>)>>() {
            if jumps.len() > 1 && jumps.iter().any(|&jump| uniformity.function(index).control(jump) == Level::Varying) {
                rejoin(pass.cx, body, block, &jumps);
                pass.count("jumps rejoined", jumps.len());
            }
        }
    }
    Ok(())
}

/// Puts all of `block` in a scope, and makes `jumps`, which have one target, leave it for one such jump after it.
fn rejoin(cx: &mut Context, body: &mut Body, block: Block, jumps: &[Op]) {
    let Some(first) = body.first(block) else { return };
    let (kind, successors) = (body.kind(jumps[0]), body.successors(jumps[0]).to_vec());
    let carried = body.types(body.operands(jumps[0]));
    let mut b = Builder::before(cx, body, first);
    let (scope, inside) = scf::scope(&mut b, &carried);
    b.body.move_tail(first, Place::End(inside));
    for &jump in jumps {
        b.body.set_def(jump, b.cx.def(scf::EXIT));
        b.body.set_successors(jump, &[inside]);
    }
    let results = Values::from(b.body.results(scope));
    b.inside(block).jump(kind, &results, &successors);
}
