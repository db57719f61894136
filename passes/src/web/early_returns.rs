//! Many kernels return from their spare work-items before a barrier. GPUs take that, but WGSL refuses it.
//! So those work-items stay until the last barrier, and do nothing on the way.
//!
//! ```text
//! if %spare { return }          %is_active = not %spare
//! store                   =>    if %is_active { store }
//! barrier                       barrier
//! rest                          if not %is_active { return }
//!                               rest
//! ```
//!
//! It proves nothing. `broadcast-conditions` still refuses each barrier that the whole group may not reach.

use super::group::{first_does, local_barrier, local_word, word_in};
use super::synchronising_ops;
use aclspv_analysis::uniformity::{Level, Rules, Uniformity};
use aclspv_dialects::{arith, func, gpu, mem, scf};
use aclspv_ir::{Attrs, Block, Body, Builder, Context, Module, Name, Op, Place, Space, Traits, Type, Value, Values};
use rustc_hash::FxHashSet;

/// Puts off the returns that stand directly in a kernel, under a condition that varies, before one of its barriers.
pub fn defer(cx: &mut Context, module: &mut Module) {
    let synchronising = synchronising_ops(module);
    let has_early_return = |index: &usize| {
        let (item, barriers) = (&module.items[*index], &synchronising[*index]);
        // A function that waits at a barrier would do its other work for the spare work-items too.
        func::is_kernel(item)
            && barriers.iter().all(|&op| item.body.kind(op) == gpu::BARRIER)
            && steps(&item.body, barriers).into_iter().any(|op| returning_arm(&item.body, op).is_some())
    };
    let kernels = Vec::from_iter((0..module.items.len()).filter(has_early_return));
    if kernels.is_empty() {
        return;
    }
    let uniformity = Uniformity::new(module, Rules::Semantic);
    let ballot_box = ["is_any_active", "was_any_active"].map(|name| module.unused_name(name));
    let mut vote_place = None;
    for index in kernels {
        let (body, barriers) = (&mut module.items[index].body, &synchronising[index]);
        let waiting = barriers.iter().flat_map(|&op| body.ancestors(op).chain([op])).collect::<FxHashSet<Op>>();
        let steps = steps(body, barriers);
        let is_guard = |body: &Body, op| !waiting.contains(&op) && returning_arm(body, op).is_some();
        let varies = |op| uniformity.function(index).value(scf::selector(body, op)) == Level::Varying;
        let Some(first) = steps.iter().position(|&op| is_guard(body, op) && varies(op)) else { continue };

        let (mut is_active, mut has_voted) = (stay(cx, body, steps[first]), false);
        for &op in &steps[first + 1..] {
            if is_guard(body, op) {
                let stays = stay(cx, body, op);
                let is_still_active = Builder::before(cx, body, op).apply(arith::ANDI, &[is_active, stays]);
                run_only_if(cx, body, op, is_active);
                (is_active, has_voted) = (is_still_active, false);
                continue;
            }
            let is_waiting_loop = |inner| body.kind(inner) == scf::LOOP && waiting.contains(&inner);
            if !has_voted && body.walk_inside(op).into_iter().chain([op]).any(is_waiting_loop) {
                return_if_none_is_active(&mut Builder::before(cx, body, op), is_active, &ballot_box);
                (has_voted, vote_place) = (true, Some(body.loc(op)));
            }
            silence(cx, body, op, is_active, &waiting);
        }
        let last = steps[steps.len() - 1];
        let (after, loc) = (body.after(last), body.loc(last));
        scf::jump_if(&mut Builder::new(cx, body, after, loc), (is_active, false), func::RETURN, &[], &[]);
    }
    if let Some(loc) = vote_place {
        for name in ballot_box {
            module.insert(local_word(cx, name, loc));
        }
    }
}

/// The operations of the function's own block, as far as the one that is or holds the last barrier.
fn steps(body: &Body, barriers: &[Op]) -> Vec<Op> {
    let Some(&barrier) = barriers.last() else { return Vec::new() };
    let last = body.ancestors(barrier).last().unwrap_or(barrier);
    body.ops(body.entry()).take_while(|&op| op != last).chain([last]).collect()
}

/// The index of the arm of an `if` that ends in a return.
fn returning_arm(body: &Body, op: Op) -> Option<usize> {
    let returns = |block: Block| body.terminator(block).is_some_and(|end| body.kind(end) == func::RETURN);
    body.inner_blocks(op).position(returns).filter(|_| body.kind(op) == scf::IF)
}

/// Takes the return out of an `if`, and gives the condition under which it would not have been reached.
fn stay(cx: &mut Context, body: &mut Body, guard: Op) -> Value {
    let arm = returning_arm(body, guard).expect("it is a guard");
    let (end, results) = (body.terminator(body.arm(guard, arm)).expect("it returns"), zeros_for(body, guard));
    scf::yield_values(&mut Builder::before(cx, body, end), &results);
    body.erase(end);
    let condition = scf::selector(body, guard);
    if arm == 0 { arith::not(&mut Builder::before(cx, body, guard), condition) } else { condition }
}

/// Keeps the spare work-items from all that `op` does, but for its barriers and the control flow that leads to them.
fn silence(cx: &mut Context, body: &mut Body, op: Op, is_active: Value, waiting: &FxHashSet<Op>) {
    let is_branch = scf::is_construct(body, op) && body.kind(op) != scf::LOOP;
    if waiting.contains(&op) || is_branch && is_left_by_a_jump(body, op) {
        for inner in Vec::from_iter(body.inner_blocks(op).flat_map(|block| body.ops(block))) {
            silence(cx, body, inner, is_active, waiting);
        }
    } else if !is_harmless(body, op) {
        run_only_if(cx, body, op, is_active);
    }
}

fn is_left_by_a_jump(body: &Body, construct: Op) -> bool {
    body.walk_inside(construct).into_iter().any(|op| match body.kind(op) {
        scf::EXIT | scf::CONTINUE => body.ancestors(construct).any(|outer| outer == scf::target(body, op)),
        kind => kind == func::RETURN,
    })
}

/// Whether every work-item may run it. Its results then stay as uniform as they were.
fn is_harmless(body: &Body, op: Op) -> bool {
    match body.kind(op) {
        mem::ADDRESS | mem::ALLOCA | mem::ELEMENT => true,
        // WGSL keeps a stray load within its buffer, and nothing writes to this one.
        mem::LOAD => body.ty(mem::accessed_pointer(body, op)).space() == Some(Space::Constant),
        _ => body.is(op, Traits::TERMINATOR) || body.is(op, Traits::PURE) && !body.is(op, Traits::CONVERGENT),
    }
}

/// Puts `op` under an `if`. Where it does not run, its results are zeros.
fn run_only_if(cx: &mut Context, body: &mut Body, op: Op, condition: Value) {
    let (results, zeros) = (Values::from(body.results(op)), zeros_for(body, op));
    let b = &mut Builder::before(cx, body, op);
    let types = b.body.types(&results);
    let (branch, [then, otherwise]) = scf::branch(b, condition, &types);
    for (index, &result) in results.iter().enumerate() {
        b.body.replace_uses(result, b.body.results(branch)[index]);
    }
    b.body.move_op(op, Place::End(then));
    scf::yield_values(&mut b.inside(then), &results);
    scf::yield_values(&mut b.inside(otherwise), &zeros);
}

fn zeros_for(body: &mut Body, op: Op) -> Values {
    body.types(body.results(op)).into_iter().map(|ty| body.constant(ty, 0)).collect()
}

/// A loop with a barrier takes all work-items through the same iterations. It is sure to end only if one of them
/// would have come to it anyway, so a group that has none returns first.
fn return_if_none_is_active(b: &mut Builder, is_active: Value, ballot_box: &[Name; 2]) {
    let [votes, outcome] = ballot_box.clone().map(|name| word_in(b, name));
    let [zero, one] = [0, 1].map(|bits| b.constant(Type::I32, bits));
    first_does(b, |b| _ = b.create(mem::ATOMIC_STORE, &[votes, zero], &[], Attrs::NONE));
    local_barrier(b);
    let vote = b.apply(arith::SELECT, &[is_active, one, zero]);
    b.apply(mem::ATOMIC_OR, &[votes, vote]);
    local_barrier(b);
    // An atomic's result counts as varying, so it is handed on through a plain word.
    first_does(b, |b| {
        let any = b.value(mem::ATOMIC_LOAD, &[votes], Type::I32, Attrs::NONE);
        mem::store(b, outcome, any, 4);
    });
    local_barrier(b);
    let any = mem::load(b, outcome, Type::I32, 4);
    let is_none = b.apply(arith::EQ, &[any, zero]);
    scf::jump_if(b, (is_none, true), func::RETURN, &[], &[]);
}
