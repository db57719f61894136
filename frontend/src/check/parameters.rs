//! Parameter lists. Each parameter is declared before the next is read, in a scope that the function's body enters again.

use super::declarators::Derived;
use super::scope::{Entity, ScopeId};
use super::{Checked, Checker, Reported};
use crate::program::VariableId;
use crate::syntax::tree::{Declarator, Derivation, Name, Parameter, Specifier, TypeName, Unread};
use crate::syntax::{Parser, Storage, Word};
use crate::types::{Qualified, Space, Type};
use aclspv_common::Loc;

#[derive(Default)]
pub struct ParameterList {
    pub variables: Vec<VariableId>,
    pub scope: ScopeId,
    pub ellipsis: Option<Loc>,
    /// The typedef names of the parameters that are passed by value. A kernel may not take a `size_t`.
    pub value_types: Vec<Name>,
}

impl Checker<'_> {
    pub(super) fn parameters(&mut self, tokens: Unread) -> Checked<ParameterList> {
        self.scoped(|this| this.within(tokens, Self::read_parameters))
    }

    fn read_parameters(&mut self) -> Checked<ParameterList> {
        let mut list = ParameterList { scope: self.scopes.current(), ..ParameterList::default() };
        let (mut is_first, mut is_faulty) = (true, false);
        while if is_first { !self.parser.is_at_end() } else { self.parser.eat(Word::Comma) } {
            match self.parse(Parser::parameter)? {
                Parameter::Ellipsis(loc) => list.ellipsis = Some(loc),
                Parameter::Declared(parameter) => {
                    match self.parameter(&parameter, is_first && self.parser.is_at_end()) {
                        Ok(variables) => list.variables.extend(variables),
                        Err(Reported) => is_faulty = true,
                    }
                    list.value_types.extend(value_type(&parameter));
                }
            }
            is_first = false;
        }
        if is_faulty { Err(Reported) } else { Ok(list) }
    }

    /// Gives nothing for the `void` of `f(void)`, and several for an array of textures.
    fn parameter(&mut self, parameter: &TypeName, is_alone: bool) -> Checked<Vec<VariableId>> {
        let base = self.specifiers(&parameter.specifiers, false);
        let Declarator { name, loc, ref derivations, .. } = parameter.declarator;
        let loc = if name.is_some() { loc } else { parameter.specifiers.loc };
        if let (Type::Image(_), [(_, Derivation::Array(Some(length), _))]) = (base.ty.ty, &derivations[..]) {
            return self.texture_array(&base, &parameter.declarator, length, loc);
        }
        let Derived { mut ty, attributes, .. } = self.derive(&base, &parameter.declarator)?;
        match (ty.ty, derivations.last()) {
            (Type::Void, _) if is_alone && name.is_none() => return Ok(Vec::new()),
            (Type::Void, _) => return self.fail("incomplete-type", loc, "a parameter cannot be 'void'"),
            (Type::Array(id), last) => {
                let pointer = self.pointer_to(Qualified { ty: self.program.types[id].element, ..ty });
                let keywords = if let Some((_, Derivation::Array(_, keywords))) = last { &keywords[..] } else { &[] };
                ty = self.with_keywords(pointer, keywords, loc)?;
            }
            (Type::Function(_), _) => ty = self.pointer_to(ty).into(),
            _ => {}
        }
        if base.storage.is_some_and(|storage| storage != Storage::Automatic) {
            return self.fail("invalid-storage", loc, "a parameter cannot have a storage class");
        }
        if !matches!((ty.qualifiers.space, ty.ty), (Space::Unstated | Space::Private, _) | (_, Type::Image(_))) {
            let message =
                format!("a parameter cannot be in {} memory, but it can point there", ty.qualifiers.space.keyword());
            return self.fail("address-space", loc, message);
        }
        ty.qualifiers.space = Space::Private;
        let id = self.automatic(name, ty, loc);
        self.program[id].alias = base.alias;
        self.program[id].annotations = attributes.interface.annotations;
        self.program[id].interface = Some(Box::new(attributes.interface));
        if let Some(name) = name {
            self.bind_new(name, Entity::Variable(id), loc)?;
        }
        Ok(vec![id])
    }
}

fn value_type(parameter: &TypeName) -> Option<Name> {
    parameter.specifiers.list.iter().find_map(|&(loc, ref specifier)| match *specifier {
        Specifier::TypedefName(symbol) if parameter.declarator.derivations.is_empty() => Some(Name { symbol, loc }),
        _ => None,
    })
}
