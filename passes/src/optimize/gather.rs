//! Finds the kernels that *gather*: an invocation writes to global memory only as its very last act.
//!
//! Such a kernel can read nothing that its launch wrote, short of a data race, even if one buffer is passed twice.
//! Nor can a driver move a read past the write. So the buffers that it only reads may go through a read-only cache.
//!
//! ```text
//! func.func @k(%in, %out) kernel {        func.func @k(%in, %out) gathers kernel {
//!   mem.store %out, (mem.load %in)   =>     mem.store %out, (mem.load %in)
//!   func.return                             func.return
//! }                                       }
//! ```

use crate::define::module_pass;
use aclspv_plugin::analyses::effects::{CallEffects, Memories};
use aclspv_plugin::dialects::{func, keys, scf};
use aclspv_plugin::{Body, Join, Module, Op, PassContext, PassDef, Result, SideTable, Traits};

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
        if are_last_acts(body, &writers) {
            module[index].attrs.set(keys::GATHERS, ());
            pass.count("kernels flagged", 1);
        }
    }
    Ok(())
}

fn are_last_acts(body: &Body, writers: &[Op]) -> bool {
    // Whether the invocation does nothing from this operation on.
    let mut is_end = SideTable::<Op, bool>::default();
    let ends_after = |is_end: &SideTable<Op, bool>, op| body.next(op).is_some_and(|next| is_end[next]);
    for op in body.walk().into_iter().rev() {
        is_end[op] = match body.kind(op) {
            func::RETURN | scf::UNREACHABLE => true,
            _ if let Some(Join::Results(construct)) = body.destination(op) => ends_after(&is_end, construct),
            _ => body.is(op, Traits::PURE) && ends_after(&is_end, op),
        };
    }
    writers.iter().all(|&op| body.is(op, Traits::WRITES) && ends_after(&is_end, op))
}
