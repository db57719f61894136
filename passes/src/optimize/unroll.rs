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
        let mut has_changed = false;
        for op in body.walk().into_iter().rev() {
            if body.kind(op) != scf::LOOP || is_forbidden(body, op) {
                continue;
            }
            let inside = body.walk_inside(op);
            let most_trips = (large.min(allowance) / inside.len()).max(1);
            let Some((trips, test)) = loops::run_to_end(body, op, most_trips) else { continue };
            // Macros often leave a loop that runs once. However large it is, only its test comes to be there twice.
            let runs_once = trips <= 1 && inside.iter().take(small).any(|&inner| Some(inner) == body.next(test));
            let size = trips * inside.len();
            let is_wanted =
                || body.attrs(op).has(keys::UNROLL) || inside.iter().any(|&inner| indexes_private_array(body, inner));
            let limit = if Counter::of(body, op).is_some() { small } else { small * UNUSUAL_LOOP_FACTOR };
            if runs_once || size <= large.min(allowance) && (size <= limit || is_wanted()) {
                unroll(&mut Builder::before(pass.cx, body, op), op, trips, test);
                allowance = allowance.saturating_sub(if runs_once { 0 } else { size + inside.len() });
                pass.count("loops unrolled", 1);
                has_changed = true;
            }
        }
        if !has_changed {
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

/// Lays the iterations end to end in one scope, and then one more up to the `test` that ends the loop.
fn unroll(b: &mut Builder, repeat: Op, trips: usize, test: Op) {
    let (outer, mut variables) = (iteration::scope_for(b, repeat), Values::from(b.body.operands(repeat)));
    let b = &mut b.inside(outer);
    for _ in 0..trips {
        (variables, _) = iteration::copy(b, repeat, &variables, outer);
    }
    iteration::copy_last(b, repeat, &variables, test, outer);
    b.body.erase(repeat);
}
