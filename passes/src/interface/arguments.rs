//! Replaces a kernel's parameters with what its record says the host provides.

use super::launch::{add_global, cell, spec_constant};
use super::parameter::Parameter;
use super::stage;
use aclspv_analysis::roots::Usage;
use aclspv_common::reflection::{Argument, ArgumentKind, Kernel};
use aclspv_dialects::{arith, keys, mem};
use aclspv_ir::{Attr, Attrs, Builder, Context, Module, Name, Space, Type, Value};

/// OpenCL aligns a buffer for its largest type.
const BUFFER_ALIGN: u32 = 128;

pub fn bind(cx: &mut Context, module: &mut Module, kernel: &Kernel, offset_global: &Name) {
    let item = &mut module.items[kernel.name.as_str()];
    let (parameters, loc) = (Parameter::all(item), item.loc);
    item.attrs.remove(keys::PARAMS);
    let body = &mut std::mem::take(&mut item.body);
    let b = Builder::new(cx, body, body.start_of(body.entry()), loc);
    let mut binder = Binder { b, module, kernel, push_constants: None, uniform_values: None };
    if kernel.pushed_offset_spec_id.is_some() {
        binder.keep_offset(offset_global);
    }
    for (parameter, argument) in parameters.iter().zip(&kernel.args) {
        // An output is declared even if nothing writes it, since the next stage may read it.
        if binder.b.body.is_used(parameter.value) || matches!(argument.kind, ArgumentKind::Output { .. }) {
            let value = binder.provide(parameter, argument);
            binder.b.body.set_name(value, parameter.name.as_str().into());
            binder.b.body.replace_uses(parameter.value, value);
        }
    }
    body.set_arguments(body.entry(), &[]);
    module.items[kernel.name.as_str()].body = std::mem::take(body);
}

struct Binder<'a> {
    /// At the kernel's start.
    b: Builder<'a>,
    module: &'a mut Module,
    kernel: &'a Kernel,
    push_constants: Option<Value>,
    uniform_values: Option<Value>,
}

fn bound_at(set: u32, binding: u32) -> Attrs {
    Attrs::of(keys::ALIGN, BUFFER_ALIGN).with(keys::BINDING, binding).with(keys::SET, set)
}

/// `attrs`, with those of `keys` that the parameter has.
fn inherit(mut attrs: Attrs, parameter: &Parameter, keys: &[&'static str]) -> Attrs {
    for &key in keys {
        if let Some(value) = parameter.attrs.get(key) {
            attrs.set(key, value.clone());
        }
    }
    attrs
}

impl Binder<'_> {
    /// Builds what stands for a parameter.
    fn provide(&mut self, parameter: &Parameter, argument: &Argument) -> Value {
        use ArgumentKind::*;
        let value = match argument.kind {
            StorageBuffer { set, binding } => {
                let space = if parameter.ty.space() == Some(Space::Constant) { Space::Constant } else { Space::Global };
                self.global(&parameter.name, space, inherit(bound_at(set, binding), parameter, &[keys::RESTRICT]))
            }
            UniformBuffer { set, binding, max_size } => self.uniform_buffer(&parameter.name, set, binding, max_size),
            Workgroup { spec_id, element_size } => {
                let attrs = Attrs::of(keys::ALIGN, parameter.align()).with(keys::ELEMENT_SIZE, element_size);
                let attrs = match spec_id {
                    Some(id) => attrs.with(keys::SIZE, element_size).with(keys::SPEC_ID, id),
                    None => attrs.with(keys::SIZE, argument.size_limit.unwrap_or(element_size)),
                };
                self.global(&parameter.name, Space::Local, attrs)
            }
            SampledImage { set, binding, .. } | StorageImage { set, binding, .. } => {
                self.image(parameter, argument, bound_at(set, binding))
            }
            CombinedImageSampler { set, binding, .. } | Sampler { set, binding } => {
                self.image(parameter, argument, bound_at(set, binding).with(keys::COMBINED, ()))
            }
            PushConstant { offset, .. } | UniformValue { offset, .. } => self.by_value(parameter, argument, offset),
            PointerPushConstant { offset } | PointerUniform { offset, .. } => {
                let place = self.value_place(argument, offset);
                let address = mem::load(&mut self.b, place, Type::I64, 4);
                self.b.convert(mem::FROM_INT, address, Type::pointer(Space::Physical))
            }
            Input { .. } => stage::input(&mut self.b, parameter),
            Output { .. } => stage::output(&mut self.b, parameter),
            _ => unreachable!("`record::build` gives no other kind"),
        };
        if !parameter.ty.is_pointer() {
            return value;
        }
        let b = &mut self.b;
        let pointer = b.convert(mem::CAST, value, parameter.ty);
        // No descriptor can be null, so the host says by a specialisation constant that the pointer is.
        let Some(id) = argument.null_spec_id else { return pointer };
        let flag = spec_constant(b, id, 0);
        let choices = [b.apply_with(arith::EQ, flag, 0), pointer, b.constant(parameter.ty, 0)];
        b.apply(arith::SELECT, &choices)
    }

    fn global(&mut self, name: &str, space: Space, attrs: Attrs) -> Value {
        let name = add_global(self.b.cx, self.module, name, self.b.loc, space, attrs);
        mem::address(&mut self.b, name, space)
    }

    fn uniform_buffer(&mut self, name: &str, set: u32, binding: u32, size: u32) -> Value {
        self.global(name, Space::Constant, bound_at(set, binding).with(keys::SIZE, size).with(keys::UNIFORM, ()))
    }

    fn image(&mut self, parameter: &Parameter, argument: &Argument, mut attrs: Attrs) -> Value {
        if let Some(ids) = argument.image_format_spec_ids {
            attrs.set(keys::FORMAT_IDS, Attr::from_iter(ids));
        }
        if let Some(format) = &argument.image_format {
            attrs.set(keys::FORMAT, format.as_str());
        }
        if let Some(sampler) = argument.sampler {
            attrs.set(keys::SAMPLER_BINDING, sampler.binding);
        }
        let described = [keys::IMAGE, keys::DEPTH, keys::READS, keys::WRITES, keys::INDEX, keys::LENGTH];
        self.global(&parameter.name, Space::Handle, inherit(attrs, parameter, &described))
    }

    /// A pointer to a by-value argument, in whichever block holds it.
    fn value_place(&mut self, argument: &Argument, offset: u32) -> Value {
        let block = match uniform_extent(argument) {
            Some((set, binding, _)) => {
                let ends = self.kernel.args.iter().filter_map(uniform_extent).map(|(.., end)| end);
                let block = self.uniform_values.unwrap_or_else(|| {
                    self.uniform_buffer("arguments", set, binding, ends.max().unwrap_or(0).next_multiple_of(16))
                });
                *self.uniform_values.insert(block)
            }
            None => self.push_constants(),
        };
        mem::offset_by_bytes(&mut self.b, block, offset.into())
    }

    fn push_constants(&mut self) -> Value {
        let block = self.push_constants.unwrap_or_else(|| {
            let attrs = Attrs::of(keys::ALIGN, 4).with(keys::SIZE, self.kernel.push_constant_size);
            self.global("arguments", Space::PushConstant, attrs)
        });
        *self.push_constants.insert(block)
    }

    /// Copies the launch's offset to where every function can read it. Each kernel has its own push constants.
    fn keep_offset(&mut self, global: &Name) {
        let (block, b) = (self.push_constants(), &mut self.b);
        for axis in 0..3 {
            let (from, to) = (mem::offset_by_bytes(b, block, 4 * axis as i64), cell(b, global, axis));
            let offset = mem::load(b, from, Type::I32, 4);
            mem::store(b, to, offset, 4);
        }
    }

    fn by_value(&mut self, parameter: &Parameter, argument: &Argument, offset: u32) -> Value {
        let (size, align) = (u64::from(parameter.size()), parameter.align());
        if parameter.ty.is_pointer() && size == 0 {
            return mem::alloca(&mut self.b, size, align);
        }
        let place = self.value_place(argument, offset);
        let b = &mut self.b;
        if !parameter.ty.is_pointer() {
            return mem::load(b, place, parameter.ty, 4);
        }
        // A struct is read in place, unless it is written, or is indexed at run time in the push constants, which take
        // only an index that all invocations share.
        let usage = Usage::of(b.body, parameter.value);
        if usage.is_only_read() && !(usage.has_dynamic_offset && uniform_extent(argument).is_none()) {
            for read in usage.reads {
                let align = mem::align(b.body, read).min(4);
                b.body.attrs_mut(read).set(keys::ALIGN, align);
            }
            return place;
        }
        let copy = mem::alloca(b, size, align);
        b.create(mem::COPY, &[copy, place], &[], Attrs::of(keys::ALIGN, align.min(4)).with(keys::SIZE, size));
        copy
    }
}

/// The set, the binding and the end of a by-value argument that is in a uniform buffer.
fn uniform_extent(argument: &Argument) -> Option<(u32, u32, u32)> {
    match argument.kind {
        ArgumentKind::UniformValue { set, binding, offset, size } => Some((set, binding, offset + size)),
        ArgumentKind::PointerUniform { set, binding, offset } => Some((set, binding, offset + Type::I64.size())),
        _ => None,
    }
}
