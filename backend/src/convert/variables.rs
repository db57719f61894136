//! The new module's globals. An object of the source becomes one variable for each type that it is viewed as.

use super::buffers::BufferUse;
use super::{Target, too_early, web};
use aclspv_analysis::floats::has_no_literal;
use aclspv_common::diagnostic::Result;
use aclspv_common::profile::Api;
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::keys::decoration;
use aclspv_dialects::spirv::enums::{Op as Opcode, StorageClass};
use aclspv_dialects::spirv::{self, Member, Operand, Shape};
use aclspv_dialects::{gpu, keys};
use aclspv_ir::{Attr, Attrs, Item, Name, Sign, Space, Type};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

/// How the elements of a view are reached from its variable.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Single,
    Array,
    Rows,
    /// An array in a struct, as the host binds it.
    Block,
}

#[derive(Clone)]
pub struct View {
    pub variable: Name,
    pub class: StorageClass,
    pub layout: Layout,
    /// What the variable holds. It has the size of the type that the code sees.
    pub element: Type,
}

#[derive(Default)]
pub struct Variables {
    /// By the source's global, and the type that it is seen as.
    pub views: FxHashMap<(Name, Type), View>,
    pub buffers: IndexMap<Name, BufferUse, FxBuildHasher>,
    /// The source's buffer that each variable is a view of.
    pub buffer_of: FxHashMap<Name, Name>,
    pub built_ins: FxHashMap<u32, Name>,
    spec_constants: FxHashMap<u32, Name>,
    pointers: FxHashMap<(StorageClass, Type), Type>,
    pub pointees: FxHashMap<Type, Type>,
}

pub fn array_of(element: Type, length: u64) -> Shape {
    Shape::Array { element, length: Some(Operand::Constant(Type::I32, length)), stride: None }
}

/// How many elements cover an object of fixed size.
pub fn element_count(object: &Attrs, view: Type, loc: Loc) -> Result<u64> {
    let size = object.int(keys::SIZE).and_then(|size| u32::try_from(size).ok());
    let size = size.ok_or_else(|| Diagnostic::error("limit-exceeded", loc, "an object must be smaller than 4 GiB"))?;
    Ok(size.div_ceil(view.size().max(1)).max(1).into())
}

impl Target<'_> {
    pub fn pointer_to(&mut self, class: StorageClass, pointee: Type) -> Type {
        let intern = || Shape::Pointer { class, pointee, stride: None }.intern(self.cx);
        let pointer = *self.variables.pointers.entry((class, pointee)).or_insert_with(intern);
        self.variables.pointees.insert(pointer, pointee);
        pointer
    }

    pub fn add_constant(
        &mut self,
        name: &str,
        opcode: Opcode,
        ty: Type,
        operands: impl IntoIterator<Item = Operand>,
    ) -> Name {
        let name = self.module.unused_name(name);
        let item = Item::new(spirv::def(opcode), name.clone(), Loc::UNKNOWN, vec![ty]);
        self.module.insert(item.with_attrs(Attrs::of(spirv::OPERANDS, Attr::from_iter(operands))));
        name
    }

    pub fn add_variable(&mut self, name: &str, class: StorageClass, ty: Type, decorations: Attrs) -> Name {
        let (name, pointer) = (self.module.unused_name(name), self.pointer_to(class, ty));
        let item = Item::new(&spirv::GLOBAL_VARIABLE_DEF, name.clone(), Loc::UNKNOWN, vec![pointer]);
        let attrs = if decorations.is_empty() { Attrs::NONE } else { Attrs::of(spirv::DECORATIONS, decorations) };
        self.module.insert(item.with_attrs(attrs));
        name
    }

    pub fn decorate(&mut self, global: &Name, decoration: &'static str, value: impl Into<Attr>) {
        let attrs = &mut self.module.items[global].attrs;
        attrs.set(spirv::DECORATIONS, spirv::decorations(attrs).clone().with(decoration, value));
    }

    /// The constant with this id. Its first use gives the type and the default, unless the source has listed them.
    pub fn spec_constant(&mut self, id: u32, ty: Type, default: u64, loc: Loc) -> Result<Name> {
        if let Some(known) = self.variables.spec_constants.get(&id) {
            return Ok(known.clone());
        }
        let mut listed = self.source.attrs.list(keys::SPEC_CONSTANTS).iter().filter_map(Attr::as_dict);
        let listed = listed.find(|constant| constant.int(keys::ID) == Some(id.into())).cloned().unwrap_or_default();
        let ty = listed.ty(keys::VALUE).map_or(ty, |ty| ty.with_sign(Sign::Signless));
        let default = listed.int(keys::DEFAULT).map_or(default, |bits| bits as u64) & ty.mask();
        self.needs.arithmetic(ty, loc)?;
        if id > u16::MAX.into() {
            self.needs.not_on_the_web(loc, "specialisation ids past 65535")?;
        } else if has_no_literal(ty, default) {
            self.needs.not_on_the_web(loc, "specialisation constants whose default is not finite")?;
        }
        let record = gpu::record(self.source).filter(|_| self.options.shading_language.is_some());
        let by_use = || record?.kernels.iter().find_map(|kernel| web::spec_constant_name(kernel, id));
        let name = listed.str(keys::NAME).map(str::to_owned).or_else(by_use).unwrap_or_else(|| format!("spec{id}"));
        let name = match (ty.is_bool(), default) {
            (true, 0) => self.add_constant(&name, Opcode::SpecConstantFalse, ty, []),
            (true, _) => self.add_constant(&name, Opcode::SpecConstantTrue, ty, []),
            _ => self.add_constant(&name, Opcode::SpecConstant, ty, [Operand::Literal(default)]),
        };
        self.decorate(&name, decoration::SPEC_ID, id);
        self.variables.spec_constants.insert(id, name.clone());
        Ok(name)
    }

    /// The type of a private or local object, seen as elements of `view`.
    pub fn object_type(&mut self, object: &Attrs, view: Type, loc: Loc) -> Result<(Type, Layout)> {
        if object.has(keys::SPEC_ID) {
            self.needs.not_on_the_web(loc, "arrays sized by a specialisation constant, but for local ones in WGSL")?;
        }
        self.any_object_type(object, view, loc)
    }

    fn any_object_type(&mut self, object: &Attrs, view: Type, loc: Loc) -> Result<(Type, Layout)> {
        self.needs.arithmetic(view, loc)?;
        let shape = match (object.int(keys::SPEC_ID), element_count(object, view, loc)?) {
            (Some(id), _) => {
                let length = Some(self.specialised_length(id as u32, object, view, loc)?);
                Shape::Array { element: view, length, stride: None }
            }
            (None, 1) => return Ok((view, Layout::Single)),
            (None, count) => array_of(view, count),
        };
        Ok((shape.intern(self.cx), Layout::Array))
    }

    /// The length of an array that a specialisation constant sizes. The constant counts the source's elements, which
    /// may differ in size from the view's.
    fn specialised_length(&mut self, id: u32, object: &Attrs, view: Type, loc: Loc) -> Result<Operand> {
        let element_size = object.int(keys::ELEMENT_SIZE).map_or(1, |size| size.max(1) as u64);
        let (view_size, default) =
            (u64::from(view.size().max(1)), object.int(keys::SIZE).unwrap_or(0) as u64 / element_size);
        let count = self.spec_constant(id, Type::I32, default.max(1), loc)?;

        let mut steps = Vec::new();
        if !element_size.is_multiple_of(view_size) {
            steps = vec![(Opcode::IMul, element_size), (Opcode::IAdd, view_size - 1), (Opcode::UDiv, view_size)];
        } else if element_size != view_size {
            steps.push((Opcode::IMul, element_size / view_size));
        }
        Ok(steps.into_iter().fold(Operand::Symbol(count), |left, (opcode, right)| {
            let operands = [Operand::Literal(opcode as u64), left, Operand::Constant(Type::I32, right)];
            Operand::Symbol(self.add_constant("length", Opcode::SpecConstantOp, Type::I32, operands))
        }))
    }

    /// The variable through which the code at `loc` sees a global as elements of `view`.
    pub fn view(&mut self, global: &Item, view: Type, loc: Loc) -> Result<View> {
        let key = (global.name.clone(), view);
        if let Some(known) = self.variables.views.get(&key) {
            return Ok(known.clone());
        }
        let view = if self.survey.signed_objects.contains(&global.name) { view.with_sign(Sign::Signed) } else { view };
        let space = global.results.first().and_then(|ty| ty.space());
        let made = match space {
            _ if view.size() == 0 || global.attrs.has(keys::RELOCATIONS) => {
                return Err(too_early(loc, "lower-pointers"));
            }
            Some(Space::PushConstant) => self.block(global, view, StorageClass::PushConstant, loc)?,
            _ if global.attrs.has(keys::UNIFORM) => self.block(global, view, StorageClass::Uniform, loc)?,
            _ if global.attrs.has(keys::BINDING) => self.storage_buffer(global, view, loc)?,
            Some(Space::Constant) => self.table(global, view, loc)?,
            Some(Space::Private) if global.attrs.has(keys::INIT) => self.table(global, view, loc)?,
            Some(Space::Private | Space::Local) => {
                let class = if space == Some(Space::Local) { StorageClass::Workgroup } else { StorageClass::Private };
                let (ty, layout) = match class == StorageClass::Workgroup && self.needs.is_wgsl() {
                    true => self.any_object_type(&global.attrs, view, loc)?,
                    false => self.object_type(&global.attrs, view, loc)?,
                };
                self.check_size(ty, global.loc)?;
                View { variable: self.add_variable(&global.name, class, ty, Attrs::NONE), class, layout, element: view }
            }
            _ => return Err(self.needs.lacks(global.loc, "variables in global memory that no host binds")),
        };
        self.variables.views.insert(key, made.clone());
        Ok(made)
    }

    fn block_variable(
        &mut self,
        global: &Item,
        element: Type,
        length: Option<Operand>,
        class: StorageClass,
        mark: &'static str,
    ) -> View {
        let array = Shape::Array { element, length, stride: Some(element.size()) };
        let members = vec![Member { ty: array.intern(self.cx), decorations: Attrs::of(decoration::OFFSET, 0) }];
        let ty = Shape::Struct { members, decorations: Attrs::of(mark, ()) }.intern(self.cx);
        View {
            variable: self.add_variable(&global.name, class, ty, binding_of(global)),
            class,
            layout: Layout::Block,
            element,
        }
    }

    fn block(&mut self, global: &Item, view: Type, class: StorageClass, loc: Loc) -> Result<View> {
        self.needs.arithmetic(view, loc)?;
        let length = Operand::Constant(Type::I32, element_count(&global.attrs, view, loc)?);
        Ok(self.block_variable(global, view, Some(length), class, decoration::BLOCK))
    }

    fn storage_buffer(&mut self, global: &Item, view: Type, loc: Loc) -> Result<View> {
        self.needs.storage(view, loc)?;
        let made = if self.options.profile.api == Api::OpenGl4_5 {
            self.block_variable(global, view, None, StorageClass::Uniform, decoration::BUFFER_BLOCK)
        } else {
            self.needs.has_storage_buffer = true;
            self.block_variable(global, view, None, StorageClass::StorageBuffer, decoration::BLOCK)
        };
        let buffer = self.variables.buffers.entry(global.name.clone()).or_default();
        buffer.is_written = self.survey.written.contains(&global.name);
        buffer.has_byte_view |= view.size() == 1;
        buffer.views.push(made.variable.clone());
        self.variables.buffer_of.insert(made.variable.clone(), global.name.clone());
        Ok(made)
    }
}

/// The decorations that say where the host binds a global, if it does.
pub fn binding_of(global: &Item) -> Attrs {
    let Some(binding) = global.attrs.int(keys::BINDING) else { return Attrs::NONE };
    Attrs::of(decoration::BINDING, binding).with(decoration::DESCRIPTOR_SET, global.attrs.int(keys::SET).unwrap_or(0))
}
