//! Drops blocks that SPIR-V does not need: a loop's first block joins its header, and a body of one block its last.
//!
//! ```text
//! ^head:  LoopMerge ..  Branch ^first                 ^head: %c = ..
//! ^first: %c = ..  BranchConditional %c, ..     =>           LoopMerge ..  BranchConditional %c, ..
//! ```

use aclspv_dialects::spirv::{self, enums::Op as Opcode};
use aclspv_ir::{Block, Body, Op, Place};

pub fn drop_needless_blocks(body: &mut Body) {
    let mut blocks = body.blocks(body.root()).to_vec();
    for &header in &blocks {
        if let Some((merge, branch, first, last)) = parts(body, header) {
            move_all_before(body, first, last, Place::Before(merge));
            body.erase(branch);
            body.move_op(last, Place::End(header));
            join_body_and_latch(body, merge, last);
        }
    }
    blocks.retain(|&block| body.first(block).is_some());
    body.set_blocks(body.root(), &blocks);
}

fn is(body: &Body, op: Op, opcode: Opcode) -> bool {
    body.kind(op) == spirv::kind(opcode)
}

fn move_all_before(body: &mut Body, block: Block, last: Op, place: Place) {
    while let Some(op) = body.first(block).filter(|&op| op != last) {
        body.move_op(op, place);
    }
}

/// `test` ends the header. A call stays out of the latch, since its callee may end the invocation.
fn join_body_and_latch(body: &mut Body, merge: Op, test: Op) -> Option<()> {
    let (&[exit, latch], mut targets) = (body.successors(merge), body.successors(test).to_vec()) else { return None };
    let side = targets.iter().position(|&target| target != exit && target != latch)?;
    let (inner, start) = (targets[side], body.first(latch)?);
    let end = body.last(inner).filter(|&end| is(body, end, Opcode::Branch) && body.successors(end) == [latch])?;
    let is_plain =
        body.ops(inner).all(|op| op == end || body.successors(op).is_empty() && !is(body, op, Opcode::FunctionCall));
    let has_phis = [inner, latch].iter().any(|&block| !body.arguments(block).is_empty());
    if targets[1 - side] != exit || !is_plain || has_phis || body.predecessors(latch).len() != 2 {
        return None;
    }
    move_all_before(body, inner, end, Place::Before(start));
    body.erase(end);
    targets[side] = latch;
    body.set_successors(test, &targets);
    Some(())
}

/// The header's merge instruction and branch, the block after it, and that block's branch.
fn parts(body: &Body, header: Block) -> Option<(Op, Op, Block, Op)> {
    let is = |op, opcode| is(body, op, opcode);
    let branch = body.last(header).filter(|&op| is(op, Opcode::Branch))?;
    let merge = body.previous(branch).filter(|&op| is(op, Opcode::LoopMerge))?;
    let first = body.successors(branch)[0];
    let last = body.last(first).filter(|&op| is(op, Opcode::BranchConditional))?;
    let starts_construct = body.previous(last).is_some_and(|op| !body.successors(op).is_empty());
    (body.predecessors(first).len() == 1 && !starts_construct).then_some((merge, branch, first, last))
}
