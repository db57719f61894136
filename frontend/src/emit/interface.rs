//! What the module says of its entry points and their types, for binding them and for the reflection record.

use super::{Emitter, ir_scalar, ir_type, set_flags};
use crate::program::{Body, Definition, FunctionId, Interface, VariableId};
use crate::types::{Access, ImageShape, Member, RecordId, Type};
use aclspv_dialects::keys;
use aclspv_ir::{Attr, Attrs};
use indexmap::IndexSet;

impl Emitter<'_> {
    pub(super) fn describe_kernel(&self, id: FunctionId, definition: &Definition, attrs: &mut Attrs) {
        let Interface { workgroup_size, execution_model, .. } = self.program[id].interface;
        attrs.set(keys::KERNEL, ());
        attrs.set(keys::PARAMS, self.parameters(definition));
        // The graphics stages have no work-groups.
        match (execution_model, workgroup_size) {
            (Some((model @ (0 | 4), _)), _) => attrs.set(keys::EXECUTION_MODEL, model),
            (_, Some((size, _))) => attrs.set(keys::WORKGROUP_SIZE, Attr::from_iter(size)),
            _ => {}
        }
    }

    /// Lets a launch call the function, unless it has parameters that its source does not show.
    pub(super) fn describe_host_function(&self, id: FunctionId, definition: &Definition, attrs: &mut Attrs) {
        let signature = &self.program.types[self.program[id].signature];
        if !signature.is_variadic && !signature.result.is_aggregate() {
            attrs.set(keys::PARAMS, self.parameters(definition));
        }
        if signature.result != Type::Void {
            attrs.set(keys::RESULT_TYPE, &*self.program.types.spell(signature.result));
        }
    }

    fn parameters(&self, definition: &Definition) -> Attr {
        definition.parameters.iter().map(|&parameter| self.parameter(parameter)).collect()
    }

    fn parameter(&self, id: VariableId) -> Attrs {
        let (variable, types) = (&self.program[id], &self.program.types);
        let pointee = types.pointee(variable.ty.ty);
        let object = pointee.unwrap_or(variable.ty);
        let size = types.layout(object.ty).map_or(0, |layout| layout.size);
        let mut attrs = Attrs::of(keys::NAME, variable.name.map_or("", |name| &self.symbols[name]))
            .with(keys::TYPE, &*types.spell(object.ty))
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
            (keys::CONST, pointee.is_some_and(|pointee| pointee.is_read_only())),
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
                attrs.with(keys::TYPE, image.shape.type_name()).with(keys::IMAGE, dimensions(image.shape))
            }
            (Type::Scalar(_) | Type::Vector(..), Some(value)) => attrs.with(keys::VALUE, value),
            _ => attrs,
        }
    }

    pub(super) fn module_attrs(&self, entries: &[FunctionId]) -> Attrs {
        let (program, mut records) = (self.program, IndexSet::new());
        for function in entries.iter().map(|&id| &program[id]).filter(|function| function.is_kernel) {
            let Body::Defined(definition) = &function.body else { continue };
            for ty in definition.parameters.iter().map(|&id| program[id].ty.ty) {
                self.collect_records(program.types.pointee(ty).map_or(ty, |pointee| pointee.ty), &mut records);
            }
        }
        let constants = program.spec_constants.iter().map(|(&id, constant)| {
            let described = Attrs::of(keys::ID, id)
                .with(keys::NAME, &self.symbols[constant.name])
                .with(keys::TYPE, constant.ty.name());
            described.with(keys::VALUE, ir_scalar(constant.ty)).with(keys::DEFAULT, constant.default)
        });
        let lists = [
            (keys::SPEC_CONSTANTS, Attr::from_iter(constants)),
            (keys::STRUCTS, records.iter().map(|&id| self.record(id)).collect()),
        ];
        lists
            .into_iter()
            .filter(|(_, list)| list.as_list() != Some(&[]))
            .fold(Attrs::NONE, |attrs, (key, list)| attrs.with(key, list))
    }

    /// Each record comes after those that it holds.
    fn collect_records(&self, ty: Type, records: &mut IndexSet<RecordId>) {
        let types = &self.program.types;
        if let Type::Record(id) = types.innermost(ty)
            && types[id].layout.is_some()
            && !records.contains(&id)
        {
            types[id].members.iter().for_each(|member| self.collect_records(member.ty.ty, records));
            records.insert(id);
        }
    }

    fn record(&self, id: RecordId) -> Attrs {
        let (types, ty) = (&self.program.types, Type::Record(id));
        let members = Attr::from_iter(types[id].members.iter().map(|member| self.member(member)));
        Attrs::of(keys::NAME, &*types.spell(ty))
            .with(keys::SIZE, types.size_of(ty))
            .with(keys::ALIGN, types.align_of(ty.into()))
            .with(keys::MEMBERS, members)
    }

    fn member(&self, member: &Member) -> Attrs {
        let (types, ty) = (&self.program.types, member.ty.ty);
        let (element, size) = (types.innermost(ty), types.layout(ty).map_or(0, |layout| layout.size));
        let attrs = Attrs::of(keys::NAME, member.name.map_or("", |name| &self.symbols[name]))
            .with(keys::TYPE, &*types.spell(element));
        let attrs = attrs.with(keys::OFFSET, member.offset).with(keys::SIZE, size);
        if element == ty { attrs } else { attrs.with(keys::COUNT, size / types.size_of(element).max(1)) }
    }
}

fn dimensions(shape: ImageShape) -> &'static str {
    shape.type_name().trim_start_matches("image").trim_end_matches("_t")
}
