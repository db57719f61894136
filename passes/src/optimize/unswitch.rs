//! Takes a branch out of a small loop if every iteration takes it the same way.
//! A driver overlaps the loads of several iterations only where no branch lies between them.
//!
//! ```text
//! scf.loop {                              scf.if %c { scf.loop { before; a; after } }
//!   before                           =>   else      { scf.loop { before; b; after } }
//!   scf.if %c { a } else { b }
//!   after
//! }
//! ```

use super::canonicalize;
use crate::define::function_pass;
use aclspv_plugin::analyses::loops;
use aclspv_plugin::dialects::{func, mem, scf};
use aclspv_plugin::{Body, Builder, Mapping, Op, PassDef, PassOption, Place, Traits, Type, Value, Values};

const SIZE: PassOption = PassOption::new("size", 64, "The most operations that may come to be there twice.");
/// A driver turns a smaller branch into selects.
const LEAST_BRANCH: usize = 16;
/// How many loops of one function may grow so.
const MAX_LOOPS: usize = 8;

pub const PASS: PassDef = function_pass(
    "unswitch",
    "Moves a branch whose condition does not change out of an innermost loop that loads.",
    |pass, body, around| {
        let size = pass.argument(&SIZE) as usize;
        let found = body.walk().into_iter().filter_map(|op| Some((op, fixed_condition(body, op, size)?)));
        let found: Vec<_> = found.take(MAX_LOOPS).collect();
        for &(repeat, branch) in &found {
            let condition = scf::If::at(body, branch).condition;
            unswitch(&mut Builder::before(pass.cx, body, repeat), repeat, condition);
        }
        if !found.is_empty() {
            canonicalize::canonicalize(pass.cx, body, around.module);
        }
        pass.count("loops unswitched", found.len());
        Ok(())
    },
)
.options(&[SIZE])
.needs_gone(&["cf"]);

/// The branch to take out of `repeat`, if that is a loop and has one.
fn fixed_condition(body: &Body, repeat: Op, size: usize) -> Option<Op> {
    let block = (body.kind(repeat) == scf::LOOP).then(|| body.arm(repeat, 0))?;
    let branches = || body.ops(block).filter(|&op| body.kind(op) == scf::IF);
    let condition = |branch| scf::If::at(body, branch).condition;
    let first = branches().find(|&branch| !loops::is_defined_inside(body, condition(branch), repeat))?;
    let alike = branches().filter(|&branch| condition(branch) == condition(first));
    let (branched, inside) = (alike.map(|op| body.walk_inside(op).len()).sum::<usize>(), body.walk_inside(repeat));
    // Invocations may take different copies, so none of them may wait for another.
    let can_copy = |&op: &Op| !body.is(op, Traits::CONVERGENT) && !matches!(body.kind(op), scf::LOOP | func::CALL);
    let loads = inside.iter().any(|&op| body.kind(op) == mem::LOAD);
    (loads && branched >= LEAST_BRANCH && inside.len() - branched <= size && inside.iter().all(can_copy))
        .then_some(first)
}

fn unswitch(b: &mut Builder, repeat: Op, condition: Value) {
    let (branch, arms) = scf::branch(b, condition, &b.body.types(b.body.results(repeat)));
    for (arm, holds) in arms.into_iter().zip([true, false]) {
        let mut mapping = Mapping::default();
        mapping.set_value(condition, b.constant(Type::BOOL, holds.into()));
        let copy = b.body.copy_op(None, repeat, Place::End(arm), &mut mapping);
        let results = Values::from(b.body.results(copy));
        scf::yield_values(&mut b.inside(arm), &results);
    }
    let results = Values::from(b.body.results(branch));
    b.body.replace(repeat, &results);
}
