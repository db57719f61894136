//! What the module says of its entry points and their types, for binding them and for the reflection record.

use super::{Emitter, ir_scalar, ir_type, set_flags};
use crate::program::execution_model::{FRAGMENT, VERTEX};
use crate::program::storage_class::{INPUT, OUTPUT};
use crate::program::{Annotations, Definition, FunctionId, Interface, VariableId};
use crate::types::{Access, Type, VaryingPart};
use aclspv_common::reflection::Interpolation;
use aclspv_dialects::keys;
use aclspv_ir::{Attr, Attrs};

impl Emitter<'_> {
    pub(super) fn describe_kernel(&mut self, id: FunctionId, definition: &Definition, attrs: &mut Attrs) {
        let Interface { workgroup_size, execution_model, sub_group_size, hints, .. } = self.program[id].interface;
        attrs.set(keys::KERNEL, ());
        attrs.set(keys::PARAMS, self.parameters(definition));
        // The graphics stages have no work-groups.
        match (execution_model, workgroup_size) {
            (Some((model @ (VERTEX | FRAGMENT), _)), _) => attrs.set(keys::EXECUTION_MODEL, model),
            (_, Some((size, _))) => attrs.set(keys::WORKGROUP_SIZE, Attr::from_iter(size)),
            _ => set_flags(attrs, [(keys::PARTIAL_GROUPS, self.allows_partial_groups)]),
        }
        if let Some((size, _)) = sub_group_size {
            attrs.set(keys::SUBGROUP_SIZE, size);
        }
        if hints.texts(self.symbols).next().is_some() {
            attrs.set(keys::HINTS, Attr::from_iter(hints.texts(self.symbols)));
        }
    }

    /// Lets a launch call the function, unless it has parameters that its source does not show.
    pub(super) fn describe_host_function(&mut self, id: FunctionId, definition: &Definition, attrs: &mut Attrs) {
        let signature = &self.program.types[self.program[id].signature];
        if !signature.is_variadic && !signature.result.is_aggregate() {
            attrs.set(keys::PARAMS, self.parameters(definition));
        }
        if signature.result != Type::Void {
            attrs.set(keys::RESULT_TYPE, self.c_type(signature.result, None));
        }
    }

    pub(super) fn annotate(&self, attrs: &mut Attrs, annotations: Annotations) {
        if annotations.texts(self.symbols).next().is_some() {
            attrs.set(keys::ANNOTATIONS, Attr::from_iter(annotations.texts(self.symbols)));
        }
    }

    /// Says which operation or instruction a function is declared to be, if any.
    pub(super) fn describe_meaning(&self, id: FunctionId, attrs: &mut Attrs) {
        let (function, types) = (&self.program[id], &self.program.types);
        let meanings = [(keys::OP, function.interface.operation), (keys::INSTRUCTION, function.interface.instruction)];
        for (key, text) in meanings.into_iter().filter_map(|(key, text)| Some((key, text?.0))) {
            let signature = &types[function.signature];
            let size = |&ty: &Type| types.layout(ty).filter(|_| ty.is_aggregate()).map_or(0, |layout| layout.size);
            attrs.set(key, &self.symbols[text]);
            let sizes = [&signature.result].into_iter().chain(&signature.parameters).map(size);
            attrs.set(keys::STRUCT_SIZES, Attr::from_iter(sizes));
        }
    }

    fn parameters(&mut self, definition: &Definition) -> Attr {
        definition.parameters.iter().map(|&parameter| self.parameter(parameter)).collect()
    }

    fn parameter(&mut self, id: VariableId) -> Attrs {
        let (variable, types) = (&self.program[id], &self.program.types);
        let pointee = types.pointee(variable.ty.ty);
        let object = pointee.unwrap_or(variable.ty);
        let size = types.layout(object.ty).map_or(0, |layout| layout.size);
        let mut attrs = Attrs::of(keys::NAME, variable.name.map_or("", |name| &self.symbols[name]))
            .with(keys::TYPE, self.c_type(object.ty, variable.alias))
            .with(keys::DECLARED, self.c_type(variable.ty.ty, variable.alias))
            .with(keys::SIZE, size)
            .with(keys::ALIGN, types.align_of(object));
        let interface = variable.interface.as_deref().copied().unwrap_or_default();
        let numbers = [
            (keys::SET, interface.set),
            (keys::BINDING, interface.binding),
            (keys::LOCATION, interface.location),
            (keys::STORAGE_CLASS, interface.storage_class),
            (keys::BUILTIN, interface.builtin),
        ];
        for (key, stated) in numbers {
            if let Some((number, _)) = stated {
                attrs.set(key, number);
            }
        }
        let flags =
            [(keys::RESTRICT, variable.ty.qualifiers.is_restrict), (keys::BY_VALUE, variable.ty.ty.is_aggregate())];
        set_flags(&mut attrs, flags);
        set_interpolation(&mut attrs, interface.interpolation());
        if let Some([index, length]) = interface.array_element {
            attrs = attrs.with(keys::INDEX, index).with(keys::LENGTH, length);
        }
        self.annotate(&mut attrs, variable.annotations);
        match (object.ty, ir_type(self.program, object.ty)) {
            (Type::Image(image), _) => {
                set_flags(
                    &mut attrs,
                    [
                        (keys::READS, image.access != Access::WriteOnly),
                        (keys::DEPTH, image.shape.holds_depths()),
                        (keys::WRITES, image.access != Access::ReadOnly),
                    ],
                );
                attrs.with(keys::IMAGE, image.shape.on_device().name())
            }
            (Type::Scalar(_) | Type::Vector(..), Some(value)) => attrs.with(keys::VALUE, value),
            _ if matches!(interface.storage_class, Some((INPUT | OUTPUT, _))) => {
                let parts = self.program.types.varying_parts(object.ty, interface.interpolation()).unwrap_or_default();
                attrs.with(keys::PARTS, Attr::from_iter(parts.into_iter().filter_map(|part| self.varying(part))))
            }
            _ => attrs,
        }
    }

    fn varying(&self, part: VaryingPart) -> Option<Attrs> {
        let mut attrs = Attrs::of(keys::NAME, part.name.map_or("", |name| &self.symbols[name]));
        set_interpolation(&mut attrs, part.interpolation);
        Some(attrs.with(keys::OFFSET, part.offset).with(keys::VALUE, ir_type(self.program, part.ty)?))
    }

    pub(super) fn module_attrs(&self) -> Attrs {
        let constants = self.program.spec_constants.iter().map(|(&id, constant)| {
            let described = Attrs::of(keys::ID, id).with(keys::NAME, &self.symbols[constant.name]);
            described.with(keys::VALUE, ir_scalar(constant.ty)).with(keys::DEFAULT, constant.default)
        });
        if constants.len() == 0 { Attrs::NONE } else { Attrs::of(keys::SPEC_CONSTANTS, Attr::from_iter(constants)) }
    }
}

fn set_interpolation(attrs: &mut Attrs, interpolation: Interpolation) {
    let is = |wanted| interpolation == wanted;
    set_flags(attrs, [(keys::FLAT, is(Interpolation::Flat)), (keys::NO_PERSPECTIVE, is(Interpolation::NoPerspective))]);
}
