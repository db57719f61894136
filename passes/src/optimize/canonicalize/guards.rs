//! A *guard* is an `if` of which only one arm comes back, so the code after it could as well be in that arm.
//! A guard that leaves a loop or the function is kept flat. Any other takes in that code, and may then become a select.
//!
//! ```text
//! scf.scope { ^done:                                      scf.scope {
//!   scf.if %c { scf.exit ^done } else { scf.exit }   =>     scf.if %c { scf.exit } else { rest() }
//!   rest()                                                }
//! }
//! ```

use aclspv_plugin::dialects::{func, scf};
use aclspv_plugin::{Block, Body, Builder, Flow, Op, Place, Values};

/// Each guard that is nested adds a level, and SPIR-V has few to spare.
const MAX_NESTED_GUARDS: usize = 6;

struct Guard {
    /// The terminator of the arm that comes back.
    stay: Op,
    /// That of the other.
    leave: Op,
}

fn as_guard(body: &Body, op: Op) -> Option<Guard> {
    if body.kind(op) != scf::IF || scf::exits(body, op).nth(1).is_some() {
        return None;
    }
    let stay = scf::exits(body, op).find(|&exit| scf::is_yield(body, exit))?;
    let leave = body.inner_blocks(op).filter_map(|arm| body.last(arm)).find(|&last| last != stay)?;
    Some(Guard { stay, leave })
}

/// Moves the arm that comes back to after the guard.
pub fn flatten_guard(body: &mut Body, op: Op) {
    let Some(Guard { stay, leave }) = as_guard(body, op) else { return };
    let leaves_for_good = match body.kind(leave) {
        scf::EXIT => body.flow(scf::target(body, leave)) == Flow::Loop,
        kind => matches!(kind, scf::CONTINUE | scf::UNREACHABLE | func::RETURN),
    };
    if leaves_for_good {
        let after = body.after(op);
        while let Some(inner) = body.first(body.block_of(stay)).filter(|&inner| inner != stay) {
            body.move_op(inner, after);
        }
        forward_results(body, op, stay);
    }
}

fn forward_results(body: &mut Body, guard: Op, stay: Op) {
    for index in 0..body.results(guard).len() {
        body.replace_uses(body.results(guard)[index], body.operand(stay, index));
    }
    body.set_results(guard, &[]);
    body.set_operands(stay, &[]);
}

/// Where guards in `block` leave it early, moves the rest of the block into them. Returns whether it did.
pub fn nest_early_exits(b: &mut Builder, block: Block) -> bool {
    let Some(construct) = b.body.parent(block).filter(|&parent| b.body.flow(parent) == Flow::Choice) else {
        return false;
    };
    let exits = b.body.predecessors(block);
    if !(2..=MAX_NESTED_GUARDS + 1).contains(&exits.len())
        || b.body.last(block).is_none_or(|last| !exits.contains(&last))
    {
        return false;
    }
    let is_early_exit = |op| Some((op, as_guard(b.body, op).filter(|guard| exits.contains(&guard.leave))?));
    let guards: Vec<(Op, Guard)> = b.body.ops(block).filter_map(is_early_exit).collect();
    let result_types = b.body.types(b.body.results(construct));

    for (op, Guard { stay, leave }) in guards.iter().rev() {
        let (Some(rest), Some(end)) = (b.body.next(*op), b.body.last(block)) else { continue };
        let staying_arm = b.body.block_of(*stay);
        forward_results(b.body, *op, *stay);
        b.body.erase(*stay);
        b.body.move_tail(rest, Place::End(staying_arm));
        b.body.set_successors(end, &[staying_arm]);
        b.body.set_successors(*leave, &[b.body.block_of(*leave)]);
        let results: Values = result_types.iter().map(|&ty| b.body.add_result(*op, ty)).collect();
        scf::yield_values(&mut b.inside(block), &results);
    }
    !guards.is_empty()
}
