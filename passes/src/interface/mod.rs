//! How a kernel meets its host. The record is worked out first, and the code is then rewritten to match it.
//!
//! Afterwards kernels take no parameters. What they took is in globals, whose attributes say where the host puts it:
//! `set` and `binding` for a buffer or an image, with `uniform` for a uniform buffer, or `spec_id` and `element_size`
//! for local memory. The module's attribute `record` holds the record.

mod arguments;
mod launch;
mod parameter;
mod reach;
mod record;

pub use record::describe;

use aclspv_common::diagnostic::Result;
use aclspv_dialects::{func, gpu};
use aclspv_ir::{Attr, Module, Name, PassContext, PassDef, Run};
use rustc_hash::FxHashMap;

pub const PASSES: &[PassDef] = &[PassDef::new(
    "bind-arguments",
    "Turns kernel parameters into bound globals, and builds the reflection record",
    Run::Module(bind_arguments),
)
.needs_gone(&["cl"])
.leaves_gone(&["gpu.local_size", "gpu.global_offset", "gpu.work_dim", "gpu.printf_buffer"])];

fn bind_arguments(pass: &mut PassContext, module: &mut Module) -> Result<()> {
    if module.attrs.has(gpu::RECORD) {
        return Ok(());
    }
    copy_called_kernels(module);
    let reaches = reach::of_kernels(module);
    let record = record::build(module, &reaches, pass.options)?;
    launch::bind(pass.cx, module, &record, &reaches);
    for kernel in &record.kernels {
        arguments::bind(pass.cx, module, kernel);
    }
    module.attrs.set(gpu::RECORD, record.to_json().as_str());
    Ok(())
}

/// An entry point cannot be called, so its callers get a plain function.
fn copy_called_kernels(module: &mut Module) {
    let mut copies: FxHashMap<Name, Name> = FxHashMap::default();
    let mut index = 0;
    while index < module.items.len() {
        for call in module.items[index].body.walk() {
            let callee = func::callee(&module.items[index].body, call).and_then(|name| module.items.get(name));
            let Some(kernel) = callee.filter(|callee| func::is_kernel(callee)).map(|callee| callee.name.clone()) else {
                continue;
            };
            let name = copies.entry(kernel).or_insert_with_key(|kernel| {
                let mut copy = module.items[kernel].clone();
                copy.attrs.remove("kernel");
                copy.attrs.remove("params");
                copy.name = module.unused_name(kernel);
                let name = copy.name.clone();
                module.insert(copy);
                name
            });
            module.items[index].body.attrs_mut(call).set("callee", Attr::Symbol(name.clone()));
        }
        index += 1;
    }
}
