//! Writes the checker's types as those of the `cl` dialect, each once.

use super::{Emitter, ir_scalar, ir_space};
use crate::types::{Access, Alias, EnumId, Length, Member, Qualified, Qualifiers, RecordId, Type};
use aclspv_common::reflection::AccessQualifier;
use aclspv_dialects::cl::{self, Aggregate, CType};
use aclspv_ir::{self as ir, Name};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub struct WrittenTypes {
    known: FxHashMap<(Type, Option<Alias>), ir::Type>,
    enums: FxHashMap<EnumId, ir::Type>,
    /// Structs and unions that were named, and have no members yet. Pointers may chain any number of them.
    undefined: Vec<(RecordId, ir::Type)>,
}

impl Emitter<'_> {
    /// `ty`, with the name `alias` for the part of it that the alias stands for.
    pub(super) fn c_type(&mut self, ty: Type, alias: Option<Alias>) -> ir::Type {
        match (ty, alias) {
            (Type::Scalar(scalar), None) => ir_scalar(scalar),
            (Type::Vector(scalar, lanes), None) => ir_scalar(scalar).with_lanes(lanes.into()),
            _ if let Some(&known) = self.types.known.get(&(ty, alias)) => known,
            _ => {
                let made = self.new_type(ty, alias);
                self.types.known.insert((ty, alias), made);
                made
            }
        }
    }

    fn new_type(&mut self, ty: Type, alias: Option<Alias>) -> ir::Type {
        let types = &self.program.types;
        let made = match ty {
            _ if let Some(alias) = alias.filter(|alias| alias.stands_for(ty)) => return self.named(alias, ty),
            Type::Pointer(id) => {
                let Qualified { ty, qualifiers: Qualifiers { space, is_const, is_volatile, is_restrict, .. } } =
                    types[id];
                let qualifiers = cl::Qualifiers { is_const, is_volatile, is_restrict };
                CType::Pointer { pointee: self.c_type(ty, alias), space: ir_space(space), qualifiers }
            }
            Type::Array(id) => {
                let length = match types[id].length {
                    Length::Fixed(length) | Length::Specialized { default: length, .. } => Some(length),
                    Length::Unknown | Length::Variable => None,
                };
                CType::Array { element: self.c_type(types[id].element, alias), length }
            }
            Type::Function(id) => CType::Function {
                result: self.c_type(types[id].result, alias),
                parameters: types.spell_parameters(id).into(),
            },
            // An attribute or an array parameter has made another type of what the alias stood for.
            _ if alias.is_some() => return self.c_type(ty, None),
            Type::Record(id) => {
                let declared = self.cx.declare_type();
                self.types.undefined.push((id, declared));
                return declared;
            }
            Type::Scalar(_) | Type::Vector(..) => return self.c_type(ty, None),
            Type::Atomic(scalar) => CType::Atomic(ir_scalar(scalar)),
            Type::Image(image) => {
                let access = match image.access {
                    Access::ReadOnly => AccessQualifier::ReadOnly,
                    Access::WriteOnly => AccessQualifier::WriteOnly,
                    Access::ReadWrite => AccessQualifier::ReadWrite,
                };
                CType::Image { name: image.shape.type_name().into(), access }
            }
            Type::Sampler => CType::Sampler,
            Type::Event | Type::Matrix(_) => CType::Opaque { name: types.spell(ty).into(), size: types.size_of(ty) },
            Type::Void | Type::Error => CType::Void,
        };
        made.intern(self.cx)
    }

    fn named(&mut self, alias: Alias, ty: Type) -> ir::Type {
        let meaning = match alias.enumeration {
            Some(id) => self.enumeration(id),
            None => self.c_type(ty, None),
        };
        alias
            .typedef
            .map_or(meaning, |name| CType::Typedef { name: self.symbols[name].into(), meaning }.intern(self.cx))
    }

    fn enumeration(&mut self, id: EnumId) -> ir::Type {
        let (definition, symbols) = (&self.program.types[id], self.symbols);
        *self.types.enums.entry(id).or_insert_with(|| {
            let enumerators = definition.enumerators.iter().map(|&(name, value)| (symbols[name].into(), value as i64));
            let name = definition.tag.map_or_else(Name::default, |tag| symbols[tag].into());
            CType::Enum { name, underlying: ir_scalar(definition.underlying), enumerators: enumerators.collect() }
                .intern(self.cx)
        })
    }

    /// Gives every struct and union that the module names its members.
    pub(super) fn define_records(&mut self) {
        let (program, symbols) = (self.program, self.symbols);
        while let Some((id, declared)) = self.types.undefined.pop() {
            let record = &program.types[id];
            let members = record.members.iter().map(|&Member { name, ty, alias, offset, bits, .. }| cl::Member {
                name: name.map_or_else(Name::default, |name| symbols[name].into()),
                ty: self.c_type(ty.ty, alias),
                offset,
                bits: bits.map(|bits| (bits.shift.into(), bits.width.into())),
            });
            let name = record.name.as_deref().unwrap_or_default().into();
            let layout = record.layout.map(|layout| (layout.size, layout.align));
            CType::Aggregate(Aggregate::new(record.is_union, name, layout, members)).define(self.cx, declared);
        }
    }
}
