//! Finds the kernels that *gather*: an invocation writes to global memory only as its very last act.
//!
//! Such a kernel can read nothing that its launch wrote, short of a data race, even if one buffer is passed twice.
//! Nor can a driver move a read past the write. So the buffers that it only reads may go through a read-only cache.
//! That last act may be a few stores, if each of them needs all that the kernel reads.
//!
//! ```text
//! func.func @k(%in, %out) kernel {        func.func @k(%in, %out) gathers kernel {
//!   mem.store %out, (mem.load %in)   =>     mem.store %out, (mem.load %in)
//!   func.return                             func.return
//! }                                       }
//! ```

use crate::define::module_pass;
use aclspv_plugin::analyses::effects::{CallEffects, Memories};
use aclspv_plugin::dialects::{func, keys, mem, scf};
use aclspv_plugin::{Body, Join, Module, Op, PassContext, PassDef, Result, SideTable, Traits, Value};

const MAX_STORES: usize = 4;

pub const PASS: PassDef = module_pass(
    "find-gathers",
    "Flags the kernels that write to global memory only as their last act, so that their inputs can be read-only.",
    run,
)
.needs_gone(&["cf"]);

fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    let effects = CallEffects::of(module);
    for index in 0..module.item_count() {
        if !func::is_kernel(&module[index]) {
            continue;
        }
        let body = &module[index].body;
        let mut writers = body.walk();
        // Barriers and atomics count too, since they make the writes of others visible.
        writers.retain(|&op| effects.changed_by(module, body, op).meets(Memories::GLOBAL));
        if are_last_acts(body, &writers, false) || are_last_stores(body, &writers) {
            module[index].attrs.set(keys::GATHERS, ());
            pass.count("kernels flagged", 1);
        }
    }
    Ok(())
}

/// With `may_follow`, one writer may come after another.
fn are_last_acts(body: &Body, writers: &[Op], may_follow: bool) -> bool {
    // Whether the invocation does nothing from this operation on.
    let mut is_end = SideTable::<Op, bool>::default();
    let ends_after = |is_end: &SideTable<Op, bool>, op| body.next(op).is_some_and(|next| is_end[next]);
    for op in body.walk().into_iter().rev() {
        is_end[op] = match body.kind(op) {
            func::RETURN | scf::UNREACHABLE => true,
            _ if let Some(Join::Results(construct)) = body.destination(op) => ends_after(&is_end, construct),
            _ => (body.is(op, Traits::PURE) || may_follow && writers.contains(&op)) && ends_after(&is_end, op),
        };
    }
    writers.iter().all(|&op| body.is(op, Traits::WRITES) && ends_after(&is_end, op))
}

/// A driver could put off a load that only a later store needs, until an earlier store has changed its buffer.
fn are_last_stores(body: &Body, stores: &[Op]) -> bool {
    let are_few = stores.len() <= MAX_STORES && stores.iter().all(|&op| body.kind(op) == mem::STORE);
    if !are_few || !are_last_acts(body, stores, true) {
        return false;
    }
    let may_read = |op: Op| {
        let names_buffer = body.operands(op).iter().any(|&it| Memories::behind(body, it).meets(Memories::GLOBAL));
        body.kind(op) == func::CALL || names_buffer && !body.is(op, Traits::PURE) && !stores.contains(&op)
    };
    let readers: Vec<Op> = body.walk().into_iter().filter(|&op| may_read(op)).collect();
    // The lanes of a vector could be loaded one by one.
    let is_scalar_load = |&op: &Op| body.kind(op) == mem::LOAD && !mem::access_type(body, op).is_vector();
    readers.iter().all(is_scalar_load)
        && stores.iter().all(|&store| {
            let needed = needed_by(body, store);
            readers.iter().all(|&load| needed[body.result(load)])
        })
}

/// The values that the operands of `op` are computed from.
fn needed_by(body: &Body, op: Op) -> SideTable<Value, bool> {
    let (mut needed, mut open) = (SideTable::default(), body.operands(op).to_vec());
    while let Some(value) = open.pop() {
        if std::mem::replace(&mut needed[value], true) {
            continue;
        }
        let position = |values: &[Value]| values.iter().position(|&each| each == value);
        let owner = body.defining_op(value).or_else(|| body.parent(body.defining_block(value)?));
        match owner {
            Some(construct) if body.is_construct(construct) => match position(body.results(construct)) {
                Some(index) => open.extend(scf::exits(body, construct).map(|exit| body.operand(exit, index))),
                None if let Some(index) = position(body.arguments(body.arm(construct, 0))) => {
                    let senders = scf::continues(body, construct).chain([construct]);
                    open.extend(senders.map(|sender| body.operand(sender, index)));
                }
                None => {}
            },
            Some(op) => open.extend(body.operands(op)),
            None => {}
        }
    }
    needed
}
