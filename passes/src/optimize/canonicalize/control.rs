//! Simplifications of one construct. Each does nothing where it does not apply.

use aclspv_plugin::analyses::{cost, loops};
use aclspv_plugin::dialects::{arith, scf};
use aclspv_plugin::{Attrs, Body, Builder, Flow, Join, Op, Place, Traits, Value, Values};

/// What both arms of an `if` may cost together, for running both to be cheaper than a branch.
const SPECULATION_BUDGET: u32 = 6;

/// An `if` or a switch on a constant becomes a scope.
pub fn choose_known_arm(b: &mut Builder, op: Op) {
    if !matches!(b.body.kind(op), scf::IF | scf::SWITCH) {
        return;
    }
    let [selector] = b.body.first_operands(op);
    let (selector, last) = (b.body.as_constant(selector), b.body.regions(op).len() - 1);
    let chosen = match selector {
        Some(bits) if b.body.kind(op) == scf::IF => usize::from(bits == 0),
        Some(bits) => scf::cases(b.body, op).iter().position(|case| case.contains(&bits)).unwrap_or(last),
        None if last == 0 => 0,
        None => return,
    };
    (0..=last).filter(|&arm| arm != chosen).for_each(|arm| b.body.clear_block(b.body.arm(op, arm)));
    b.body.set_regions(op, &[b.body.regions(op)[chosen]]);
    become_scope(b, op);
}

/// A loop that never continues becomes a scope.
pub fn dissolve_single_iteration(b: &mut Builder, op: Op) -> bool {
    let runs_once = b.body.kind(op) == scf::LOOP && scf::continues(b.body, op).next().is_none();
    if runs_once {
        drop_constant_loop_variables(b.body, op);
        become_scope(b, op);
    }
    runs_once
}

fn become_scope(b: &mut Builder, op: Op) {
    b.body.set_def(op, b.cx.def(scf::SCOPE));
    b.body.set_operands(op, &[]);
    *b.body.attrs_mut(op) = Attrs::NONE;
}

/// A loop variable that keeps its first value is that value.
pub fn drop_constant_loop_variables(body: &mut Body, op: Op) -> bool {
    if body.flow(op) != Flow::Loop {
        return false;
    }
    let mut dropped = Values::new();
    for (index, variable) in Values::from(body.arguments(body.arm(op, 0))).into_iter().enumerate() {
        let first = body.operand(op, index);
        let is_kept = |next: Value| next == variable || next == first || body.is_undef(next);
        if scf::continues(body, op).all(|jump| is_kept(body.operand(jump, index))) {
            body.replace_uses(variable, first);
            dropped.push(variable);
        }
    }
    dropped.sort_unstable();
    body.retain_receivers(Join::Arguments(body.arm(op, 0)), |variable| dropped.binary_search(&variable).is_err());
    !dropped.is_empty()
}

/// A result for which every exit gives one value from outside is that value.
pub fn drop_constant_results(body: &mut Body, construct: Op) {
    let exits: Vec<Op> = scf::exits(body, construct).collect();
    let mut unused = Values::new();
    for (index, result) in Values::from(body.results(construct)).into_iter().enumerate() {
        let mut given = exits.iter().map(|&exit| body.operand(exit, index)).filter(|&value| !body.is_undef(value));
        let first = given.next();
        if given.all(|other| Some(other) == first)
            && first.is_none_or(|value| !loops::is_defined_inside(body, value, construct))
        {
            let value = first.unwrap_or_else(|| body.undef(body.ty(result)));
            body.replace_uses(result, value);
        }
        if !body.is_used(result) {
            unused.push(result);
        }
    }
    unused.sort_unstable();
    body.retain_receivers(Join::Results(construct), |result| unused.binary_search(&result).is_err());
}

/// Erases what follows a construct that is never left by its own end.
pub fn cut_off_after(b: &mut Builder, construct: Op) {
    if b.body.next(construct).is_none_or(|next| b.body.kind(next) != scf::UNREACHABLE) {
        b.body.erase_after(construct);
        b.inside(b.body.block_of(construct)).jump(scf::UNREACHABLE, &[], &[]);
    }
}

/// Runs both arms of a small `if`, and selects the results.
pub fn convert_to_selects(b: &mut Builder, branch: Op) -> bool {
    let arms = [0, 1].map(|arm| b.body.arm(branch, arm));
    let mut spent = 0;
    let is_cheap = |op: Op| {
        spent += if scf::is_yield(b.body, op) { 0 } else { cost::of_op(b.body, op) };
        spent <= SPECULATION_BUDGET && (b.body.is(op, Traits::PURE) || scf::is_yield(b.body, op))
    };
    if !arms.iter().flat_map(|&arm| b.body.ops(arm)).all(is_cheap) {
        return false;
    }
    let [yes, no] = arms.map(|arm| {
        while let Some(op) = b.body.first(arm).filter(|&op| !scf::is_yield(b.body, op)) {
            b.body.move_op(op, Place::Before(branch));
        }
        b.body.last(arm).map_or_else(Values::new, |exit| b.body.operands(exit).into())
    });
    let condition = scf::If::at(b.body, branch).condition;
    let results: Values =
        yes.into_iter().zip(no).map(|(yes, no)| b.apply(arith::SELECT, &[condition, yes, no])).collect();
    b.body.replace(branch, &results);
    true
}
