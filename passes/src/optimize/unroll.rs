//! Unrolls fully the loops whose trip count is known.
//! The prize is a private array whose indices all become constants, since it can then live in registers.
//!
//! ```text
//! scf.loop 0 { ^again(%i: i32):       =>   use(0)
//!   unless %i < 2: scf.exit ^again         use(1)
//!   use(%i)
//!   scf.continue (arith.addi %i, 1)
//! }
//! ```

use super::{iteration, simplify};
use crate::define::function_pass;
use aclspv_plugin::analyses::address;
use aclspv_plugin::analyses::loops::{self, Counter};
use aclspv_plugin::dialects::{keys, mem, scf};
use aclspv_plugin::{Body, Builder, Op, PassContext, PassDef, PassOption, Result, Surroundings, Values};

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
/// How many operations are run to count the iterations of a loop for a remark.
const MAX_EXPLAINED_WORK: usize = 100_000;

pub const PASS: PassDef =
    function_pass("unroll", "Unrolls the loops that have a constant number of iterations, and simplifies.", run)
        .options(&[SMALL, LARGE])
        .needs_gone(&["cf"]);

fn run(pass: &mut PassContext, body: &mut Body, around: Surroundings) -> Result<()> {
    let [small, large] = [SMALL, LARGE].map(|option| pass.argument(&option) as usize);
    let mut allowance = large * MAX_LARGE_LOOPS;
    for _ in 0..MAX_SWEEPS {
        let before = allowance;
        for op in body.walk().into_iter().rev() {
            if body.kind(op) != scf::LOOP || is_forbidden(body, op) {
                continue;
            }
            let inside = body.walk_inside(op);
            let Some(trips) = loops::trip_count(body, op, large.min(allowance) / inside.len()) else { continue };
            let is_wanted =
                body.attrs(op).has(keys::UNROLL) || inside.iter().any(|&inner| indexes_private_array(body, inner));
            let limit = if Counter::of(body, op).is_some() { small } else { small * UNUSUAL_LOOP_FACTOR };
            if is_wanted || trips * inside.len() <= limit {
                unroll(&mut Builder::before(pass.cx, body, op), op, trips);
                allowance = allowance.saturating_sub((trips + 1) * inside.len());
                pass.count("loops unrolled", 1);
            }
        }
        if allowance == before {
            break;
        }
        simplify::simplify(pass, body, around.module)?;
    }
    if pass.wants_remarks() {
        for op in body.walk().into_iter().filter(|&op| body.kind(op) == scf::LOOP) {
            pass.remark(body.loc(op), format!("this loop is not unrolled: {}", why_kept(body, op)));
        }
    }
    Ok(())
}

fn is_forbidden(body: &Body, repeat: Op) -> bool {
    body.attrs(repeat).int(keys::UNROLL) == Some(1)
}

fn why_kept(body: &Body, repeat: Op) -> String {
    let has_constant_bounds =
        |counter: Counter| [counter.first, counter.limit].iter().all(|&bound| body.as_constant(bound).is_some());
    let size = body.walk_inside(repeat).len();
    match loops::trip_count(body, repeat, MAX_EXPLAINED_WORK / size) {
        _ if is_forbidden(body, repeat) => "the source forbids it".into(),
        Some(trips) => format!("{trips} iterations of {size} operations would make the function too large"),
        None if Counter::of(body, repeat).is_some_and(has_constant_bounds) => "it has too many iterations".into(),
        None => "the number of its iterations is not known at compile time".into(),
    }
}

fn indexes_private_array(body: &Body, op: Op) -> bool {
    body.kind(op) == mem::OFFSET
        && address::constant_step(body, op).is_none()
        && body.defined_by(address::base(body, mem::Offset::at(body, op).pointer), mem::ALLOCA).is_some()
}

/// Lays the iterations end to end in one scope.
fn unroll(b: &mut Builder, repeat: Op, trips: usize) {
    let (whole, outer) = scf::scope(b, &[]);
    let mut variables = Values::from(b.body.operands(repeat));
    // The last copy runs only as far as the test that ends the loop.
    for _ in 0..=trips {
        (variables, _) = iteration::copy(&mut b.inside(outer), repeat, &variables, outer);
    }
    b.inside(outer).jump(scf::UNREACHABLE, &[], &[]);
    let results = Values::from(b.body.results(repeat));
    b.body.erase(repeat);
    b.body.set_results(whole, &results);
}
