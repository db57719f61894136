//! Builds the reflection record of a module. It changes no code.

use super::numbering::Numbering;
use super::parameter::{Parameter, number};
use super::placement::Placer;
use super::reach::{self, Reach};
use super::spec_ids::SpecIds;
use super::types::Types;
use super::web;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::{Api, WEB_WORKGROUP_SIZE};
use aclspv_common::reflection::{Binding, Kernel, Reflection, SpecConstant, Stage};
use aclspv_common::{Diagnostic, Loc, Options};
use aclspv_dialects::{gpu, keys, matrix};
use aclspv_ir::{Attr, Attrs, Context, Item, Module, Space, Type};

/// The record that `bind-arguments` would give a module whose `cl` operations are lowered, or has given it.
pub fn describe(cx: &Context, module: &Module, options: &Options) -> Result<Reflection> {
    let Some(record) = gpu::record(module) else { return build(cx, module, &reach::of_kernels(module), options) };
    // It may have come from IR text.
    let damaged = |why| format!("the module's reflection record is damaged: {why}");
    record.check_consistency().map_err(|why| Diagnostic::error("invalid-ir", Loc::UNKNOWN, damaged(why)))?;
    Ok(record.clone())
}

pub fn build(cx: &Context, module: &Module, reaches: &[Reach], options: &Options) -> Result<Reflection> {
    let (mut record, mut types) = (Reflection::current(), Types::new(cx, module));
    let constants = module.attrs.list(keys::SPEC_CONSTANTS).iter().filter_map(Attr::as_dict);
    record.spec_constants = constants.map(|attrs| spec_constant(attrs, &mut types)).collect();
    record.kernels = reaches.iter().map(|reach| outline(module, reach, options, &mut types)).collect();

    let mut ids = SpecIds::avoiding(&record.spec_constants);
    let mut kernels: Vec<_> = record.kernels.iter_mut().zip(reaches).collect();
    ids.describe_launch(&mut kernels, options);
    let mut printf = Binding { set: 0, binding: 0 };
    for (kernel, reach) in &mut kernels {
        let item = &module.items[reach.items[0]];
        let parameters = Parameter::all(item);
        let numbering = Numbering::new(&parameters, options.profile.api);
        let placer = Placer { options, item, reach, ids: &mut ids, types: &mut types, numbering };
        let bindings = placer.place_all(&parameters, kernel)?;
        let bindings = web::complete(options, reach, kernel, bindings);
        if reach.uses(&[gpu::PRINTF_BUFFER]) {
            printf.binding = printf.binding.max(bindings);
        }
    }
    // Kernels may share the functions that print, and so they share the binding.
    for (kernel, reach) in &mut kernels {
        kernel.printf = reach.uses(&[gpu::PRINTF_BUFFER]).then_some(printf);
    }
    ids.describe_parts(&mut kernels);
    record.structs = types.structs;
    Ok(record)
}

fn spec_constant(attrs: &Attrs, types: &mut Types) -> SpecConstant {
    let (name, ty) = (attrs.str(keys::NAME).unwrap_or_default(), attrs.ty(keys::VALUE).unwrap_or(Type::I32));
    let (type_name, data_type) = types.describe(ty);
    let mut constant = SpecConstant::new(number(attrs, keys::ID).unwrap_or(0), name.into(), type_name, ty.size());
    constant.data_type = data_type;
    constant
}

/// A kernel's entry, without its arguments and ids.
fn outline(module: &Module, reach: &Reach, options: &Options, types: &mut Types) -> Kernel {
    let item = &module.items[reach.items[0]];
    let stage = gpu::stage_of(item);
    let mut kernel = Kernel::new(&*item.name, stage);
    let stated = item.attrs.list(keys::WORKGROUP_SIZE).iter().filter_map(Attr::as_int).map(|extent| extent as u32);
    kernel.workgroup_size = (stated.collect::<Vec<_>>().try_into().ok())
        .or(options.workgroup_size)
        .or((options.profile.api == Api::WebGpu).then_some(WEB_WORKGROUP_SIZE))
        .filter(|_| stage == Stage::Compute);
    kernel.subgroup_size = number(&item.attrs, keys::SUBGROUP_SIZE);
    kernel.hints = item.attrs.list(keys::HINTS).iter().filter_map(Attr::as_str).map(String::from).collect();
    kernel.needs_full_subgroups = reach.uses(&matrix::ON_FRAGMENTS);
    // A module holds a fixed size as a literal, which no part of a launch can change.
    kernel.allows_partial_groups = item.attrs.has(keys::PARTIAL_GROUPS) && kernel.workgroup_size.is_none();
    let is_local = |global: &&Item| global.body.is_empty() && global.results[..] == [Type::pointer(Space::Local)];
    let locals = reach.items.iter().map(|&index| &module.items[index]).filter(is_local);
    kernel.workgroup_memory_size =
        locals.filter_map(|global| number(&global.attrs, keys::SIZE)).fold(0, u32::saturating_add);
    if let Some((name, data_type)) = item.attrs.ty(keys::RESULT_TYPE).map(|ty| types.describe(ty)) {
        (kernel.result_type, kernel.result_data_type) = (Some(name), data_type);
    }
    kernel
}
