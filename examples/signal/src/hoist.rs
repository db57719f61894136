//! A loop pass. The built-in `licm` moves only what is pure, and this moves loads too.

use aclspv_plugin::analyses::effects::Memories;
use aclspv_plugin::analyses::{alias, loops};
use aclspv_plugin::dialects::{mem, scf};
use aclspv_plugin::*;

/// The most iterations that are counted to show that a loop runs at all.
const MAX_TRIPS: usize = 4096;

pub const PASS: PassDef = function_pass("hoist-loads", "Moves loads out of the loops that cannot change them.", hoist);

fn hoist(pass: &mut PassContext, body: &mut Body, around: Surroundings) -> Result<()> {
    pass.run_on("licm", body, around)?;
    for repeat in body.walk().into_iter().rev() {
        if body.kind(repeat) != scf::LOOP {
            continue;
        }
        for load in unconditional_loads(body, repeat) {
            let pointer = mem::Load::at(body, load).pointer;
            if loops::is_defined_inside(body, pointer, repeat) {
                continue;
            }
            if body.walk_inside(repeat).into_iter().any(|op| may_change(body, around, op, pointer)) {
                pass.remark(body.loc(load), "this load stays in its loop, which may change what it reads");
            } else {
                body.move_op(load, Place::Before(repeat));
                pass.count("loads hoisted", 1);
            }
        }
    }
    Ok(())
}

fn may_change(body: &Body, around: Surroundings, op: Op, pointer: Value) -> bool {
    let is_plain_write = body.is(op, Traits::WRITES) && !body.is(op, Traits::ATOMIC);
    Memories::changed_by(body, op).meets(Memories::behind(body, pointer))
        && (!is_plain_write || body.written_pointers(op).any(|to| alias::may_alias(body, around, to, pointer)))
}

/// The loads that are sure to run: the loop's counter passes its first test, and nothing else leaves before them.
fn unconditional_loads(body: &Body, repeat: Op) -> Vec<Op> {
    let Some(counter) = loops::Counter::of(body, repeat) else { return Vec::new() };
    let is_test = |op| scf::If::of(body, op).is_some_and(|it| it.condition == body.result(counter.test));
    let runs = loops::trip_count(body, repeat, MAX_TRIPS).is_some_and(|trips| trips > 0);
    let straight = body.ops(body.arm(repeat, 0)).take_while(|&op| body.regions(op).is_empty() || runs && is_test(op));
    straight.filter(|&op| body.kind(op) == mem::LOAD && !mem::is_volatile(body, op)).collect()
}
