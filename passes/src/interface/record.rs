//! Decides where each argument goes, and which specialisation constants the host sets. It changes no code.

use super::numbering::Numbering;
use super::parameter::{Parameter, class};
use super::reach::{self, Reach};
use super::stage;
use super::types::Types;
use aclspv_analysis::bits::MAX_LOCAL_SIZE;
use aclspv_analysis::roots::Usage;
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::ImageShape;
use aclspv_common::options::{Addressing, ConstantArgs};
use aclspv_common::profile::{Api, WEB_WORKGROUP_SIZE};
use aclspv_common::reflection::{Argument, ArgumentKind, Binding, Kernel, Reflection, SpecConstant, Stage};
use aclspv_common::{Diagnostic, Loc, Options};
use aclspv_dialects::{gpu, keys, matrix};
use aclspv_ir::{Attr, Attrs, Context, Item, Module, Space, Type};
use rustc_hash::FxHashSet;

const ADDRESS_SIZE: u32 = 8;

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
    let mut ids = SpecIds { next: 0, taken: record.spec_constants.iter().map(|constant| constant.id).collect() };
    record.kernels = reaches.iter().map(|reach| outline(module, reach, options, &mut types)).collect();

    // Below Vulkan 1.3, one kernel's ids override the sizes of all.
    let is_open = |kernel: &Kernel| kernel.stage == Stage::Compute && kernel.workgroup_size.is_none();
    let overrides_all = options.profile.api.vulkan_minor() < Some(3) && record.kernels.iter().any(is_open);
    let mut kernels: Vec<_> = record.kernels.iter_mut().zip(reaches).collect();
    let needs_size = |kernel: &Kernel, _: &Reach| is_open(kernel) || overrides_all && kernel.stage == Stage::Compute;
    ids.share(&mut kernels, needs_size, |kernel, ids| kernel.workgroup_size_spec_ids = Some(ids));
    let reads = |kinds: &'static [_]| |_: &Kernel, reach: &Reach| reach.uses(kinds);
    let reads_offset = reads(&[gpu::GLOBAL_OFFSET]);
    if options.pushes_offset && options.profile.max_push_constant_size as usize >= size_of::<[u32; 3]>() {
        ids.share(&mut kernels, reads_offset, |kernel, [id]| kernel.pushed_offset_spec_id = Some(id));
    } else {
        ids.share(&mut kernels, reads_offset, |kernel, ids| kernel.global_offset_spec_ids = Some(ids));
    }
    ids.share(&mut kernels, reads(&[gpu::WORK_DIM]), |kernel, [id]| kernel.work_dim_spec_id = Some(id));

    let mut printf = Binding { set: 0, binding: 0 };
    for (kernel, reach) in &mut kernels {
        let item = &module.items[reach.items[0]];
        let parameters = Parameter::all(item);
        let numbering = Numbering::new(&parameters, options.profile.api);
        let placer = Placer { options, item, reach, ids: &mut ids, types: &mut types, numbering };
        let bindings = placer.place_all(&parameters, kernel)?;
        let bindings = super::web::complete(options, reach, kernel, bindings);
        if reach.uses(&[gpu::PRINTF_BUFFER]) {
            printf.binding = printf.binding.max(bindings);
        }
    }
    // Kernels may share the functions that print, and so they share the binding.
    ids.share(&mut kernels, reads(&[gpu::PRINTF_BUFFER]), |kernel, []| kernel.printf = Some(printf));
    let reads_place = reads(&[gpu::GLOBAL_ID, gpu::GROUP_ID, gpu::NUM_GROUPS, gpu::GLOBAL_SIZE]);
    ids.share(&mut kernels, reads_place, |kernel, ids| kernel.group_offset_spec_ids = Some(ids));
    ids.share(&mut kernels, reads(&[gpu::NUM_GROUPS, gpu::GLOBAL_SIZE]), |kernel, ids| {
        kernel.group_count_spec_ids = Some(ids)
    });
    let partial_and =
        |kinds: &'static [_]| |kernel: &Kernel, reach: &Reach| kernel.allows_partial_groups && reach.uses(kinds);
    let reads_full_size = partial_and(&[gpu::GLOBAL_ID, gpu::ENQUEUED_LOCAL_SIZE]);
    ids.share(&mut kernels, reads_full_size, |kernel, ids| kernel.enqueued_size_spec_ids = Some(ids));
    ids.share(&mut kernels, partial_and(&[gpu::GLOBAL_SIZE]), |kernel, ids| kernel.global_size_spec_ids = Some(ids));
    record.structs = types.structs;
    Ok(record)
}

fn number(attrs: &Attrs, key: &str) -> Option<u32> {
    attrs.int(key).map(|number| number as u32)
}

fn numbers(attrs: &Attrs, key: &str) -> Vec<u32> {
    attrs.list(key).iter().filter_map(Attr::as_int).map(|number| number as u32).collect()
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
    let stage = match item.attrs.int(keys::EXECUTION_MODEL) {
        Some(0) => Stage::Vertex,
        Some(4) => Stage::Fragment,
        _ => Stage::Compute,
    };
    let mut kernel = Kernel::new(&*item.name, stage);
    kernel.workgroup_size = (numbers(&item.attrs, keys::WORKGROUP_SIZE).try_into().ok())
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

/// Hands out the lowest ids that the source does not name.
struct SpecIds {
    next: u32,
    taken: FxHashSet<u32>,
}

impl SpecIds {
    fn take(&mut self) -> u32 {
        while !self.taken.insert(self.next) {
            self.next += 1;
        }
        self.next
    }

    /// Gives the same ids to all kernels that need them.
    fn share<const N: usize>(
        &mut self,
        kernels: &mut [(&mut Kernel, &Reach)],
        needs: impl Fn(&Kernel, &Reach) -> bool,
        give: impl Fn(&mut Kernel, [u32; N]),
    ) {
        let mut ids = None;
        for (kernel, _) in kernels.iter_mut().filter(|(kernel, reach)| needs(kernel, reach)) {
            give(kernel, *ids.get_or_insert_with(|| [(); N].map(|()| self.take())));
        }
    }
}

/// Places the arguments of one kernel.
struct Placer<'a, 'm> {
    options: &'a Options,
    item: &'a Item,
    reach: &'a Reach,
    ids: &'a mut SpecIds,
    types: &'a mut Types<'m>,
    numbering: Numbering,
}

impl Placer<'_, '_> {
    /// Gives the number of bindings that the kernel takes.
    fn place_all(mut self, parameters: &[Parameter], kernel: &mut Kernel) -> Result<u32> {
        let invocations = kernel.workgroup_size.into_iter().flatten().map(u128::from).product::<u128>();
        if !(1..=MAX_LOCAL_SIZE.into()).contains(&invocations) {
            let message = format!("a work-group of '{}' must have 1 to {MAX_LOCAL_SIZE} work-items", kernel.name);
            return Err(self.refuse("limit-exceeded", message));
        }
        for parameter in parameters {
            let kind = self.place(parameter, kernel.stage)?;
            kernel.args.push(self.argument(parameter, kind));
        }
        if let Some(fault) = self.numbering.fault(parameters, kernel) {
            return Err(self.refuse("invalid-binding", fault));
        }
        let has_block = self.lay_out_values(parameters, kernel)?;
        Ok(self.numbering.end() + u32::from(has_block))
    }

    fn refuse(&self, code: &'static str, message: String) -> Diagnostic {
        Diagnostic::error(code, self.item.loc, message)
    }

    /// What goes by value is left at offset 0 of the push constants.
    fn place(&mut self, parameter: &Parameter, stage: Stage) -> Result<ArgumentKind> {
        let location =
            (!parameter.attrs.has(keys::BUILTIN)).then(|| number(&parameter.attrs, keys::LOCATION).unwrap_or(0));
        let is_uniform = self.options.constant_args() == ConstantArgs::Uniform;
        Ok(match (parameter.class(), parameter.ty.space()) {
            (Some(class::INPUT), _) => ArgumentKind::Input { location },
            (Some(class::OUTPUT), _) => ArgumentKind::Output { location },
            (_, Some(Space::Handle)) => self.place_image(parameter, stage)?,
            (Some(class::WORKGROUP), Some(_)) | (None, Some(Space::Local)) => self.place_local(parameter),
            (Some(class::STORAGE_BUFFER), Some(_)) => self.place_storage(parameter),
            (Some(class::UNIFORM), Some(_)) if !parameter.attrs.has(keys::BY_VALUE) => self.place_uniform(parameter),
            _ if parameter.is_by_value() => ArgumentKind::PushConstant { offset: 0, size: parameter.size() },
            (_, Some(Space::Constant)) if is_uniform => self.place_uniform(parameter),
            (_, Some(Space::Global)) if self.options.addressing == Addressing::Physical => {
                ArgumentKind::PointerPushConstant { offset: 0 }
            }
            _ => self.place_storage(parameter),
        })
    }

    fn place_storage(&mut self, parameter: &Parameter) -> ArgumentKind {
        let (set, binding) = self.numbering.bind(parameter);
        ArgumentKind::StorageBuffer { set, binding }
    }

    fn place_uniform(&mut self, parameter: &Parameter) -> ArgumentKind {
        let (set, binding) = self.numbering.bind(parameter);
        ArgumentKind::UniformBuffer { set, binding, max_size: self.options.profile.max_uniform_buffer_size }
    }

    fn place_local(&mut self, parameter: &Parameter) -> ArgumentKind {
        let element_size = if parameter.size() == 0 { 4 } else { parameter.size() };
        let is_open = super::web::is_sized_at_launch(self.options, &parameter.name);
        ArgumentKind::Workgroup { spec_id: is_open.then(|| self.ids.take()), element_size }
    }

    fn place_image(&mut self, parameter: &Parameter, stage: Stage) -> Result<ArgumentKind> {
        let Some(shape) = parameter.attrs.str(keys::IMAGE).and_then(ImageShape::named) else {
            return Err(self.refuse("invalid-ir", format!("'{}' is a handle, but no image", parameter.name)));
        };
        let (set, binding) = self.numbering.bind(parameter);
        let api = self.options.profile.api;
        let has_sampler = api == Api::OpenGl4_5 || stage != Stage::Compute && api != Api::WebGpu;
        Ok(if parameter.attrs.has(keys::WRITES) {
            ArgumentKind::StorageImage { set, binding, shape }
        } else if has_sampler && shape != ImageShape::D1Buffer {
            ArgumentKind::CombinedImageSampler { set, binding, shape }
        } else {
            ArgumentKind::SampledImage { set, binding, shape }
        })
    }

    fn argument(&mut self, parameter: &Parameter, kind: ArgumentKind) -> Argument {
        use ArgumentKind::*;
        let mut argument = Argument::new(&parameter.name, kind);
        let (attrs, types) = (&parameter.attrs, &mut *self.types);
        (argument.type_name, argument.data_type) =
            attrs.ty(keys::TYPE).map(|ty| types.describe(ty)).unwrap_or_default();
        argument.declared = attrs.ty(keys::DECLARED).map(|ty| types.declaration(ty, attrs.has(keys::RESTRICT)));
        argument.type_size = parameter.size();
        argument.binding_is_stated = attrs.has(keys::BINDING);
        match argument.kind {
            StorageBuffer { .. } | UniformBuffer { .. } | PointerPushConstant { .. } => {
                let usage = Usage::of(&self.item.body, parameter.value);
                argument.read_only = usage.is_only_read() || parameter.ty.space() == Some(Space::Constant);
                let is_bound = !matches!(argument.kind, PointerPushConstant { .. });
                argument.null_spec_id =
                    (is_bound && usage.escapes && self.reach.tests_for_null).then(|| self.ids.take());
            }
            SampledImage { .. } | StorageImage { .. } | CombinedImageSampler { .. } => {
                argument.read_only = !parameter.attrs.has(keys::WRITES);
                argument.array_index = number(attrs, keys::INDEX);
                argument.compares = attrs.has(keys::DEPTH) && matches!(argument.kind, CombinedImageSampler { .. });
                let is_asked = self.reach.uses(&[gpu::IMAGE_FORMAT]);
                argument.image_format_spec_ids = is_asked.then(|| [self.ids.take(), self.ids.take()]);
            }
            Input { location: Some(_) } | Output { location: Some(_) } => {
                argument.varyings = stage::varyings(parameter)
            }
            _ => argument.builtin = number(&parameter.attrs, keys::BUILTIN),
        }
        argument
    }

    /// Gives the by-value arguments their offsets, and moves them to a uniform buffer where they must.
    /// Gives whether there is such a buffer.
    fn lay_out_values(&mut self, parameters: &[Parameter], kernel: &mut Kernel) -> Result<bool> {
        use ArgumentKind::*;
        let padded_size = |argument: &Argument| match argument.kind {
            PushConstant { size, .. } => Some(u64::from(size).next_multiple_of(4)),
            PointerPushConstant { .. } => Some(ADDRESS_SIZE.into()),
            _ => None,
        };
        let profile = &self.options.profile;
        let wants_uniform = |parameter: &Parameter| parameter.class() == Some(class::UNIFORM);
        let pushed = parameters.iter().zip(&kernel.args).filter(|(parameter, _)| !wants_uniform(parameter));
        kernel.push_constant_size = kernel.pushed_offset_size();
        let pushed = pushed.filter_map(|(_, argument)| padded_size(argument));
        let pushed = pushed.sum::<u64>() + u64::from(kernel.push_constant_size);
        let fits = pushed <= profile.max_push_constant_size.into();

        let (set, binding, mut uniform_size) = (0, self.numbering.end(), 0);
        for (parameter, argument) in parameters.iter().zip(&mut kernel.args) {
            let Some(padded) = padded_size(argument) else { continue };
            if fits && !wants_uniform(parameter) {
                if let PushConstant { offset, .. } | PointerPushConstant { offset } = &mut argument.kind {
                    *offset = kernel.push_constant_size;
                }
                kernel.push_constant_size += padded as u32;
                continue;
            }
            let (what, needed, limit) = match parameter.class() {
                Some(class::PUSH_CONSTANT) => ("push constants", pushed, profile.max_push_constant_size),
                _ => ("by-value arguments", uniform_size + padded, profile.max_uniform_buffer_size),
            };
            if needed > limit.into() {
                let (name, profile) = (&kernel.name, &profile.name);
                let message = format!("the {what} of '{name}' take {needed} bytes, but '{profile}' allows {limit}");
                return Err(self.refuse("limit-exceeded", message));
            }
            let offset = uniform_size as u32;
            argument.kind = match argument.kind {
                PushConstant { size, .. } => UniformValue { set, binding, offset, size },
                _ => PointerUniform { set, binding, offset },
            };
            uniform_size += padded;
        }
        Ok(kernel.args.iter().any(|argument| matches!(argument.kind, UniformValue { .. } | PointerUniform { .. })))
    }
}
