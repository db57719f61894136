//! Decides where each argument of a kernel goes: to a descriptor, the push constants, a uniform buffer, local memory or
//! a variable of the stage.

use super::numbering::Numbering;
use super::parameter::{Parameter, class, number};
use super::reach::Reach;
use super::spec_ids::SpecIds;
use super::types::Types;
use super::{stage, web};
use aclspv_analysis::bits::MAX_LOCAL_SIZE;
use aclspv_analysis::roots::Usage;
use aclspv_common::diagnostic::Result;
use aclspv_common::launch::ImageShape;
use aclspv_common::options::{Addressing, ConstantArgs};
use aclspv_common::profile::Api;
use aclspv_common::reflection::{Argument, ArgumentKind, Kernel, Stage};
use aclspv_common::{Diagnostic, Options};
use aclspv_dialects::{gpu, keys};
use aclspv_ir::{Item, Space};

/// The bytes of a buffer's address on the device.
const ADDRESS_SIZE: u32 = 8;

/// Places the arguments of one kernel.
pub struct Placer<'a, 'm> {
    pub options: &'a Options,
    pub item: &'a Item,
    pub reach: &'a Reach,
    pub ids: &'a mut SpecIds,
    pub types: &'a mut Types<'m>,
    pub numbering: Numbering,
}

impl Placer<'_, '_> {
    /// Gives the number of bindings that the kernel takes.
    pub fn place_all(mut self, parameters: &[Parameter], kernel: &mut Kernel) -> Result<u32> {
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

    /// A by-value argument starts out at offset 0 of the push constants. [`Self::lay_out_values`] moves it later.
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
        let is_open = web::is_sized_at_launch(self.options, &parameter.name);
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
