//! Plain branches, for the functions that use `goto`. Their blocks take no arguments: values pass through memory.

use crate::{ensure, keys};
use aclspv_ir::Class::{Exactly, Int};
use aclspv_ir::{AttrKind, Body, Count, Op, OpDef, Surroundings, Traits, Type, ops};

const BRANCH: OpDef = OpDef::new().with(Traits::TERMINATOR).verify(verify_branch);

ops! {
    /// Unstructured control flow. A target is a block of the branch's own region, or of one around it, but no entry block.
    dialect cf;

    /// Goes to a block.
    BR "br" = BRANCH.successors(Count::Exactly(1));
    /// Goes to the first block if the condition holds, else to the second.
    COND_BR "cond_br" = BRANCH.takes(&[Exactly(Type::BOOL)]).successors(Count::Exactly(2));
    /// Goes to the block at the selector's place in `cases`, or else to the last.
    SWITCH "switch" = BRANCH.takes(&[Int]).attrs(&[(keys::CASES, AttrKind::List)]).successors(Count::Any);
}

fn verify_branch(body: &Body, op: Op, _: Surroundings) -> Result<(), String> {
    for &target in body.successors(op) {
        let region = body.region_of(target);
        let mut around = std::iter::once(op).chain(body.ancestors(op));
        ensure(
            around.any(|op| body.region_of(body.block_of(op)) == region),
            "cannot enter another operation's region",
        )?;
        ensure(body.blocks(region)[0] != target, "cannot go to an entry block")?;
        ensure(body.arguments(target).is_empty(), "cannot go to a block with arguments")?;
    }
    let cases = body.attrs(op).list(keys::CASES);
    let fits = cases.len() + 1 == body.successors(op).len() && cases.iter().all(|case| case.as_int().is_some());
    ensure(body.kind(op) != SWITCH || fits, "needs one number for each block but the last")
}
