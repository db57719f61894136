//! Describes C's types in the terms of the reflection record.

use aclspv_common::reflection::{AddressSpace, DataType, Declaration, Member, Struct};
use aclspv_dialects::cl::{self, Aggregate, CType};
use aclspv_ir::{Context, Module, Space, Type};
use rustc_hash::FxHashMap;

/// Structs in IR text may nest deeper than C's can. Those are left undescribed.
const MAX_DEPTH: usize = 300;

pub struct Types<'a> {
    cx: &'a Context,
    module: &'a Module,
    /// Each comes after those that it holds.
    pub structs: Vec<Struct>,
    described: FxHashMap<Type, DataType>,
}

impl<'a> Types<'a> {
    pub fn new(cx: &'a Context, module: &'a Module) -> Self {
        Types { cx, module, structs: Vec::new(), described: FxHashMap::default() }
    }

    /// The name of a type, and what it or the array of it holds. A struct is added to [`Self::structs`].
    pub fn describe(&mut self, ty: Type) -> (String, DataType) {
        (cl::spell(self.cx, ty), self.data_type(ty, 0))
    }

    fn data_type(&mut self, ty: Type, depth: usize) -> DataType {
        let ty = cl::innermost(self.cx, ty);
        match CType::of(self.cx, ty) {
            Some(CType::Number(Type::BOOL)) => DataType::Bool,
            Some(CType::Number(ty)) => cl::number_type(ty).map_or(DataType::Other, DataType::Number),
            Some(CType::Atomic(ty)) => cl::number_type(ty).map_or(DataType::Other, DataType::Atomic),
            Some(CType::Sampler) => DataType::Sampler,
            Some(CType::Aggregate(aggregate)) if depth < MAX_DEPTH => self.aggregate(ty, &aggregate, depth),
            _ => DataType::Other,
        }
    }

    fn aggregate(&mut self, ty: Type, aggregate: &Aggregate, depth: usize) -> DataType {
        let Some((size, align)) = aggregate.layout else { return DataType::Other };
        if let Some(&known) = self.described.get(&ty) {
            return known;
        }
        // Until it is complete, so that one which holds itself comes to an end.
        self.described.insert(ty, DataType::Other);
        let members = aggregate.members().map(|member| self.member(member, depth + 1)).collect();
        let described = DataType::Struct { index: self.structs.len() as u32 };
        self.structs.push(Struct::new(cl::spell(self.cx, ty), size as u32, align, members));
        self.described.insert(ty, described);
        described
    }

    fn member(&mut self, cl::Member { name, ty, offset, .. }: cl::Member, depth: usize) -> Member {
        let (cx, element) = (self.cx, cl::innermost(self.cx, ty));
        let [size, element_size] = [ty, element].map(|ty| cl::size_of(cx, self.module, ty).unwrap_or(0) as u32);
        let count = (element != cl::underlying(cx, ty)).then(|| size / element_size.max(1));
        let mut member = Member::new(name.to_string(), cl::spell(cx, element), offset as u32, size, count);
        member.data_type = self.data_type(element, depth);
        member
    }

    /// A parameter of the type `declared`, in OpenCL's terms.
    pub fn declaration(&self, declared: Type, is_restrict: bool) -> Declaration {
        let mut declaration = Declaration::default();
        declaration.type_name = cl::spell_as_written(self.cx, declared);
        match CType::of(self.cx, cl::underlying(self.cx, declared)) {
            Some(CType::Pointer { space, qualifiers, .. }) => {
                declaration.address_space = match space {
                    Space::Global => AddressSpace::Global,
                    Space::Constant => AddressSpace::Constant,
                    Space::Local => AddressSpace::Local,
                    _ => AddressSpace::Private,
                };
                declaration.is_const = qualifiers.is_const || space == Space::Constant;
                (declaration.is_volatile, declaration.is_restrict) = (qualifiers.is_volatile, is_restrict);
            }
            Some(CType::Image { access, .. }) => {
                (declaration.address_space, declaration.access) = (AddressSpace::Global, Some(access));
            }
            _ => {}
        }
        declaration
    }
}
