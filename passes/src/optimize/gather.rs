//! Finds the kernels that *gather*: an invocation writes to global memory only as its very last act.
//!
//! Such a kernel can read nothing that its launch wrote, short of a data race, even if one buffer is passed twice.
//! Nor can a driver move a read past the write. So the buffers that it only reads may go through a read-only cache.

use aclspv_analysis::call_graph::CallGraph;
use aclspv_analysis::effects::Memories;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::{func, gpu, scf};
use aclspv_ir::{Body, Module, Op, PassContext, PassDef, Run, SideTable, Traits};

pub const PASS: PassDef = PassDef::new(
    "find-gathers",
    "Flags the kernels that write to global memory only as their last act, so that their inputs can be read-only.",
    Run::Module(run),
)
.needs_gone(&["cf"]);

fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    let mut is_quiet = vec![false; module.items.len()];
    for index in CallGraph::new(module).callees_first().into_iter().flatten() {
        let body = &module.items[index].body;
        // Barriers and atomics count too, since they make the writes of others visible.
        let writes = |&op: &Op| match func::callee(body, op).and_then(|name| module.items.get_index_of(name)) {
            Some(callee) => !is_quiet[callee],
            None => Memories::changed_by(body, op).meets(Memories::GLOBAL),
        };
        let writers: Vec<Op> = body.walk().into_iter().filter(writes).collect();
        is_quiet[index] = writers.is_empty() && !body.is_empty();
        if func::is_kernel(&module.items[index]) && are_last_acts(body, &writers) {
            module.items[index].attrs.set(gpu::GATHERS, ());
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
            scf::EXIT => ends_after(&is_end, scf::target(body, op)),
            _ => body.is(op, Traits::PURE) && ends_after(&is_end, op),
        };
    }
    writers.iter().all(|&op| body.is(op, Traits::WRITES) && ends_after(&is_end, op))
}
