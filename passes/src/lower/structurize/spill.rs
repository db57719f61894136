//! Passes through memory the values that one block defines and another uses, since the blocks will be in different scopes.
//!
//! ```text
//! ^a: %x = compute()   =>   ^a: mem.store %slot, compute()
//! ^b: use(%x)               ^b: use(mem.load %slot)
//! ```

use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::{arith, cf, mem};
use aclspv_ir::{Block, Body, Builder, Context, Module, Op, Place, Traits, Type, Use, Value, Values};
use rustc_hash::FxHashSet;

/// Gives the first operation of the entry block that holds a branch. What comes before it stays in sight of all blocks.
pub fn values_that_cross(cx: &mut Context, body: &mut Body, blocks: &[Block], module: &Module) -> Result<Option<Op>> {
    let branches = |op: &Op| body.walk_inside(*op).iter().chain([op]).any(|&op| body.kind(op) == cf::BR);
    let Some(start) = body.ops(blocks[0]).find(branches) else { return Ok(None) };
    for &block in blocks {
        let own: FxHashSet<Op> = body.walk_blocks([block].into_iter()).into_iter().collect();
        for op in body.ops(block).skip_while(|&op| block == blocks[0] && op != start).collect::<Vec<_>>() {
            for value in Values::from(body.results(op)) {
                let far_uses: Vec<Use> = body.uses(value).filter(|user| !own.contains(&user.op)).collect();
                if far_uses.is_empty() {
                    continue;
                }
                if body.operands(op).is_empty() && body.is(op, Traits::ALLOCATES.or(Traits::PURE)) {
                    body.move_op(op, Place::Before(start));
                } else {
                    spill(&mut Builder::before(cx, body, start), op, value, &far_uses, module)?;
                }
            }
        }
    }
    Ok(Some(start))
}

fn spill(b: &mut Builder, definer: Op, value: Value, uses: &[Use], module: &Module) -> Result<()> {
    let ty = b.ty(value);
    let stored = if ty.is_bool() { Type::I32.with_lanes(ty.lanes()) } else { ty };
    let size = mem::size_of(module, stored);
    if size == 0 {
        let message = "this value is used in another block, but its type cannot be kept in memory";
        return Err(Diagnostic::error("value-crosses-branch", b.body.loc(definer), message));
    }
    let align = mem::size_of(module, stored.scalar());
    let slot = mem::alloca(b, size.into(), align);
    b.place = b.body.after(definer);
    let bits = if ty.is_bool() { arith::resize(b, value, stored, false) } else { value };
    mem::store(b, slot, bits, align);
    for user in uses {
        b.place = Place::Before(user.op);
        let bits = mem::load(b, slot, stored, align);
        let reloaded = if ty.is_bool() { b.apply_with(arith::NE, bits, 0) } else { bits };
        b.body.set_operand(user.op, user.index, reloaded);
    }
    Ok(())
}
