//! Removes a scope by making its exits the ends of the constructs that hold them: what follows an early exit moves into
//! the other arm, and a loop that ends the scope takes the scope's exits as its own.
//!
//! ```text
//! scf.scope { ^done:                                 =>   scf.if %c { scf.exit } else { rest() }
//!   scf.if %c { scf.exit ^done } else { scf.exit }
//!   rest()
//! }
//! ```

use super::arm_around;
use aclspv_dialects::scf;
use aclspv_ir::{Block, Body, Builder, Context, Op, Place, Values};
use rustc_hash::FxHashMap;

/// A longer run of early exits keeps its scope, and stays flat.
const MAX_ADDED_DEPTH: usize = 6;
/// A scope with an exit deeper than this is kept.
const MAX_EXIT_DEPTH: usize = 32;

/// `scopes` has the outer ones first. Those that stay are left in it.
pub fn all_that_can_be(cx: &mut Context, body: &mut Body, scopes: &mut Vec<Op>) {
    for &scope in scopes.iter().rev() {
        if !body.is_erased(scope)
            && let Some(plan) = Plan::of(body, scope)
        {
            plan.end_with_yield(cx, body, plan.inside);
            scf::splice(body, scope);
        }
    }
    scopes.retain(|&scope| !body.is_erased(scope));
}

struct Plan {
    scope: Op,
    inside: Block,
    /// The exits from the scope that each construct holds.
    held: FxHashMap<Op, Vec<Op>>,
}

impl Plan {
    fn of(body: &Body, scope: Op) -> Option<Plan> {
        let mut plan = Plan { scope, inside: body.arm(scope, 0), held: FxHashMap::default() };
        for exit in scf::exits(body, scope) {
            for (depth, holder) in body.ancestors(exit).take_while(|&op| op != scope).enumerate() {
                if depth == MAX_EXIT_DEPTH {
                    return None;
                }
                plan.held.entry(holder).or_default().push(exit);
            }
        }
        (plan.added_depth(body, plan.inside, true)? <= MAX_ADDED_DEPTH).then_some(plan)
    }

    fn is_exit(&self, body: &Body, op: Op) -> bool {
        body.kind(op) == scf::EXIT && body.successors(op)[0] == self.inside
    }

    /// How much deeper `block` would nest, or `None` if code would have to be copied.
    /// `ends_scope` says that nothing runs between a yield from the block and the end of the scope.
    fn added_depth(&self, body: &Body, block: Block, ends_scope: bool) -> Option<usize> {
        let mut depth = 0;
        for op in body.ops(block).filter(|op| self.held.contains_key(op)) {
            let next = body.next(op)?;
            let ways_on = scf::exits(body, op).count();
            let is_last = ways_on == 0 || self.is_exit(body, next) || ends_scope && scf::is_yield(body, next);
            if body.kind(op) == scf::IF && (is_last || ways_on == 1) {
                let arms = [0, 1].map(|arm| self.added_depth(body, body.arm(op, arm), is_last));
                depth += usize::from(!is_last) + if is_last { arms[0]?.max(arms[1]?) } else { arms[0]? + arms[1]? };
            } else if !is_last {
                return None;
            }
            if is_last {
                break;
            }
        }
        Some(depth)
    }

    /// Makes every exit from the scope within `block` arrive at a yield from `block`, which has no other yield.
    fn end_with_yield(&self, cx: &mut Context, body: &mut Body, block: Block) {
        let Some(op) = body.ops(block).find(|op| self.held.contains_key(op)) else {
            if let Some(exit) = body.last(block).filter(|&last| self.is_exit(body, last)) {
                body.set_successors(exit, &[block]);
            }
            return;
        };
        self.absorb_rest(body, op);
        body.set_results(op, &[]);
        let types = body.types(body.results(self.scope));
        let results: Values = types.into_iter().map(|ty| body.add_result(op, ty)).collect();
        let loc = body.loc(op);
        scf::yield_values(&mut Builder::at_end(cx, body, block, loc), &results);

        if body.kind(op) == scf::IF {
            (0..2).for_each(|arm| self.end_with_yield(cx, body, body.arm(op, arm)));
        } else {
            for &exit in self.held[&op].iter().rev() {
                if !body.is_erased(exit) {
                    body.set_successors(exit, &[arm_around(body, op, exit)]);
                }
            }
        }
    }

    /// Leaves nothing after `op` in its block. If `op` is an `if` with one exit, the rest moves to there. Otherwise the
    /// rest is just an exit from the scope, and each exit of `op` takes over its values.
    fn absorb_rest(&self, body: &mut Body, op: Op) {
        let Some(rest) = body.next(op) else { return };
        let (exits, results): (Vec<Op>, Values) = (scf::exits(body, op).collect(), body.results(op).into());
        if let ([only], scf::IF) = (&exits[..], body.kind(op)) {
            let arm = body.block_of(*only);
            for (index, &result) in results.iter().enumerate() {
                body.replace_uses(result, body.operand(*only, index));
            }
            body.erase(*only);
            return body.move_tail(rest, Place::End(arm));
        }
        for exit in exits {
            let own = |value| results.iter().position(|&result| result == value).map(|at| body.operand(exit, at));
            let values: Values = body.operands(rest).iter().map(|&value| own(value).unwrap_or(value)).collect();
            body.set_operands(exit, &values);
            if body.kind(op) == scf::IF {
                body.set_successors(exit, &[self.inside]);
            }
        }
        body.erase_after(op);
    }
}
