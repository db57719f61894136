//! Unrolls a loop that walks through the lanes of a vector view, such as a `__constant` argument's, by one vector.
//! Each lane is then a constant, where it cost three operations an iteration, and a driver can fetch the vector whole.
//!
//! A *head* runs up to the next vector, a loop takes whole vectors, and a *tail* takes the lanes that are left.
//! A walk that is shorter than a vector takes the loop as it was.
//!
//! ```text
//! for (i = first; i < n; i++)   =>   head: the lanes from first % 4 to 3
//!   use(table[i / 4][i % 4])         for (; n - i > 3; i += 4)
//!                                      use(table[i / 4][0]) .. use(table[i / 4][3])
//!                                    tail: the n - i lanes that are left
//! ```

use super::{canonicalize, iteration};
use crate::define::function_pass;
use aclspv_plugin::analyses::loops::{self, Counter, Induction};
use aclspv_plugin::dialects::{arith, keys, mem, scf};
use aclspv_plugin::{Block, Body, Builder, Op, PassDef, PassOption, Traits, Type, Value, Values};
use std::ops::Range;

const SIZE: PassOption = PassOption::new("size", 40, "The most operations in such a loop. It is copied 16 times.");
/// How many loops of one function may grow so.
const MAX_LOOPS: usize = 8;

pub const PASS: PassDef = function_pass(
    "align-loops",
    "Unrolls the loops that walk through the lanes of vectors, so that each lane is a constant.",
    |pass, body, around| {
        let size = pass.argument(&SIZE) as usize;
        let mut aligned = 0;
        for op in body.walk() {
            if aligned < MAX_LOOPS
                && body.kind(op) == scf::LOOP
                && let Some(walk) = Walk::of(body, op, size)
            {
                walk.align(&mut Builder::before(pass.cx, body, op));
                aligned += 1;
            }
        }
        if aligned > 0 {
            canonicalize::canonicalize(pass.cx, body, around.module);
        }
        pass.count("loops aligned", aligned);
        Ok(())
    },
)
.options(&[SIZE])
.needs_gone(&["cf"]);

/// A loop that counts by one, with an access at a *position* that does too.
struct Walk {
    repeat: Op,
    /// Which of the loop's variables is the counter.
    counted: usize,
    counter: Counter,
    /// The position is the sum of this variable and the `offsets`, which the loop does not change.
    walking: usize,
    offsets: Values,
    /// The access's two indices, which are the position's quotient and remainder by `lanes`.
    vector: Value,
    lane: Value,
    lanes: u64,
}

impl Walk {
    fn of(body: &Body, repeat: Op, size: usize) -> Option<Walk> {
        let counter = Counter::of(body, repeat).filter(|counter| counter.step == 1)?;
        let inside = body.walk_inside(repeat);
        // Invocations may take different heads, so none of them may wait for another.
        let can_copy = |&op: &Op| {
            let is_known = Traits::PURE.or(Traits::READS).or(Traits::WRITES).or(Traits::TRANSPARENT);
            body.is(op, is_known.or(Traits::TERMINATOR))
                && !body.is(op, Traits::CONVERGENT)
                && body.kind(op) != scf::LOOP
        };
        let varies = |value| loops::is_defined_inside(body, value, repeat);
        let is_forbidden = body.attrs(repeat).int(keys::UNROLL) == Some(1);
        if is_forbidden || inside.len() > size || !inside.iter().all(can_copy) || varies(counter.limit) {
            return None;
        }
        let counted = Induction::of(body, repeat, counter.variable)?.index;
        let (walking, offsets, vector, lane, lanes) = inside.iter().find_map(|&op| {
            let &[_, vector, lane] = (body.kind(op) == mem::ELEMENT).then(|| body.operands(op))? else { return None };
            let (position, lanes) = divided(body, vector, lane)?;
            let (variable, offsets) = split_sum(body, position, varies)?;
            let walking =
                Induction::of(body, repeat, variable).filter(|it| body.as_constant(it.step) == Some(1))?.index;
            Some((walking, offsets, vector, lane, lanes))
        })?;
        Some(Walk { repeat, counted, counter, walking, offsets, vector, lane, lanes })
    }

    fn align(&self, b: &mut Builder) {
        let Counter { first, limit, is_signed, is_inclusive, .. } = self.counter;
        let (outer, results) = (iteration::scope_for(b, self.repeat), Values::from(b.body.results(self.repeat)));
        let b = &mut b.inside(outer);

        // An inclusive limit that wraps around here fails the first test, so that loop stays as it was.
        let end = b.apply_with(arith::ADDI, limit, is_inclusive.into());
        let is_entered = b.apply(if is_signed { arith::SLT } else { arith::ULT }, &[first, end]);
        let both = [is_entered, self.fills_a_vector(b, first, end)];
        let is_long = b.apply(arith::ANDI, &both);
        let (_, [long, short]) = scf::branch(b, is_long, &[]);
        self.unrolled(&mut b.inside(long), end, outer);
        scf::yield_values(&mut b.inside(short), &[]);
        b.body.move_op(self.repeat, b.place);
        scf::yield_values(b, &results);
    }

    /// Runs the loop up to `end`, and leaves `outer` as the loop would have been left.
    fn unrolled(&self, b: &mut Builder, end: Value, outer: Block) {
        let first = Values::from(b.body.operands(self.repeat));
        let position = self.position(b, &first);
        let first_lane = b.apply_with(arith::ANDI, position, self.lanes - 1);
        let after_head = self.partial(b, &first, first_lane, |lane| lane..self.lanes, outer);

        let (repeat, block) = scf::repeat(b, &after_head, &b.body.types(&first));
        let variables = Values::from(b.body.arguments(block));
        let inner = &mut b.inside(block);
        let goes_on = self.fills_a_vector(inner, variables[self.counted], end);
        scf::jump_if(inner, (goes_on, false), scf::EXIT, &[block], &variables);
        let next = self.iterations(inner, &variables, 0..self.lanes, outer);
        inner.jump(scf::CONTINUE, &next, &[block]);

        let before_tail = Values::from(b.body.results(repeat));
        let left = b.apply(arith::SUBI, &[end, before_tail[self.counted]]);
        let last = self.partial(b, &before_tail, left, |count| 0..count, outer);
        // One more copy, whose test fails, leaves the loop with its results.
        let (_, copies) = iteration::copy(b, self.repeat, &last, outer);
        let no = b.constant(Type::BOOL, 0);
        b.body.replace_uses(copies.value(b.body.result(self.counter.test)), no);
        b.jump(scf::UNREACHABLE, &[], &[]);
    }

    fn fills_a_vector(&self, b: &mut Builder, counter: Value, end: Value) -> Value {
        let operands = [b.constant(b.ty(end), self.lanes - 1), b.apply(arith::SUBI, &[end, counter])];
        b.apply(arith::ULT, &operands)
    }

    /// Runs the iterations for some lanes of one vector, which depend on `selector`. If that is 0, there are none.
    fn partial(
        &self,
        b: &mut Builder,
        variables: &[Value],
        selector: Value,
        lanes: impl Fn(u64) -> Range<u64>,
        outer: Block,
    ) -> Values {
        let cases: Vec<_> = (1..self.lanes).map(|case| vec![case]).collect();
        let (switch, arms) = scf::switch(b, selector, &cases, &b.body.types(variables));
        for (lanes, arm) in (1..self.lanes).map(lanes).chain([Range::default()]).zip(arms) {
            let next = self.iterations(&mut b.inside(arm), variables, lanes, outer);
            scf::yield_values(&mut b.inside(arm), &next);
        }
        b.body.results(switch).into()
    }

    /// An iteration for each of these lanes of one vector. The caller knows that the loop's test holds in them.
    fn iterations(&self, b: &mut Builder, first: &[Value], lanes: Range<u64>, outer: Block) -> Values {
        let position = self.position(b, first);
        let vector = b.apply_with(arith::SHRUI, position, self.lanes.ilog2().into());
        let mut variables = Values::from(first);
        for (done, lane) in (1..).zip(lanes) {
            let (next, copies) = iteration::copy(b, self.repeat, &variables, outer);
            let (yes, lane) = (b.constant(Type::BOOL, 1), b.constant(Type::I32, lane));
            for (value, known) in [(b.body.result(self.counter.test), yes), (self.vector, vector), (self.lane, lane)] {
                b.body.replace_uses(copies.value(value), known);
            }
            variables = next;
            // Counted from the first iteration, neighbouring addresses come to share all but a constant.
            for index in [self.counted, self.walking] {
                variables[index] = b.apply_with(arith::ADDI, first[index], done);
            }
        }
        variables
    }

    fn position(&self, b: &mut Builder, variables: &[Value]) -> Value {
        self.offsets.iter().fold(variables[self.walking], |sum, &offset| b.apply(arith::ADDI, &[sum, offset]))
    }
}

/// The number that gives this quotient and remainder, with the divisor.
fn divided(body: &Body, quotient: Value, remainder: Value) -> Option<(Value, u64)> {
    let [number, count] = body.first_operands(body.defined_by(quotient, arith::SHRUI)?);
    let [masked, mask] = body.first_operands(body.defined_by(remainder, arith::ANDI)?);
    let divisor = 1 << body.as_constant(count).filter(|bits| (1..=2).contains(bits))?;
    let agree = masked == number && body.as_constant(mask) == Some(divisor - 1);
    (agree && body.ty(number) == Type::I32).then_some((number, divisor))
}

/// A sum as its one term that `varies`, and the others.
fn split_sum(body: &Body, mut sum: Value, varies: impl Fn(Value) -> bool) -> Option<(Value, Values)> {
    let mut fixed = Values::new();
    while let Some(addition) = body.defined_by(sum, arith::ADDI) {
        let terms = body.operands(addition);
        let at = terms.iter().position(|&term| !varies(term))?;
        fixed.push(terms[at]);
        sum = terms[1 - at];
    }
    Some((sum, fixed))
}
