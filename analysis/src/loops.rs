//! What is known of a loop: its counter, its induction variables, how often it runs, and what it leaves unchanged.

use aclspv_dialects::{arith, scf};
use aclspv_ir::{Body, Op, Type, Value, eval};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The `i` of `for (i = first; i < limit; i += step)`, or of the same with `<=`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Counter {
    /// The argument of the loop that counts.
    pub variable: Value,
    /// Its value in the first iteration.
    pub first: Value,
    /// What each iteration adds.
    pub step: u64,
    /// It may change from one iteration to the next.
    pub limit: Value,
    /// The comparison of the two. The loop is left when it fails.
    pub test: Op,
    /// Whether the comparison is signed.
    pub is_signed: bool,
    /// Whether it is `<=`.
    pub is_inclusive: bool,
}

impl Counter {
    /// The counter of an `scf.loop`, if it has one.
    pub fn of(body: &Body, repeat: Op) -> Option<Counter> {
        let block = body.arm(repeat, 0);
        // The test is the condition of the first `if` whose `else` does not come back.
        let guard =
            body.ops(block).find(|&op| body.kind(op) == scf::IF && body.predecessors(body.arm(op, 1)).is_empty())?;
        let test = body.defining_op(scf::If::at(body, guard).condition)?;
        let (&[variable, limit], kind @ (arith::SLT | arith::SLE | arith::ULT | arith::ULE)) =
            (body.operands(test), body.kind(test))
        else {
            return None;
        };
        let last = body.last(block)?;
        if body.kind(last) != scf::CONTINUE || scf::target(body, last) != repeat {
            return None;
        }
        let Induction { index, step } = Induction::of(body, repeat, variable)?;
        Some(Counter {
            variable,
            first: body.operand(repeat, index),
            step: body.as_constant(step)?,
            limit,
            test,
            is_signed: matches!(kind, arith::SLT | arith::SLE),
            is_inclusive: matches!(kind, arith::SLE | arith::ULE),
        })
    }

    /// The greatest value of the counter, given those of its first value and its limit. It stops one step past the limit.
    /// `None` if it may wrap around.
    pub(crate) fn max(&self, ty: Type, first: u64, limit: u64) -> Option<u64> {
        let ceiling = ty.mask() >> u32::from(self.is_signed);
        let last = limit.min(ceiling).saturating_sub(u64::from(!self.is_inclusive));
        Some(last.checked_add(self.step)?.max(first)).filter(|&max| max <= ceiling)
    }
}

/// A variable of a loop, to which the loop's one `scf.continue` adds a step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Induction {
    /// Its place among the loop's variables.
    pub index: usize,
    /// What each iteration adds. It may vary.
    pub step: Value,
}

impl Induction {
    /// `None` unless `variable` is one of this `scf.loop`.
    pub fn of(body: &Body, repeat: Op, variable: Value) -> Option<Induction> {
        let index = body.arguments(body.arm(repeat, 0)).iter().position(|&argument| argument == variable)?;
        let mut jumps = scf::continues(body, repeat);
        let jump = jumps.next().filter(|_| jumps.next().is_none())?;
        let terms = body.operands(body.defined_by(body.operand(jump, index), arith::ADDI)?);
        Some(Induction { index, step: terms[1 - terms.iter().position(|&term| term == variable)?] })
    }
}

/// How often the loop continues at most, if that is sure and within `limit`.
/// It runs the loop on its constants, so any step or test will do.
pub fn trip_count(body: &Body, repeat: Op, limit: usize) -> Option<usize> {
    run_to_end(body, repeat, limit).map(|(trips, _)| trips)
}

/// The same, with the `scf.if` at which the iteration after those leaves the loop.
#[doc(hidden)]
pub fn run_to_end(body: &Body, repeat: Op, limit: usize) -> Option<(usize, Op)> {
    let block = body.arm(repeat, 0);
    let jumps: Vec<Op> = scf::continues(body, repeat).collect();
    let mut variables: Vec<Option<u64>> = body.operands(repeat).iter().map(|&first| body.as_constant(first)).collect();
    for trips in 0..=limit {
        let arguments = body.arguments(block).iter().zip(&variables);
        let mut known: FxHashMap<Value, u64> =
            arguments.filter_map(|(&argument, &bits)| Some((argument, bits?))).collect();
        if known.is_empty() {
            return None;
        }
        let bits_of = |known: &FxHashMap<_, _>, value| body.as_constant(value).or_else(|| known.get(&value).copied());
        let mut has_known_test = false;
        for op in body.ops(block) {
            let operands = body.operands(op).iter().map(|&operand| Some((body.ty(operand), bits_of(&known, operand)?)));
            let Some(operands) = operands.collect::<Option<SmallVec<[_; 4]>>>() else { continue };
            if body.kind(op) == scf::IF {
                has_known_test = true;
                let taken = body.arm(op, usize::from(operands[0].1 == 0));
                // An arm that does not come back and holds no `continue` leaves the loop.
                if body.predecessors(taken).is_empty() && jumps.iter().all(|&jump| body.block_of(jump) == block) {
                    return Some((trips, op));
                }
            } else if let &[result] = body.results(op) {
                known.extend(eval::evaluate(body.def(op), &operands, body.ty(result)).map(|bits| (result, bits)));
            }
        }
        // A loop that has no known test by its second iteration is taken never to have one.
        if !has_known_test && trips > 0 {
            return None;
        }
        let &[jump] = &jumps[..] else { return None };
        variables = body.operands(jump).iter().map(|&next| bits_of(&known, next)).collect();
    }
    None
}

/// Whether a value that is visible somewhere in `construct` is also defined there. A loop does not change the others.
pub fn is_defined_inside(body: &Body, value: Value, construct: Op) -> bool {
    let parent = body.defining_block(value).and_then(|block| body.parent(block));
    let around = body.parent(body.block_of(construct));
    let mut outwards = parent.into_iter().flat_map(|parent| std::iter::once(parent).chain(body.ancestors(parent)));
    outwards.find(|&op| op == construct || Some(op) == around) == Some(construct)
}
