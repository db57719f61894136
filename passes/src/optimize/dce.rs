//! Erases what nothing observes. All is dead until an effect is shown to need it, so dead cycles through loops go too.
//!
//! ```text
//! %r, %s = scf.if %c : i32, i32 {        %r = scf.if %c : i32 {
//!   %t = arith.muli %x, %x          =>     scf.exit %x
//!   scf.exit %x, %t                      } else { scf.exit 0 }
//! } else { scf.exit 0, 0 }               func.return %r
//! func.return %r
//! ```

use crate::define::{function_pass, module_pass};
use aclspv_plugin::analyses::effects;
use aclspv_plugin::dialects::{func, keys, scf};
use aclspv_plugin::{Body, Flow, Module, Op, PassDef, SideTable, Traits, Value};

pub const PASS: PassDef =
    function_pass("dce", "Erases unused operations, results and loop variables.", |pass, body, _| {
        pass.count("operations erased", erase_unused(body));
        Ok(())
    });

pub const SYMBOL_PASS: PassDef = module_pass(
    "symbol-dce",
    "Erases the functions and globals that no kernel or public function reaches.",
    |_, module| {
        erase_unused_items(module);
        Ok(())
    },
);

pub fn erase_unused_items(module: &mut Module) {
    let is_root = |index: &usize| func::is_kernel(&module[*index]) || module[*index].attrs.has(keys::PUBLIC);
    let mut pending: Vec<usize> = (0..module.item_count()).filter(is_root).collect();
    if pending.is_empty() {
        // A module of plain functions is a library, and any of them may be wanted.
        return;
    }
    module.attrs.for_each_symbol(&mut |name| pending.extend(module.index_of(name)));
    let mut is_reached = vec![false; module.item_count()];
    while let Some(index) = pending.pop() {
        if !std::mem::replace(&mut is_reached[index], true) {
            module[index].for_each_symbol(|name| pending.extend(module.index_of(name)));
        }
    }
    let mut is_reached = is_reached.into_iter();
    module.retain(|_| is_reached.next() == Some(true));
}

/// Returns how many operations went.
pub fn erase_unused(body: &mut Body) -> usize {
    let ops = body.walk();
    let mut live = Liveness::default();
    ops.iter().filter(|&&op| is_observable(body, op)).for_each(|&op| live.need_op(op));
    live.spread(body);

    let mut erased = 0;
    for op in ops {
        if body.is_erased(op) {
            continue;
        }
        if !live.ops[op] && body.kind(op) != scf::UNREACHABLE {
            body.erase(op);
            erased += 1;
        } else {
            body.joins(op).for_each(|join| body.retain_receivers(join, |value| live.values[value]));
        }
    }
    erased
}

/// Whether it must stay even if nothing uses its results. A loop must, since it may never end, and so must an
/// operation with regions whose flow is not known.
fn is_observable(body: &Body, op: Op) -> bool {
    let only_chooses = body.flow(op) == Flow::Choice && body.is(op, Traits::TRANSPARENT);
    let is_structure = only_chooses || body.jump_target(op).is_some() || body.kind(op) == scf::UNREACHABLE;
    !is_structure && (!effects::is_removable(body, op) || !body.regions(op).is_empty())
}

#[derive(Default)]
struct Liveness {
    ops: SideTable<Op, bool>,
    values: SideTable<Value, bool>,
    pending_ops: Vec<Op>,
    pending_values: Vec<Value>,
}

impl Liveness {
    fn need_op(&mut self, op: Op) {
        if !std::mem::replace(&mut self.ops[op], true) {
            self.pending_ops.push(op);
        }
    }

    fn need_value(&mut self, value: Value) {
        if !std::mem::replace(&mut self.values[value], true) {
            self.pending_values.push(value);
        }
    }

    fn spread(&mut self, body: &Body) {
        loop {
            if let Some(value) = self.pending_values.pop() {
                self.spread_from_value(body, value);
            } else if let Some(op) = self.pending_ops.pop() {
                self.spread_from_op(body, op);
            } else {
                return;
            }
        }
    }

    fn spread_from_op(&mut self, body: &Body, op: Op) {
        if let Some(parent) = body.parent(body.block_of(op)) {
            self.need_op(parent);
        }
        body.inner_blocks(op).flat_map(|block| body.predecessors(block)).for_each(|&jump| self.need_op(jump));
        // An operand that is only sent on is needed only if its receiver is.
        if body.destination(op).is_none() {
            body.operands(op).iter().for_each(|&operand| self.need_value(operand));
        }
    }

    fn spread_from_value(&mut self, body: &Body, value: Value) {
        if let Some(op) = body.defining_op(value) {
            self.need_op(op);
        }
        if let Some((join, index)) = body.join_of(value) {
            body.senders(join).for_each(|sender| self.need_value(body.operand(sender, index)));
        }
    }
}
