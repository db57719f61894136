//! The index for editors: each use of a name, where it is defined, and what to show of it. It is kept only on request.

use super::Checker;
use crate::preprocess::Symbol;
use crate::program::{Body, FunctionId, VariableId};
use crate::syntax::tree::Name;
use crate::types::{Member, Qualified, RecordId, Space, Type};
use aclspv_common::Loc;
use std::fmt::Write;

/// One use or declaration of a name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    pub loc: Loc,
    /// In bytes.
    pub length: usize,
    /// Unknown for a built-in function.
    pub definition: Loc,
    /// Its declaration in C, with its layout in comments.
    pub hover: String,
    /// The function whose parameter it is, and its index there.
    pub parameter_of: Option<(String, usize)>,
}

impl Checker<'_> {
    pub(super) fn refer(&mut self, name: Name, definition: Loc, hover: impl FnOnce(&Self, &str) -> String) {
        if self.references.is_some() && !self.context.is_library && !self.context.is_skimmed {
            let text = &self.symbols[name.symbol];
            let reference = Reference {
                loc: name.loc,
                length: text.len(),
                definition,
                hover: hover(self, text),
                parameter_of: None,
            };
            self.references.get_or_insert_default().push(reference);
        }
    }

    pub(super) fn refer_to_variable(&mut self, name: Name, id: VariableId) {
        self.refer(name, self.program[id].loc, |this, name| this.describe(this.program[id].ty, name));
        if let (Some(last), Some(function)) =
            (self.references.as_mut().and_then(|all| all.last_mut()), self.function.id)
            && !self.context.is_skimmed
        {
            let index = self.function.definition.parameters.iter().position(|&parameter| parameter == id);
            last.parameter_of = index.map(|index| (self.symbols[self.program[function].name].to_owned(), index));
        }
    }

    pub(super) fn refer_to_function(&mut self, name: Name, id: FunctionId) {
        self.refer(name, self.program[id].loc, |this, name| {
            let (function, types) = (&this.program[id], &this.program.types);
            let Body::Defined(definition) = &function.body else {
                return this.declare(Type::Function(function.signature).into(), name);
            };
            let named =
                definition.parameters.iter().filter_map(|&id| Some((this.program[id].ty, this.program[id].name?)));
            let parameters: Vec<_> = named.map(|(ty, name)| this.declare(ty, &this.symbols[name])).collect();
            this.declare(types[function.signature].result.into(), &format!("{name}({})", parameters.join(", ")))
        });
    }

    pub(super) fn refer_to_typedef(&mut self, symbol: Symbol, loc: Loc, definition: Loc, ty: Qualified) {
        self.refer(Name { symbol, loc }, definition, |this, name| {
            format!("typedef {}{}", this.describe(ty, name), this.members(ty.ty))
        });
    }

    pub(super) fn refer_to_record(&mut self, name: Name, id: RecordId) {
        let ty = Type::Record(id);
        self.refer(name, self.program.types[id].loc, |this, _| this.describe(ty.into(), "") + &this.members(ty));
    }

    pub(super) fn refer_to_member(&mut self, name: Name, member: &Member) {
        self.refer(name, member.loc, |this, _| this.describe_member(member));
    }

    pub(super) fn refer_to_enumerator(&mut self, name: Name, definition: Loc, value: i128) {
        self.refer(name, definition, |_, name| format!("enum {{ {name} = {value} }}"));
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
        format!(
            "{}, offset {}",
            self.describe(member.ty, member.name.map_or("", |name| &self.symbols[name])),
            member.offset
        )
    }

    /// A line for each member, of as many as a tooltip can show.
    fn members(&self, ty: Type) -> String {
        let members = if let Type::Record(id) = ty { &self.program.types[id].members[..] } else { &[] };
        members.iter().take(32).fold(String::new(), |mut lines, member| {
            _ = write!(lines, "\n    {}", self.describe_member(member));
            lines
        })
    }
}
