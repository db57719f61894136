//! Copies the iterations of a loop, for the passes that lay them end to end.

use aclspv_plugin::dialects::scf;
use aclspv_plugin::{Block, Builder, Mapping, Op, Place, Value, Values};

/// A scope whose results take over the uses of the loop's. Its block is the `outer` of the copies.
pub fn scope_for(b: &mut Builder, repeat: Op) -> Block {
    let (scope, outer) = scf::scope(b, &[]);
    for result in Values::from(b.body.results(repeat)) {
        let heir = b.body.add_result(scope, b.ty(result));
        b.body.inherit_name(heir, result);
        b.body.replace_uses(result, heir);
    }
    outer
}

/// Runs an iteration of `repeat` on `variables`, in a scope that `continue` leaves. What left the loop now leaves
/// `outer`. Gives the variables of the next iteration, and the copy of each value.
pub fn copy(b: &mut Builder, repeat: Op, variables: &[Value], outer: Block) -> (Values, Mapping) {
    let block = b.body.arm(repeat, 0);
    let (scope, inner) = scf::scope(b, &b.body.types(variables));
    let mut mapping = entering(b, block, variables, inner);
    b.body.copy_ops(None, block, Place::End(inner), &mut mapping);
    for jump in b.body.predecessors(inner).to_vec() {
        match b.body.kind(jump) {
            scf::CONTINUE => b.body.set_def(jump, b.cx.def(scf::EXIT)),
            _ => b.body.set_successors(jump, &[outer]),
        }
    }
    (b.body.results(scope).into(), mapping)
}

/// Runs an iteration only as far as `test`, which is sure to leave the loop. No `continue` may come before that.
pub fn copy_last(b: &mut Builder, repeat: Op, variables: &[Value], test: Op, outer: Block) {
    let block = b.body.arm(repeat, 0);
    let mut mapping = entering(b, block, variables, outer);
    for op in Vec::from_iter(b.body.ops(block).take_while(|&op| op != test).chain([test])) {
        b.body.copy_op(None, op, b.place, &mut mapping);
    }
    b.jump(scf::UNREACHABLE, &[], &[]);
}

/// Makes a copy of a loop's block start from `variables`, and jump to `target`.
fn entering(b: &Builder, block: Block, variables: &[Value], target: Block) -> Mapping {
    let mut mapping = Mapping::default();
    b.body.arguments(block).iter().zip(variables).for_each(|(&old, &new)| mapping.set_value(old, new));
    mapping.set_block(block, target);
    mapping
}
