//! Copies one iteration of a loop, for the passes that lay iterations end to end.

use aclspv_plugin::dialects::scf;
use aclspv_plugin::{Block, Builder, Mapping, Op, Place, Value, Values};

/// Runs an iteration of `repeat` on `variables`, in a scope that `continue` leaves. What left the loop now leaves
/// `outer`. Gives the variables of the next iteration, and the copy of each value.
pub fn copy(b: &mut Builder, repeat: Op, variables: &[Value], outer: Block) -> (Values, Mapping) {
    let block = b.body.arm(repeat, 0);
    let (scope, inner) = scf::scope(b, &b.body.types(variables));
    let mut mapping = Mapping::default();
    b.body.arguments(block).iter().zip(variables).for_each(|(&old, &new)| mapping.set_value(old, new));
    mapping.set_block(block, inner);
    b.body.copy_ops(None, block, Place::End(inner), &mut mapping);
    for jump in b.body.predecessors(inner).to_vec() {
        match b.body.kind(jump) {
            scf::CONTINUE => b.body.set_def(jump, b.cx.def(scf::EXIT)),
            _ => b.body.set_successors(jump, &[outer]),
        }
    }
    (b.body.results(scope).into(), mapping)
}
