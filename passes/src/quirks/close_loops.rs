//! Mesa's CPU drivers lose what a work-item computed in its last iteration of a loop, if others go on.
//!
//! They run eight work-items as the lanes of one vector, and protect the lanes that have left only where a phi is
//! written. Any other value is computed again, from loads that now give 0. Code after the loop may use such a value
//! because we said so, or because the driver found the same expression on both sides of the exit.
//!
//! So the loop gets a way out at its very top, and nothing in it dominates what follows. That way is taken when an
//! even number is odd. NVIDIA's compiler sees through that, and Mesa does not.
//!
//! ```text
//! scf.loop %start { ^loop(%p):          scf.loop %start, 0 { ^loop(%p, %even):
//!                                         scf.if (%even & 1) { scf.exit ^loop(0) }
//!   %x = mem.load ..                      %x = mem.load ..
//!   scf.if .. { scf.exit ^loop(%x) }      scf.if .. { scf.exit ^loop(%x) }
//!   scf.continue ^loop(%next)             scf.continue ^loop(%next, %even + 2)
//! ```

use super::lockstep::{follows_its_operands, uneven_loops, ways_out};
use aclspv_analysis::loops::is_defined_inside;
use aclspv_common::Quirk;
use aclspv_dialects::{arith, func, scf};
use aclspv_ir::{Body, Builder, Context, Op, PassDef, Run, Type, Values};
use rustc_hash::FxHashSet;

pub const PASS: PassDef = PassDef::new(
    "close-loops",
    "For the quirk `lost-loop-values`: adds an exit that is never taken to the loops that could lose a value.",
    Run::Function(|pass, body, around| {
        if !pass.options.profile.has_quirk(Quirk::LostLoopValues) {
            return Ok(());
        }
        let loops = uneven_loops(body);
        if loops.is_empty() {
            return Ok(());
        }
        let ways_out = ways_out(body);
        for repeat in loops {
            if may_lose_a_value(body, repeat, &ways_out[repeat]) {
                close(pass.cx, body, repeat, &around.item.results);
                pass.count("loops closed", 1);
            }
        }
        Ok(())
    }),
)
.needs_gone(&["cf"]);

fn may_lose_a_value(body: &Body, repeat: Op, ways_out: &[Op]) -> bool {
    ways_out
        .first()
        .is_some_and(|&first| !is_plain_test(body, repeat, first) || lets_a_value_out(body, repeat, ways_out))
}

/// Whether the loop opens like `for (; i < n; ..)`, with `first` as that exit. It is then as good as closed: the driver
/// cannot fold the test away, and what comes before gives the same again in a lane that has left.
fn is_plain_test(body: &Body, repeat: Op, first: Op) -> bool {
    let block = body.arm(repeat, 0);
    let head: FxHashSet<Op> = body.ops(block).take_while(|&op| follows_its_operands(body, op)).collect();
    let Some(guard) = body.ops(block).nth(head.len()).filter(|&op| body.kind(op) == scf::IF) else { return false };
    let condition = scf::If::at(body, guard).condition;
    let [tested] = body.defined_by(condition, arith::XORI).map_or([condition], |not| body.first_operands(not));
    let compares_a_variable = body.defining_op(tested).is_some_and(|test| {
        body.operands(test).iter().any(|&side| !body.ty(side).is_bool() && body.arguments(block).contains(&side))
    });
    // The driver may overwrite a variable as soon as its next value is computed.
    let mut next_values = scf::continues(body, repeat).flat_map(|jump| body.operands(jump));
    let steps_early = next_values.any(|&next| body.defining_op(next).is_some_and(|op| head.contains(&op)));
    compares_a_variable && !steps_early && body.inner_blocks(guard).any(|arm| body.first(arm) == Some(first))
}

/// Whether a value from inside reaches the code after the loop without meeting another in a phi.
fn lets_a_value_out(body: &Body, repeat: Op, ways_out: &[Op]) -> bool {
    let is_inside = |value| body.defining_op(value).is_some() && is_defined_inside(body, value, repeat);
    let is_computed = |index| {
        let given = scf::exits(body, repeat).map(|exit| body.operand(exit, index));
        let mut given = given.filter(|&value| !body.is_undef(value));
        given.next().is_some_and(|first| given.all(|other| other == first) && is_inside(first))
    };
    let returns_one =
        |&op: &Op| body.kind(op) == func::RETURN && body.operands(op).iter().any(|&value| is_inside(value));
    (0..body.results(repeat).len()).any(is_computed) || ways_out.iter().any(returns_one)
}

/// `returned` has the types of the function's results.
fn close(cx: &mut Context, body: &mut Body, repeat: Op, returned: &[Type]) {
    let (block, loc) = (body.arm(repeat, 0), body.loc(repeat));
    let (even, top) = (body.add_argument(block, Type::I32), body.start_of(block));
    let b = &mut Builder::new(cx, body, top, loc);
    let (zero, next) = (b.constant(Type::I32, 0), b.apply_with(arith::ADDI, even, 2));
    b.body.append_operands(repeat, &[zero]);
    for jump in scf::continues(b.body, repeat).collect::<Vec<_>>() {
        b.body.append_operands(jump, &[next]);
    }
    let lowest_bit = b.apply_with(arith::ANDI, even, 1);
    let is_odd = b.apply_with(arith::NE, lowest_bit, 0);

    // Nothing follows a loop that only returns, so the new way out returns too.
    let (jump, to, types) = match scf::exits(b.body, repeat).next() {
        Some(_) => (scf::EXIT, &[block][..], b.body.types(b.body.results(repeat))),
        None => (func::RETURN, &[][..], returned.into()),
    };
    // Zeros, since a driver drops the phi of a value and an undefined one.
    let zeros: Values = types.into_iter().map(|ty| b.constant(ty, 0)).collect();
    scf::jump_if(b, (is_odd, true), jump, to, &zeros);
}
