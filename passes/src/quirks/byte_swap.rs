//! NVIDIA's driver recognises a swap of a `short`'s two bytes by its shifts, and compiles it to garbage.
//! So a right shift that may be part of one is flagged, and the back end writes it as the extraction of a bit field.
//!
//! The driver inlines, and so the `short` may be made anywhere in the same kernel. Other kernels keep their shifts.
//!
//! ```text
//! %high = arith.shrui %x, 8    =>    %high = arith.shrui %x, 8 as_field
//! ```

use aclspv_analysis::call_graph::CallGraph;
use aclspv_common::Quirk;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_dialects::{arith, keys};
use aclspv_ir::{Body, Module, Op, PassContext, PassDef, Run, Traits, Type};

pub const PASS: PassDef = PassDef::new(
    "hide-byte-swaps",
    "For the quirk `byte-swap`: has right shifts written as bit fields, in the kernels that compute with `short`.",
    Run::Module(run),
);

pub fn run(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    // naga would take the field's sign from its type.
    if !pass.options.profile.has_quirk(Quirk::ByteSwap) || pass.options.profile.api == Api::WebGpu {
        return Ok(());
    }
    let mut is_affected = super::reach(module, makes_a_short);
    if !is_affected.contains(&true) {
        return Ok(());
    }
    let graph = CallGraph::new(module);
    for caller in graph.callees_first().into_iter().flatten().rev() {
        if is_affected[caller] {
            graph.callees(caller).for_each(|callee| is_affected[callee] = true);
            let body = &mut module.items[caller].body;
            for shift in Vec::from_iter(body.walk().into_iter().filter(|&op| may_swap_bytes(body, op))) {
                body.attrs_mut(shift).set(keys::AS_FIELD, ());
                pass.count("shifts hidden", 1);
            }
        }
    }
    Ok(())
}

/// Whether it computes a `short`. One that is only loaded does not set off the fault.
fn makes_a_short(body: &Body) -> bool {
    let gives_short = |op| body.results(op).iter().any(|&result| body.ty(result).scalar() == Type::I16);
    body.walk().into_iter().any(|op| gives_short(op) && body.is(op, Traits::PURE))
}

fn may_swap_bytes(body: &Body, op: Op) -> bool {
    let (arith::SHRUI | arith::SHRSI, &[_, count]) = (body.kind(op), body.operands(op)) else { return false };
    matches!(body.ty(count), Type::I16 | Type::I32) && matches!(body.as_constant(count), None | Some(8))
}
