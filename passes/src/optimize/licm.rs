//! Moves what a loop computes alike in every iteration to before it.
//! What stands inside a branch stays there: a value that is seldom needed should not hold a register throughout.
//!
//! ```text
//! scf.loop {                      %t = arith.muli %a, %b
//!   %t = arith.muli %a, %b   =>   scf.loop {
//!   use(%t) ..                      use(%t) ..
//! }                               }
//! ```

use crate::define::function_pass;
use aclspv_plugin::dialects::scf;
use aclspv_plugin::{Block, Body, Flow, Op, PassDef, Place, Traits};

pub const PASS: PassDef = function_pass(
    "licm",
    "Hoists pure operations out of the loops that do not change their operands.",
    |pass, body, _| {
        // Inner loops go first, so that what leaves one can leave the next.
        for op in body.walk().into_iter().rev() {
            if body.flow(op) == Flow::Loop {
                pass.count("operations hoisted", hoist(body, op, &mut vec![body.arm(op, 0)]));
            }
        }
        Ok(())
    },
)
.needs_gone(&["cf"]);

/// `inside` holds the blocks from the loop's own to the one to search. Returns how many operations moved.
fn hoist(body: &mut Body, repeat: Op, inside: &mut Vec<Block>) -> usize {
    let mut hoisted = 0;
    let mut next = inside.last().and_then(|&block| body.first(block));
    while let Some(op) = next {
        next = body.next(op);
        let varies = |&operand| body.defining_block(operand).is_some_and(|block| inside.contains(&block));
        if body.kind(op) == scf::SCOPE {
            inside.push(body.arm(op, 0));
            hoisted += hoist(body, repeat, inside);
            inside.pop();
        } else if body.is(op, Traits::PURE) && body.regions(op).is_empty() && !body.operands(op).iter().any(varies) {
            body.move_op(op, Place::Before(repeat));
            hoisted += 1;
        }
    }
    hoisted
}
