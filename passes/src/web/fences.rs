//! WGSL has barriers but no fences, and naga turns a fence into a barrier for Metal too.
//!
//! A fence goes if nothing can observe it: without atomics or volatile accesses, no invocation can tell when another has
//! passed one. A fence on local memory or images that a whole work-group reaches becomes a barrier. The back end refuses
//! the rest.
//!
//! ```text
//! gpu.fence LOCAL     =>    gpu.barrier LOCAL     where the whole group reaches it
//! gpu.fence GLOBAL    =>    nothing               in a module with no atomic or volatile access
//! ```

use aclspv_analysis::uniformity::{Level, Rules, Uniformity};
use aclspv_common::diagnostic::Result;
use aclspv_dialects::{gpu, keys, mem};
use aclspv_ir::{Body, Item, Module, Op, PassContext, PassDef, Run, Space, Traits};

pub const PASS: PassDef = PassDef::new(
    "replace-fences",
    "For WGSL and MSL, removes the fences that nothing can observe, and makes barriers of those that a whole group reaches.",
    Run::Module(replace_fences),
);

fn replace_fences(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    let fences = |body: &Body| body.walk().into_iter().filter(|&op| body.kind(op) == gpu::FENCE).collect::<Vec<_>>();
    if pass.options.has_fences() || module.items().all(|item| fences(&item.body).is_empty()) {
        return Ok(());
    }
    let is_read_write_image = |item: &Item| item.attrs.has(keys::READS) && item.attrs.has(keys::WRITES);
    let orders_images = module.items().any(is_read_write_image);
    let can_be_observed =
        module.items().any(|item| item.body.walk().into_iter().any(|op| communicates(&item.body, op)));
    let uniformity = Uniformity::new(module, Rules::Semantic);
    for (index, item) in module.items_mut().enumerate() {
        for fence in fences(&item.body) {
            let [flags] = item.body.first_operands(fence);
            let ordered = item.body.as_constant(flags).unwrap_or(u64::MAX);
            let is_local = ordered & (gpu::FENCE_LOCAL | gpu::FENCE_GLOBAL) == gpu::FENCE_LOCAL;
            let is_for_image = orders_images && ordered & gpu::FENCE_IMAGE != 0;
            let is_enough = is_local || is_for_image && ordered & gpu::FENCE_GLOBAL == 0;
            if is_enough && uniformity.function(index).control(fence) <= Level::Group {
                item.body.set_def(fence, pass.cx.def(gpu::BARRIER));
            } else if !can_be_observed && !is_for_image {
                item.body.erase(fence);
            }
        }
    }
    Ok(())
}

/// Whether it is an access that may race with another invocation's.
fn communicates(body: &Body, op: Op) -> bool {
    let is_shared = || body.ty(mem::accessed_pointer(body, op)).space() != Some(Space::Private);
    body.is(op, Traits::ATOMIC) || mem::is_volatile(body, op) && is_shared()
}
