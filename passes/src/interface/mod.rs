//! How a kernel meets its host. The record is worked out first, and the code is then rewritten to match it.
//!
//! No kernel is called, since the front end gives callers a copy.
//!
//! Afterwards kernels take no parameters. What they took is in globals, whose attributes say where the host puts it:
//! `set` and `binding` for a buffer or an image, with `uniform` for a uniform buffer, or `spec_id` and `element_size`
//! for local memory. The module's attribute `record` holds the record.
//!
//! ```text
//! func.func @k(%out: ptr<global>, %n: i32) kernel {        mem.global @out -> ptr<global> set=0 binding=0
//!   mem.store %out, %n                                =>   mem.global @arguments -> ptr<push_constant> size=4
//! }                                                        func.func @k() kernel {
//!                                                            mem.store @out, (mem.load @arguments)
//!                                                          }
//! ```

mod arguments;
mod launch;
mod numbering;
mod parameter;
mod placement;
mod reach;
mod record;
mod spec_ids;
mod stage;
mod types;
mod web;

pub use launch::spec_constant;
pub use record::describe;

use aclspv_common::diagnostic::Result;
use aclspv_dialects::gpu;
use aclspv_ir::{Module, PassContext, PassDef, Run};

pub const PASSES: &[PassDef] = &[PassDef::new(
    "bind-arguments",
    "Turns kernel parameters into bound globals, and builds the reflection record",
    Run::Module(bind_arguments),
)
.needs_gone(&["cl"])
.leaves_gone(&[
    "gpu.local_size",
    "gpu.enqueued_local_size",
    "gpu.global_size",
    "gpu.global_offset",
    "gpu.work_dim",
    "gpu.printf_buffer",
    "gpu.unforeseen",
])];

fn bind_arguments(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    if gpu::record(module).is_some() {
        return Ok(());
    }
    let reaches = reach::of_kernels(module);
    let record = record::build(pass.cx, module, &reaches, pass.options)?;
    let offset_global = launch::bind(pass.cx, module, &record, &reaches);
    for kernel in &record.kernels {
        arguments::bind(pass.cx, module, kernel, &offset_global);
    }
    gpu::set_record(module, record);
    Ok(())
}
