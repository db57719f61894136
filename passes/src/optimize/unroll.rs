//! Unrolls loops fully. The rounds are counted by running the loop on its constants, so any step or test will do.
//! The prize is a private array whose indices all become constants, since it can then live in registers.

use super::{round, simplify};
use aclspv_analysis::address;
use aclspv_analysis::loops::Counter;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::{mem, scf};
use aclspv_ir::{Body, Builder, Op, PassContext, PassDef, PassOption, Run, Surroundings, Value, Values, eval};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

const SMALL: PassOption = PassOption::new("small", 100, "The most operations that any loop may grow to.");
const LARGE: PassOption = PassOption::new(
    "large",
    1200,
    "The same for a loop that indexes a private array, or whose source asks for unrolling.",
);

/// Drivers unroll plain counting loops themselves. They miss those that double or halve, so these may grow more.
const UNUSUAL_LOOP_FACTOR: usize = 4;
/// An outer loop's constants can give an inner loop its count, in the next sweep.
const MAX_SWEEPS: usize = 4;
/// How many large loops' worth one function may grow by.
const MAX_LARGE_LOOPS: usize = 8;

pub const PASS: PassDef = PassDef::new(
    "unroll",
    "Unrolls the loops that have a constant number of rounds, and simplifies.",
    Run::Function(run),
)
.options(&[SMALL, LARGE])
.needs_gone(&["cf"]);

fn run(pass: &mut PassContext, body: &mut Body, around: Surroundings) -> Result<()> {
    let [small, large] = [SMALL, LARGE].map(|option| pass.argument(&option) as usize);
    let mut allowance = large * MAX_LARGE_LOOPS;
    for _ in 0..MAX_SWEEPS {
        let before = allowance;
        for op in body.walk().into_iter().rev() {
            if body.kind(op) != scf::LOOP || body.attrs(op).int("unroll").is_some_and(|count| count == 1) {
                continue;
            }
            let inside = body.walk_inside(op);
            let Some(rounds) = count_rounds(body, op, large.min(allowance) / inside.len()) else { continue };
            let is_wanted =
                body.attrs(op).has("unroll") || inside.iter().any(|&inner| indexes_private_array(body, inner));
            let limit = if Counter::of(body, op).is_some() { small } else { small * UNUSUAL_LOOP_FACTOR };
            if is_wanted || rounds * inside.len() <= limit {
                unroll(&mut Builder::before(pass.cx, body, op), op, rounds);
                allowance = allowance.saturating_sub((rounds + 1) * inside.len());
                pass.count("loops unrolled", 1);
            }
        }
        if allowance == before {
            break;
        }
        simplify::simplify(pass, body, around.module)?;
    }
    Ok(())
}

fn indexes_private_array(body: &Body, op: Op) -> bool {
    body.kind(op) == mem::OFFSET
        && address::constant_step(body, op).is_none()
        && body.defined_by(address::base(body, body.operand(op, 0)), mem::ALLOCA).is_some()
}

/// How often the loop continues at most, if that is sure and within `limit`.
fn count_rounds(body: &Body, repeat: Op, limit: usize) -> Option<usize> {
    let block = body.arm(repeat, 0);
    let jumps: Vec<Op> = scf::continues(body, repeat).collect();
    let mut variables: Vec<Option<u64>> = body.operands(repeat).iter().map(|&first| body.as_constant(first)).collect();
    for round in 0..=limit {
        let arguments = body.arguments(block).iter().zip(&variables);
        let mut known: FxHashMap<Value, u64> =
            arguments.filter_map(|(&argument, &bits)| Some((argument, bits?))).collect();
        if known.is_empty() {
            return None;
        }
        let bits_of = |known: &FxHashMap<_, _>, value| body.as_constant(value).or_else(|| known.get(&value).copied());
        for op in body.ops(block) {
            let operands = body.operands(op).iter().map(|&operand| Some((body.ty(operand), bits_of(&known, operand)?)));
            let Some(operands) = operands.collect::<Option<SmallVec<[_; 4]>>>() else { continue };
            if body.kind(op) == scf::IF {
                let taken = body.arm(op, usize::from(operands[0].1 == 0));
                if body.predecessors(taken).is_empty() && jumps.iter().all(|&jump| body.block_of(jump) == block) {
                    return Some(round);
                }
            } else if let &[result] = body.results(op) {
                known.extend(eval::evaluate(body.def(op), &operands, body.ty(result)).map(|bits| (result, bits)));
            }
        }
        let &[jump] = &jumps[..] else { return None };
        variables = body.operands(jump).iter().map(|&next| bits_of(&known, next)).collect();
    }
    None
}

/// Lays the rounds end to end in one scope.
fn unroll(b: &mut Builder, repeat: Op, rounds: usize) {
    let (whole, outer) = scf::scope(b, &[]);
    let mut variables = Values::from(b.body.operands(repeat));
    // The last copy runs only as far as the test that ends the loop.
    for _ in 0..=rounds {
        (variables, _) = round::copy(&mut b.inside(outer), repeat, &variables, outer);
    }
    b.inside(outer).jump(scf::UNREACHABLE, &[], &[]);
    let results = Values::from(b.body.results(repeat));
    b.body.erase(repeat);
    b.body.set_results(whole, &results);
}
