//! The index for editors: each use of a name, and what it stands for. It is kept only on request.
//!
//! The checker only notes which [`Target`] each name means. Targets are described once the whole unit is checked, so
//! a call that comes before a function's definition still leads to that definition.

use super::Checker;
use crate::builtins;
use crate::index::{CURSOR, Entity, EntityKind, Index, Use};
use crate::preprocess::Symbol;
use crate::program::{Body, FunctionId, Linkage, Storage, VariableId};
use crate::syntax::tree::Name;
use crate::types::{Member, Qualified, RecordId, Space, Type};
use aclspv_common::Loc;
use indexmap::IndexSet;
use rustc_hash::FxHashMap;

/// The most members that the description of a struct lists.
const MAX_MEMBERS_SHOWN: usize = 32;

/// What a name stands for. Those that have no id are known by the place that declares them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Target {
    Variable(VariableId),
    Function(FunctionId),
    Typedef(Loc, Qualified),
    Record(RecordId),
    Member(RecordId, usize),
    Enum(Loc),
    Enumerator(Loc, i128),
    Label(Loc),
    BuiltIn,
    /// A swizzle, by its type.
    Components(Type),
}

#[derive(Default)]
pub struct References {
    targets: IndexSet<(Symbol, Target)>,
    uses: Vec<Use>,
    /// The type whose member the [`CURSOR`] names.
    selected: Option<Type>,
}

impl Checker<'_> {
    pub(super) fn refer(&mut self, name: Name, target: Target) {
        self.note_use(name, target, false);
    }

    pub(super) fn refer_in_declaration(&mut self, name: Name, target: Target) {
        self.note_use(name, target, true);
    }

    fn note_use(&mut self, Name { symbol, loc }: Name, target: Target, is_declaration: bool) {
        if let Some(references) = self.references.as_mut().filter(|_| !self.context.is_library) {
            let (entity, _) = references.targets.insert_full((symbol, target));
            references.uses.push(Use { loc, entity, is_declaration });
        }
    }

    /// Notes the tag and the members of a struct or union that has just been completed.
    pub(super) fn refer_to_definition_of(&mut self, id: RecordId, tag: Option<Name>) {
        if self.references.is_some() {
            if let Some(tag) = tag {
                self.refer_in_declaration(tag, Target::Record(id));
            }
            for (index, Member { name, loc, .. }) in self.program.types[id].members.clone().into_iter().enumerate() {
                if let Some(symbol) = name {
                    self.refer_in_declaration(Name { symbol, loc }, Target::Member(id, index));
                }
            }
        }
    }

    /// Notes that `name` is written as a member of a struct, a union or a vector of type `whole`.
    pub(super) fn refer_to_member(&mut self, whole: Type, name: Name) {
        let Some(references) = &mut self.references else { return };
        if &self.symbols[name.symbol] == CURSOR {
            references.selected.get_or_insert(whole);
        } else if let Some(member) = self.named_members(whole).into_iter().find(|member| member.0 == name.symbol) {
            self.refer(name, member.1);
        }
    }

    /// The members that can be named on a value of this type, with those inside anonymous members.
    fn named_members(&self, whole: Type) -> Vec<(Symbol, Target)> {
        let Type::Record(id) = whole else { return Vec::new() };
        let members = self.program.types[id].members.iter().enumerate();
        let named = members.flat_map(|(index, member)| match member.name {
            Some(name) => vec![(name, Target::Member(id, index))],
            None => self.named_members(member.ty.ty),
        });
        named.collect()
    }

    /// Describes all that has been noted.
    pub fn into_index(mut self, macros: &[(Symbol, Loc)]) -> Index {
        // This covers the parameters of prototypes, and variables whose initialisers are faulty.
        for id in (0..self.program.variables.len()).map(VariableId) {
            if let Some(symbol) = self.program[id].name {
                self.refer_in_declaration(Name { symbol, loc: self.program[id].loc }, Target::Variable(id));
            }
        }
        let References { targets, uses, selected } = self.references.take().unwrap_or_default();
        let (scope_ends, parameters) = (FxHashMap::from_iter(self.scopes.local_names()), self.parameters_by_id());
        let entity = |&(name, target): &(Symbol, Target)| {
            let entity = self.entity(&self.symbols[name], target);
            let parameter_of = if let Target::Variable(id) = target { parameters.get(&id).cloned() } else { None };
            Entity { scope_end: scope_ends.get(&entity.definition).copied(), parameter_of, ..entity }
        };
        Index {
            entities: targets.iter().map(entity).collect(),
            uses,
            members_at_cursor: selected.map(|whole| self.offered_members(whole)),
            macros: macros.iter().map(|&(name, loc)| (self.symbols[name].into(), loc)).collect(),
            diagnostics: self.diagnostics,
        }
    }

    fn parameters_by_id(&self) -> FxHashMap<VariableId, (String, usize)> {
        let mut parameters = FxHashMap::default();
        for function in &self.program.functions {
            if let Body::Defined(definition) = &function.body {
                let place = |(index, &id): (usize, &VariableId)| (id, (self.symbols[function.name].into(), index));
                parameters.extend(definition.parameters.iter().enumerate().map(place));
            }
        }
        parameters
    }

    fn offered_members(&self, whole: Type) -> Vec<Entity> {
        let Type::Vector(element, lanes) = whole else {
            let members = self.named_members(whole);
            return members.iter().map(|&(name, target)| self.entity(&self.symbols[name], target)).collect();
        };
        let letters = &"xyzw"[..usize::from(lanes).min(4)];
        let single = letters.chars().map(String::from).chain((0..lanes).map(|lane| format!("s{lane:x}")));
        let leading = (2..=letters.len()).map(|count| (letters[..count].to_owned(), count as u8));
        let halves = ["lo", "hi", "even", "odd"].map(|name| (name.to_owned(), lanes.div_ceil(2)));
        let swizzles = single.map(|name| (name, 1)).chain(leading).chain(halves);
        swizzles.map(|(name, lanes)| self.entity(&name, Target::Components(Type::with_lanes(element, lanes)))).collect()
    }

    fn entity(&self, name: &str, target: Target) -> Entity {
        let new = |kind, definition, description| Entity::new(name, kind, definition, description);
        let types = &self.program.types;
        match target {
            Target::Variable(id) => {
                let variable = &self.program[id];
                let is_extern = matches!(variable.storage, Storage::Extern);
                Entity {
                    is_defined: !is_extern,
                    is_external: is_extern
                        || matches!(variable.storage, Storage::Static { linkage: Linkage::External, .. }),
                    ..new(EntityKind::Variable, variable.loc, self.describe(variable.ty, name))
                }
            }
            Target::Function(id) => {
                let function = &self.program[id];
                Entity {
                    is_defined: !matches!(function.body, Body::Missing),
                    is_external: function.linkage != Linkage::Internal,
                    body_end: if let Body::Defined(body) = &function.body { Some(body.end) } else { None },
                    ..new(EntityKind::Function, function.loc, self.describe_function(id, name))
                }
            }
            Target::Typedef(loc, ty) => {
                new(EntityKind::Typedef, loc, format!("typedef {}{}", self.describe(ty, name), self.members(ty.ty)))
            }
            Target::Record(id) => {
                let description = self.describe(Type::Record(id).into(), "") + &self.members(Type::Record(id));
                new(EntityKind::Record, types[id].loc, description)
            }
            Target::Member(id, index) => {
                let member = &types[id].members[index];
                let entity = new(EntityKind::Member, member.loc, self.describe_member(member));
                Entity { container: types[id].name.clone(), ..entity }
            }
            Target::Enum(loc) => new(EntityKind::Enum, loc, format!("enum {name}")),
            Target::Enumerator(loc, value) => new(EntityKind::Enumerator, loc, format!("enum {{ {name} = {value} }}")),
            Target::Label(loc) => new(EntityKind::Label, loc, format!("{name}:")),
            Target::BuiltIn => new(EntityKind::Function, Loc::UNKNOWN, builtins::prototypes(name).join("\n")),
            Target::Components(ty) => new(EntityKind::Member, Loc::UNKNOWN, self.describe(ty.into(), name)),
        }
    }

    fn describe_function(&self, id: FunctionId, name: &str) -> String {
        let (function, types) = (&self.program[id], &self.program.types);
        let Body::Defined(definition) = &function.body else {
            return self.declare(Type::Function(function.signature).into(), name);
        };
        let named = definition.parameters.iter().filter_map(|&id| Some((self.program[id].ty, self.program[id].name?)));
        let parameters: Vec<_> = named.map(|(ty, name)| self.declare(ty, &self.symbols[name])).collect();
        self.declare(types[function.signature].result.into(), &format!("{name}({})", parameters.join(", ")))
    }

    fn declare(&self, mut object: Qualified, name: &str) -> String {
        if object.qualifiers.space == Space::Private || self.context.is_host {
            object.qualifiers.space = Space::Unstated;
        }
        self.without_host_space(self.program.types.declare(object, name).trim_end().to_owned())
    }

    fn describe(&self, object: Qualified, name: &str) -> String {
        let types = &self.program.types;
        let layout = types
            .layout(object.ty)
            .map(|layout| format!(" // size {}, alignment {}", layout.size, types.align_of(object)));
        format!("{};{}", self.declare(object, name), layout.unwrap_or_default())
    }

    fn describe_member(&self, member: &Member) -> String {
        let name = member.name.map_or("", |name| &self.symbols[name]);
        format!("{}, offset {}", self.describe(member.ty, name), member.offset)
    }

    /// A line for each member.
    fn members(&self, ty: Type) -> String {
        let members = if let Type::Record(id) = ty { &self.program.types[id].members[..] } else { &[] };
        members
            .iter()
            .take(MAX_MEMBERS_SHOWN)
            .map(|member| "\n    ".to_owned() + &self.describe_member(member))
            .collect()
    }
}
