//! Writes the checked program as a module of the `cl` dialect. Nothing here can fail.
//! An item is written when something names it, so the module holds only what its roots reach.

mod assignments;
mod control;
mod expressions;
mod interface;
mod matrices;
mod objects;
mod plain_blocks;
mod statements;
mod switches;
mod types;
mod writer;

use crate::preprocess::Symbols;
use crate::program::{Body, Data, FunctionId, Linkage, Program, Storage, Target, VariableId};
use crate::types::{Length, Scalar, Space, Type};
use aclspv_common::profile::Api;
use aclspv_common::{Loc, Options};
use aclspv_dialects::{func, keys, mem};
use aclspv_ir::{self as ir, Attr, Attrs, Context, Item, Module, Name, Sign};
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;
use writer::Writer;

/// What an item is made from. A kernel that is also called is two items.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Kernel(FunctionId),
    Function(FunctionId),
    Variable(VariableId),
}

pub struct Emitter<'a> {
    cx: &'a mut Context,
    program: &'a Program,
    symbols: &'a Symbols,
    module: Module,
    names: FxHashMap<Source, Name>,
    taken: FxHashSet<Name>,
    pending: VecDeque<Source>,
    /// One copy of the attributes that many operations have.
    shared: FxHashMap<(&'static str, u64), Attrs>,
    /// The same for members and elements, by the type that they are taken from, and a member's index.
    parts: FxHashMap<(Type, u32), Attrs>,
    types: types::WrittenTypes,
    is_host: bool,
    allows_partial_groups: bool,
    /// Whether the items being written are there for the device rules alone.
    is_unreached: bool,
}

fn ir_space(space: Space) -> ir::Space {
    match space {
        Space::Unstated | Space::Private => ir::Space::Private,
        Space::Global => ir::Space::Global,
        Space::Constant => ir::Space::Constant,
        Space::Local => ir::Space::Local,
        Space::Generic => ir::Space::Generic,
    }
}

pub fn ir_scalar(scalar: Scalar) -> ir::Type {
    match scalar {
        Scalar::Bool => ir::Type::BOOL,
        _ if scalar.is_float() => ir::Type::float(scalar.bits()),
        _ => ir::Type::int(scalar.bits()).with_sign(if scalar.is_signed() { Sign::Signed } else { Sign::Unsigned }),
    }
}

/// An aggregate is passed by its address, and `void` has no type.
fn ir_type(program: &Program, ty: Type) -> Option<ir::Type> {
    Some(match ty {
        Type::Scalar(scalar) | Type::Atomic(scalar) => ir_scalar(scalar),
        Type::Vector(element, lanes) => ir_scalar(element).with_lanes(lanes.into()),
        Type::Pointer(id) => ir::Type::pointer(ir_space(program.types[id].qualifiers.space)),
        Type::Array(_) | Type::Record(_) | Type::Matrix(_) => ir::Type::pointer(ir::Space::Private),
        Type::Image(_) => ir::Type::pointer(ir::Space::Handle),
        Type::Sampler | Type::Event => ir_scalar(Scalar::UInt),
        Type::Void | Type::Function(_) | Type::Error => return None,
    })
}

/// The type of a function's or a construct's result. Aggregates come back through memory.
fn ir_result(program: &Program, ty: Type) -> Option<ir::Type> {
    ir_type(program, ty).filter(|_| !ty.is_aggregate())
}

impl<'a> Emitter<'a> {
    pub fn new(cx: &'a mut Context, program: &'a Program, symbols: &'a Symbols, options: &Options) -> Self {
        Emitter {
            cx,
            program,
            symbols,
            module: Module::default(),
            names: FxHashMap::default(),
            taken: FxHashSet::default(),
            pending: VecDeque::new(),
            shared: FxHashMap::default(),
            parts: FxHashMap::default(),
            types: Default::default(),
            is_host: options.profile.api == Api::Host,
            allows_partial_groups: options.allows_partial_groups(),
            is_unreached: false,
        }
    }

    /// The module of these entry points. With them comes all that might break a device rule.
    pub fn module(mut self, entries: &[FunctionId]) -> Module {
        let program = self.program;
        let source = |&id: &FunctionId| if program[id].is_kernel { Source::Kernel(id) } else { Source::Function(id) };
        self.write(entries.iter().map(source));
        self.is_unreached = true;
        let entries_by_id: FxHashSet<_> = entries.iter().collect();
        let is_suspect = |id: &FunctionId| {
            !entries_by_id.contains(id)
                && !program[*id].is_library
                && matches!(&program[*id].body, Body::Defined(definition) if definition.is_suspect)
        };
        let is_mutable = |id: &VariableId| {
            program[*id].ty.qualifiers.space == Space::Global
                && !program[*id].ty.is_read_only()
                && matches!(program[*id].storage, Storage::Static { is_host_only: false, .. })
        };
        if !self.is_host {
            self.write((0..program.functions.len()).map(FunctionId).filter(is_suspect).map(Source::Function));
            self.write((0..program.variables.len()).map(VariableId).filter(is_mutable).map(Source::Variable));
        }
        self.define_records();
        self.module.attrs = self.module_attrs().with(Module::POINTER_BITS, program.types.size_t.bits());
        self.module
    }

    /// Writes these items, and all that they name.
    fn write(&mut self, roots: impl Iterator<Item = Source>) {
        for root in roots {
            self.name_of(root);
        }
        while let Some(source) = self.pending.pop_front() {
            let name = self.names[&source].clone();
            let (mut item, source_name) = match source {
                Source::Kernel(id) | Source::Function(id) => {
                    (self.function(id, name, source == Source::Kernel(id)), Some(self.program[id].name))
                }
                Source::Variable(id) => (self.global(id, name), self.program[id].name),
            };
            if let Some(name) = source_name.map(|name| &self.symbols[name]).filter(|&name| *name != *item.name) {
                item.attrs.set(keys::NAME, name);
            }
            self.add(item);
        }
    }

    fn add(&mut self, mut item: Item) {
        if self.is_unreached {
            item.attrs.set(keys::UNREACHED, ());
        }
        self.module.insert(item);
    }

    /// The name of an item, which will be written if it has not been.
    fn name_of(&mut self, source: Source) -> Name {
        let (source, name) = match source {
            Source::Kernel(id) => (source, Some(self.program[id].name)),
            Source::Function(id) => (Source::Function(self.program.resolve(id)), Some(self.program[id].name)),
            Source::Variable(id) if let Storage::Linked(target) = self.program[id].storage => {
                return self.name_of(Source::Variable(target));
            }
            Source::Variable(id) => (source, self.program[id].name),
        };
        if let Some(name) = self.names.get(&source) {
            return name.clone();
        }
        let name = self.fresh_name(name.map_or("literal", |name| &self.symbols[name]));
        self.names.insert(source, name.clone());
        self.pending.push_back(source);
        name
    }

    fn fresh_name(&mut self, wanted: &str) -> Name {
        let name: Name =
            if self.taken.contains(wanted) { format!("{wanted}.{}", self.taken.len()).into() } else { wanted.into() };
        self.taken.insert(name.clone());
        name
    }

    fn function(&mut self, id: FunctionId, name: Name, is_entry: bool) -> Item {
        let (program, function) = (self.program, &self.program[id]);
        let results = ir_result(program, program.types[function.signature].result).into_iter().collect();
        let mut item = Item::new(self.cx.def(func::FUNC), name, function.loc, results);
        let flags = [
            (keys::LIBRARY, function.is_library),
            (keys::PUBLIC, self.is_host && !function.is_library),
            (keys::ALWAYS_INLINE, function.inline == Some(true)),
            (keys::NOINLINE, function.inline == Some(false)),
            (keys::UNDEFINED, !matches!(function.body, Body::Defined(_))),
        ];
        set_flags(&mut item.attrs, flags);
        self.annotate(&mut item.attrs, function.interface.annotations);
        self.describe_meaning(id, &mut item.attrs);
        match &function.body {
            Body::Defined(definition) => {
                item.body = Writer::write(self, id, definition, is_entry);
                if is_entry {
                    self.describe_kernel(id, definition, &mut item.attrs);
                } else if self.is_host && function.linkage != Linkage::Internal {
                    self.describe_host_function(id, definition, &mut item.attrs);
                }
            }
            _ if function.sides.device => {}
            _ => item.attrs.set(
                keys::HOST_ONLY,
                if function.is_restricted { "is restrict(cpu)" } else { "belongs to a host file" },
            ),
        }
        item
    }

    fn global(&mut self, id: VariableId, name: Name) -> Item {
        let variable = &self.program[id];
        let mut item = self.global_item(name, variable.ty.qualifiers.space, variable.loc);
        item.attrs = self.object_attrs(id);
        match &variable.storage {
            Storage::Static { .. } if variable.ty.qualifiers.space == Space::Local => {}
            Storage::Static { data, is_string, .. } => {
                let is_table = variable.ty.qualifiers.space == Space::Global && variable.ty.is_read_only();
                set_flags(&mut item.attrs, [(keys::STRING, *is_string), (keys::CONSTANT, is_table)]);
                self.set_data(&mut item, data.as_ref().unwrap_or(&Data::default()));
            }
            _ => item.attrs.set(keys::UNDEFINED, ()),
        }
        item
    }

    fn global_item(&self, name: Name, space: Space, loc: Loc) -> Item {
        Item::new(self.cx.def(mem::GLOBAL), name, loc, vec![ir::Type::pointer(ir_space(space))])
    }

    fn set_data(&mut self, global: &mut Item, data: &Data) {
        global.attrs.set(keys::INIT, Attr::Bytes(data.bytes[..].into()));
        let relocations = data.relocations.iter().map(|relocation| {
            let target = self.name_of(match relocation.target {
                Target::Variable(id) => Source::Variable(id),
                Target::Function(id) => Source::Function(id),
            });
            Attr::from_iter([relocation.offset.into(), Attr::Symbol(target), relocation.addend.into()])
        });
        if !data.relocations.is_empty() {
            global.attrs.set(keys::RELOCATIONS, Attr::from_iter(relocations));
        }
    }

    /// What describes a variable, whether it is a global or a function's own.
    fn object_attrs(&mut self, id: VariableId) -> Attrs {
        let (variable, types) = (&self.program[id], &self.program.types);
        let ty = variable.ty.ty;
        let mut attrs = Attrs::of(keys::ALIGN, variable.align).with(keys::SIZE, types.size_of(ty));
        attrs.set(keys::TYPE, self.c_type(ty, variable.alias));
        self.annotate(&mut attrs, variable.annotations);
        set_flags(&mut attrs, [(keys::FUNCTION_POINTER, types.holds_function_pointer(ty))]);
        match ty {
            Type::Array(array) if let Length::Specialized { id, .. } = types[array].length => {
                attrs.with(keys::SPEC_ID, id).with(keys::ELEMENT_SIZE, types.size_of(types[array].element))
            }
            _ => attrs,
        }
    }

    fn part_attrs(&mut self, key: (Type, u32), make: impl FnOnce(&mut Self) -> Attrs) -> Attrs {
        if !self.parts.contains_key(&key) {
            let attrs = make(self);
            self.parts.insert(key, attrs);
        }
        self.parts[&key].clone()
    }

    fn shared_attrs(&mut self, key: &'static str, number: u64) -> Attrs {
        self.shared.entry((key, number)).or_insert_with(|| Attrs::of(key, number)).clone()
    }
}

fn set_flags<const N: usize>(attrs: &mut Attrs, flags: [(&'static str, bool); N]) {
    for (name, is_set) in flags {
        if is_set {
            attrs.set(name, ());
        }
    }
}
