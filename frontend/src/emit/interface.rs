//! What the module says of its entry points and their types, for binding them and for the reflection record.

use super::{Emitter, ir_scalar, ir_type, set_flags};
use crate::program::{Definition, FunctionId, Interface, VariableId};
use crate::types::{Access, ImageShape, Type};
use aclspv_dialects::keys;
use aclspv_ir::{Attr, Attrs};

impl Emitter<'_> {
    pub(super) fn describe_kernel(&mut self, id: FunctionId, definition: &Definition, attrs: &mut Attrs) {
        let Interface { workgroup_size, execution_model, sub_group_size, .. } = self.program[id].interface;
        attrs.set(keys::KERNEL, ());
        attrs.set(keys::PARAMS, self.parameters(definition));
        // The graphics stages have no work-groups.
        match (execution_model, workgroup_size) {
            (Some((model @ (0 | 4), _)), _) => attrs.set(keys::EXECUTION_MODEL, model),
            (_, Some((size, _))) => attrs.set(keys::WORKGROUP_SIZE, Attr::from_iter(size)),
            _ => set_flags(attrs, [(keys::PARTIAL_GROUPS, self.allows_partial_groups)]),
        }
        if let Some((size, _)) = sub_group_size {
            attrs.set(keys::SUBGROUP_SIZE, size);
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
            (keys::LOCATION, interface.location),
            (keys::STORAGE_CLASS, interface.storage_class),
            (keys::BUILTIN, interface.builtin),
        ];
        numbers
            .into_iter()
            .filter_map(|(key, value)| Some((key, value?.0)))
            .for_each(|(key, value)| attrs.set(key, value));
        let flags = [
            (keys::RESTRICT, variable.ty.qualifiers.is_restrict),
            (keys::BY_VALUE, variable.ty.ty.is_aggregate()),
            (keys::FLAT, interface.is_flat),
        ];
        set_flags(&mut attrs, flags);
        match (object.ty, ir_type(self.program, object.ty)) {
            (Type::Image(image), _) => {
                set_flags(
                    &mut attrs,
                    [
                        (keys::READS, image.access != Access::WriteOnly),
                        (keys::WRITES, image.access != Access::ReadOnly),
                    ],
                );
                attrs.with(keys::IMAGE, dimensions(image.shape))
            }
            (Type::Scalar(_) | Type::Vector(..), Some(value)) => attrs.with(keys::VALUE, value),
            _ => attrs,
        }
    }

    pub(super) fn module_attrs(&self) -> Attrs {
        let constants = self.program.spec_constants.iter().map(|(&id, constant)| {
            let described = Attrs::of(keys::ID, id).with(keys::NAME, &self.symbols[constant.name]);
            described.with(keys::VALUE, ir_scalar(constant.ty)).with(keys::DEFAULT, constant.default)
        });
        if constants.len() == 0 { Attrs::NONE } else { Attrs::of(keys::SPEC_CONSTANTS, Attr::from_iter(constants)) }
    }
}

fn dimensions(shape: ImageShape) -> &'static str {
    shape.type_name().trim_start_matches("image").trim_end_matches("_t")
}
