//! Decodes a stage's inputs and outputs. Each is an array in memory, with one value for each invocation.

use super::Decoder;
use super::memory::stepper;
use crate::code::{Action, Alloca, Element, Extent, Given, Id, Slots, Source};
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::{Argument, ArgumentKind};
use aclspv_dialects::spirv::enums::{BuiltIn, ExecutionModel, StorageClass};
use aclspv_dialects::{arith, keys, mem};
use aclspv_ir::{Attrs, Op, Type, Value};

/// What names an input or an output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Interface {
    Location { location: u32, component: u32, blend_index: u32 },
    BuiltIn(u32),
}

impl Interface {
    /// As an output, it notes the fragments that were dropped.
    const HELPER: Interface = Interface::BuiltIn(BuiltIn::HelperInvocation as u32);

    fn in_attrs(attrs: &Attrs) -> Interface {
        let [location, component, blend_index] =
            [keys::LOCATION, keys::COMPONENT, keys::INDEX].map(|key| attrs.int(key).unwrap_or(0) as u32);
        let built_in = attrs.int(keys::BUILTIN).map(|number| Interface::BuiltIn(number as u32));
        built_in.unwrap_or(Interface::Location { location, component, blend_index })
    }

    /// An argument of several parts goes by its first.
    pub fn of(argument: &Argument) -> Interface {
        let location = match argument.kind {
            ArgumentKind::Input { location } | ArgumentKind::Output { location } => location.unwrap_or(0),
            _ => 0,
        };
        let (component, blend_index) =
            argument.varyings.first().map_or((0, 0), |part| (part.component, part.blend_index));
        argument.builtin.map_or(Interface::Location { location, component, blend_index }, Interface::BuiltIn)
    }
}

impl std::fmt::Display for Interface {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Interface::Location { location, component: 0, .. } => write!(f, "location {location}"),
            Interface::Location { location, component, .. } => {
                write!(f, "component {component} of location {location}")
            }
            Interface::BuiltIn(number) => match BuiltIn::from_u32(number) {
                Some(built_in) => write!(f, "{built_in:?}"),
                None => write!(f, "built-in {number}"),
            },
        }
    }
}

/// Whether a parameter with these attributes is a stage's output or else its input, and which.
pub fn stage_parameter(attrs: &Attrs) -> Option<(bool, Interface)> {
    let class = StorageClass::from_u32(attrs.int(keys::STORAGE_CLASS)? as u32)?;
    matches!(class, StorageClass::Input | StorageClass::Output)
        .then(|| (class == StorageClass::Output, Interface::in_attrs(attrs)))
}

/// Some bytes of each invocation's value.
struct Part {
    is_output: bool,
    place: Interface,
    /// Of the whole value.
    size: u32,
    offset: u32,
}

fn stored_size(ty: Type) -> u32 {
    if ty.is_bool() { 4 } else { ty.size() }
}

impl Decoder<'_, '_> {
    fn stage_pointer(&mut self, Part { is_output, place, size, offset }: Part) -> Slots {
        let mut pointer = self.pointer_to(Source::Stage { is_output, place, size }, &place.to_string(), self.loc);
        let step = [self.constant(offset.into(), false), self.program.given(Given::Id(Id::Linear), false)];
        pointer[1] = self.compute(stepper(size, |index: u32| index), mem::OFFSET, &step, Type::I32);
        pointer
    }

    /// What an operation with these attributes moves. The module has a variable for each member of a struct, but the
    /// host has the struct whole.
    fn part(&self, attrs: &Attrs, is_output: bool, ty: Type) -> Part {
        let [size, offset] = [keys::SIZE, keys::OFFSET].map(|key| attrs.int(key).map(|number| number as u32));
        let (place, offset) = (Interface::in_attrs(attrs), offset.unwrap_or(0));
        let mut structs = self.request.record.iter().flat_map(|kernel| &kernel.args).filter(|argument| {
            argument.data_type.number().is_none() && matches!(argument.kind, ArgumentKind::Output { .. }) == is_output
        });
        let member = structs.find_map(|argument| {
            let is_here = |location| place == Interface::Location { location, component: 0, blend_index: 0 };
            let member = argument.varyings.iter().find(|member| is_here(member.location) && member.component == 0)?;
            Some(Part {
                is_output,
                place: Interface::of(argument),
                size: argument.type_size,
                offset: offset + member.offset,
            })
        });
        member.unwrap_or(Part { is_output, place, size: size.unwrap_or(stored_size(ty)), offset })
    }

    fn stage_input(&mut self, value: Value, part: Part) -> Result<()> {
        let (pointer, outputs) = (self.stage_pointer(part), self.define(value)?);
        self.emit(Action::Load(Element::plain(self.body.ty(value))), &pointer, &outputs);
        Ok(())
    }

    /// Decodes `gpu.stage_input` or `gpu.stage_output`.
    pub(super) fn stage(&mut self, op: Op) -> Result<()> {
        let (body, attrs) = (self.body, self.body.attrs(op));
        let &[value] = body.operands(op) else {
            return self.stage_input(body.result(op), self.part(attrs, false, body.ty(body.result(op))));
        };
        let mut inputs = self.stage_pointer(self.part(attrs, true, body.ty(value)));
        inputs.extend(self.slots(value));
        self.emit(Action::Store(Element::plain(body.ty(value))), &inputs, &[]);
        Ok(())
    }

    /// The only memory that a fragment shader in C can write to, so its helpers get other memory.
    pub(super) fn printf_buffer(&mut self) -> Slots {
        let mut buffer = self.pointer_to(Source::Printf, "the printf buffer", self.loc);
        let entry = &self.request.module.items[&self.program.items[0]];
        if entry.attrs.int(keys::EXECUTION_MODEL) == Some(ExecutionModel::Fragment as i64) {
            let flag = self.stage_pointer(Part { is_output: false, place: Interface::HELPER, size: 4, offset: 0 });
            let is_helper = self.produce(Action::Load(Element::plain(Type::I32)), &flag, false);
            let choices =
                [is_helper, self.pointer_to(Source::UnreadPrintf, "the printf buffer", self.loc)[0], buffer[0]];
            buffer[0] = self.compute(self.kernel(arith::SELECT, Type::I64), arith::SELECT, &choices, Type::I64);
        }
        buffer
    }

    pub(super) fn note_discard(&mut self) {
        let mut inputs = self.stage_pointer(Part { is_output: true, place: Interface::HELPER, size: 4, offset: 0 });
        inputs.push(self.constant(1, false));
        self.emit(Action::Store(Element::plain(Type::I32)), &inputs, &[]);
    }

    pub(super) fn stage_parameter(&mut self, param: Value, attrs: &Attrs, is_output: bool) -> Result<()> {
        let ty = self.body.ty(param);
        let size = match (attrs.ty(keys::VALUE), attrs.int(keys::SIZE)) {
            (None, Some(size)) if ty.is_pointer() => size as u32,
            (value, _) => stored_size(value.unwrap_or(ty)),
        };
        let part = Part { is_output, place: Interface::in_attrs(attrs), size, offset: 0 };
        if !ty.is_pointer() {
            return self.stage_input(param, part);
        }
        self.values[param] = self.stage_pointer(part);
        if attrs.has(keys::BY_VALUE) {
            self.copy_struct_input(param, size, attrs);
        }
        Ok(())
    }

    /// The shader may change its copy.
    fn copy_struct_input(&mut self, param: Value, size: u32, attrs: &Attrs) {
        let (variable, index) = (
            self.variable_of(param, None, self.shape_of_parameter(param, Some(attrs))),
            self.function.allocas.len() as u32,
        );
        self.function.allocas.push(Alloca { variable, size, align: attrs.int(keys::ALIGN).unwrap_or(1) as u32 });
        let copy = [self.produce(Action::Alloca(index), &[], true), self.constant(0, false)];
        let given = std::mem::replace(&mut self.values[param], Slots::from_slice(&copy));
        self.emit(Action::Move(Box::new(Extent { size, align: 1, padding: None })), &[&copy[..], &given].concat(), &[]);
    }
}
