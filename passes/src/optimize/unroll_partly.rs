//! Unrolls by eight a tiny loop that only reads buffers, such as a dot product whose length comes at run time.
//! Such a loop spends its time waiting for loads and counting, and drivers unroll it by four at most.
//!
//! ```text
//! for (i = 0; i < n; i++)   =>   for (i = 0; i < n - n % 8; i += 8)
//!   sum += x[i]                    sum += x[i]; .. sum += x[i + 7]
//!                                for (; i < n; i++)
//!                                  sum += x[i]
//! ```

use super::{canonicalize, iteration};
use crate::define::function_pass;
use aclspv_plugin::analyses::effects::Memories;
use aclspv_plugin::analyses::loops::{self, Counter, Induction};
use aclspv_plugin::dialects::{arith, keys, mem, scf};
use aclspv_plugin::{Body, Builder, Op, PassDef, PassOption, Traits, Type, Values};

const SIZE: PassOption = PassOption::new("size", 18, "The most operations in such a loop.");
const FACTOR: u64 = 8;
/// How many loops of one function may grow so.
const MAX_LOOPS: usize = 8;

pub const PASS: PassDef = function_pass(
    "unroll-partly",
    "Unrolls by eight the tiny loops that only read buffers, and whose length is not known.",
    |pass, body, around| {
        let size = pass.argument(&SIZE) as usize;
        let found = body.walk().into_iter().filter(|&op| body.kind(op) == scf::LOOP && is_worth_it(body, op, size));
        let found: Vec<_> = found.take(MAX_LOOPS).collect();
        for &repeat in &found {
            unroll(&mut Builder::before(pass.cx, body, repeat), repeat);
        }
        if !found.is_empty() {
            canonicalize::canonicalize(pass.cx, body, around.module);
        }
        pass.count("loops unrolled", found.len());
        Ok(())
    },
)
.options(&[SIZE])
.needs_gone(&["cf"]);

fn is_worth_it(body: &Body, repeat: Op, size: usize) -> bool {
    let Some(Counter { first, step: 1, limit, is_inclusive: false, .. }) = Counter::of(body, repeat) else {
        return false;
    };
    // A walk from a place that varies, such as a row of a sparse matrix, is often shorter than one round.
    let has_open_length = body.as_constant(first).is_some()
        && body.as_constant(limit).is_none()
        && !loops::is_defined_inside(body, limit, repeat);
    let inside = body.walk_inside(repeat);
    let reads_buffer = |&op: &Op| {
        body.kind(op) == mem::LOAD
            && !mem::is_volatile(body, op)
            && Memories::behind(body, mem::accessed_pointer(body, op)).meets(Memories::GLOBAL)
    };
    let computes = |&op: &Op| body.is(op, Traits::PURE.or(Traits::TERMINATOR)) && !body.is(op, Traits::CONVERGENT);
    // All that is left is the counter's test, and that is the only way out.
    let others = inside.iter().filter(|op| !reads_buffer(op) && !computes(op)).count();
    let is_free = !body.attrs(repeat).has(keys::UNROLL);
    is_free && has_open_length && inside.len() <= size && others == 1 && inside.iter().any(reads_buffer)
}

/// Puts a loop of whole rounds before `repeat`, which then runs the iterations that are left.
fn unroll(b: &mut Builder, repeat: Op) {
    let Some(Counter { variable, first, limit, test, is_signed, .. }) = Counter::of(b.body, repeat) else { return };
    let Some(Induction { index, .. }) = Induction::of(b.body, repeat, variable) else { return };
    let less = if is_signed { arith::SLT } else { arith::ULT };
    let length = b.apply(arith::SUBI, &[limit, first]);
    let left_over = b.apply_with(arith::ANDI, length, FACTOR - 1);
    let choices = [b.apply(less, &[first, limit]), b.apply(arith::SUBI, &[limit, left_over]), first];
    let end = b.apply(arith::SELECT, &choices);

    // The copies' own ways out are never taken, but they need somewhere to lead until they are folded.
    let (outer, results) = (iteration::scope_for(b, repeat), Values::from(b.body.results(repeat)));
    let initial = Values::from(b.body.operands(repeat));
    let b = &mut b.inside(outer);
    let (rounds, block) = scf::repeat(b, &initial, &b.body.types(&initial));
    let start = Values::from(b.body.arguments(block));
    let inner = &mut b.inside(block);
    let goes_on = inner.apply(less, &[start[index], end]);
    scf::jump_if(inner, (goes_on, false), scf::EXIT, &[block], &start);
    let mut variables = start.clone();
    for done in 1..=FACTOR {
        let (next, copies) = iteration::copy(inner, repeat, &variables, outer);
        let yes = inner.constant(Type::BOOL, 1);
        inner.body.replace_uses(copies.value(inner.body.result(test)), yes);
        variables = next;
        variables[index] = inner.apply_with(arith::ADDI, start[index], done);
    }
    inner.jump(scf::CONTINUE, &variables, &[block]);

    let after_rounds = Values::from(b.body.results(rounds));
    b.body.set_operands(repeat, &after_rounds);
    b.body.move_op(repeat, b.place);
    scf::yield_values(b, &results);
}
