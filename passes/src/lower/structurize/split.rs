//! A branch may sit deep inside a block. What follows it is then no part of the cycle that it closes, so it gets a block
//! of its own. Invariant: a barrier after a loop made of branches stays after that loop.
//!
//! ```text
//! ^again:                             ^again:
//!   scf.if %c { cf.br ^again }   =>     scf.if %c { cf.br ^again }
//!   gpu.barrier                         cf.br ^after
//!                                     ^after:
//!                                       gpu.barrier
//! ```

use aclspv_common::Loc;
use aclspv_dialects::{cf, func, scf};
use aclspv_ir::{Block, Body, Builder, Context, Op, Place, Region, Traits};

pub fn after_branches(cx: &mut Context, body: &mut Body, region: Region) {
    // No cycle passes through the entry block.
    let mut pending = body.blocks(region)[1..].to_vec();
    while let Some(block) = pending.pop() {
        for op in body.ops(block).collect::<Vec<_>>().into_iter().rev() {
            let inside = body.walk_inside(op);
            let branches = |&op: &Op| body.kind(op) == cf::BR && body.region_of(body.successors(op)[0]) == region;
            let Some(rest) = body.next(op).filter(|_| inside.iter().any(branches)) else { continue };
            let may_converge = |&op: &Op| body.is(op, Traits::CONVERGENT) || body.kind(op) == func::CALL;
            let is_plain = matches!(body.kind(op), scf::IF | scf::SWITCH | scf::SCOPE) && body.results(op).is_empty();
            let must_open = is_plain && inside.iter().any(may_converge);
            if must_open || !body.is(rest, Traits::TERMINATOR) {
                let after = body.add_block(region, &[]);
                body.move_tail(rest, Place::End(after));
                branch_to(cx, body, block, after, body.loc(op));
                if must_open {
                    pending.extend(open(cx, body, op, region, after));
                }
            }
        }
    }
}

/// Moves what the arms of `construct` hold to new blocks of `region`, which it gives. They go on at `after`.
fn open(cx: &mut Context, body: &mut Body, construct: Op, region: Region, after: Block) -> Vec<Block> {
    for exit in scf::exits(body, construct).collect::<Vec<_>>() {
        body.set_def(exit, cx.def(cf::BR));
        body.set_successors(exit, &[after]);
    }
    let arms: Vec<Block> = body.inner_blocks(construct).collect();
    let move_out = |arm: Block| {
        let block = body.add_block(region, &[]);
        if let Some(first) = body.first(arm) {
            body.move_tail(first, Place::End(block));
        }
        branch_to(cx, body, arm, block, body.loc(construct));
        block
    };
    arms.into_iter().map(move_out).collect()
}

fn branch_to(cx: &mut Context, body: &mut Body, from: Block, to: Block, loc: Loc) {
    Builder::at_end(cx, body, from, loc).jump(cf::BR, &[], &[to]);
}
