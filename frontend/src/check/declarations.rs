//! Declarations. Each declarator turns out to declare a typedef, a variable or a function.

use super::declarators::Derived;
use super::references::Target;
use super::scope::Entity;
use super::specifiers::Base;
use super::{Checked, Checker, Reported};
use crate::preprocess::Symbol;
use crate::program::Statement;
use crate::syntax::tree::{Assertion, Declaration, Declarator, ExprKind, Name, Unread};
use crate::syntax::{Parser, Storage as Class, Word};
use crate::types::{Qualified, Type};
use aclspv_common::{Diagnostic, Loc};

impl Checker<'_> {
    /// Checks the declaration whose first declarator has been parsed, and reads the rest of it.
    pub(super) fn declaration(
        &mut self,
        Declaration { specifiers, declarator }: &Declaration,
        out: &mut Vec<Statement>,
    ) {
        let base = self.specifiers(specifiers, declarator.is_none());
        let body = self.parser.braces();
        match declarator {
            Some(first) => self.declarator(&base, first, body, out),
            None => self.warn_of_misplaced_layout(&base.attributes, false, specifiers.loc),
        }
        if body.is_none() {
            while self.parser.eat(Word::Comma)
                && let Ok(next) = self.parse(Parser::next_declarator)
            {
                self.declarator(&base, &next, None, out);
            }
            self.parser.eat(Word::Semicolon);
        }
    }

    /// After a fault the name is still declared, and its initialiser or body is still parsed.
    fn declarator(&mut self, base: &Base, declarator: &Declarator, body: Option<Unread>, out: &mut Vec<Statement>) {
        let Err(Reported) = self.declared(base, declarator, body, out) else { return };
        if let Some(name) = declarator.name.filter(|&name| self.scopes.name_here(name).is_none()) {
            let is_type = base.storage == Some(Class::Typedef);
            self.scopes.bind_name(name, Entity::Broken { is_type }, declarator.loc);
        }
        match body {
            Some(body) => self.scoped(|this| this.skim(body)),
            None if self.parser.is_at(Word::Assign(None)) => _ = self.parse(Parser::initializer),
            None => {}
        }
    }

    fn declared(
        &mut self,
        base: &Base,
        declarator: &Declarator,
        body: Option<Unread>,
        out: &mut Vec<Statement>,
    ) -> Checked<()> {
        let derived = self.derive(base, declarator)?;
        let Some(symbol) = declarator.name else {
            return self.fail("syntax", declarator.loc, "expected a name to declare");
        };
        let (name, is_typedef) = (Name { symbol, loc: declarator.loc }, base.storage == Some(Class::Typedef));
        self.warn_of_misplaced_layout(&derived.attributes, true, name.loc);
        let is_function = matches!(derived.ty.ty, Type::Function(_)) && !is_typedef;
        let is_initialized = body.is_none() && self.parser.is_at(Word::Assign(None));
        match body {
            _ if self.context.is_skimmed => Err(Reported),
            _ if is_initialized && (is_function || is_typedef) => {
                let loc = self.parse(Parser::initializer)?.loc();
                self.fail("invalid-initializer", loc, "only a variable can have an initialiser")
            }
            _ if is_function => self.function(base, declarator, name, derived, body),
            Some(_) => {
                self.fail("syntax", name.loc, format!("expected ';', since '{}' is no function", &self.symbols[symbol]))
            }
            _ if base.is_kernel || base.is_inline || base.virtual_keyword.is_some() => {
                self.fail("invalid-storage", name.loc, "only a function can be 'kernel', 'inline' or 'virtual'")
            }
            _ if is_typedef => self.typedef(base, name, derived),
            _ => self.variable(base, name, derived, is_initialized, out),
        }
    }

    pub(super) fn bind_new(&mut self, name: Symbol, entity: Entity, loc: Loc) -> Checked<()> {
        match self.scopes.name_here(name).filter(|earlier| !matches!(earlier.meaning, Entity::Broken { .. })) {
            Some(earlier) => Err(self.redefinition(name, loc, earlier.loc)),
            None => {
                self.scopes.bind_name(name, entity, loc);
                Ok(())
            }
        }
    }

    fn typedef(
        &mut self,
        base: &Base,
        name: Name,
        Derived { mut ty, attributes, variable_length, .. }: Derived,
    ) -> Checked<()> {
        if let Some(length) = variable_length {
            return Err(self.misplaced_variable_length(length.loc));
        }
        ty.qualifiers.align = attributes.aligned.or(ty.qualifiers.align);
        if let Type::Record(id) = ty.ty {
            self.program.types.record_mut(id).name.get_or_insert_with(|| self.symbols[name.symbol].to_owned());
        }
        self.refer_in_declaration(name, Target::Typedef(name.loc, ty));
        let enumeration = base.alias.filter(|alias| alias.ty == ty.ty).and_then(|alias| alias.enumeration);
        match self.scopes.name_here(name.symbol).map(|earlier| &earlier.meaning) {
            Some(Entity::Typedef(earlier, _)) if *earlier == ty => Ok(()),
            _ => self.bind_new(name.symbol, Entity::Typedef(ty, enumeration), name.loc),
        }
    }

    pub(super) fn conflict(&mut self, name: Name, ty: Qualified, earlier_ty: Qualified, earlier: Loc) -> Reported {
        let message = format!("'{}' is declared here as '{}'", &self.symbols[name.symbol], self.spell(ty));
        let note = format!("but here as '{}'", self.spell(earlier_ty));
        self.report(Diagnostic::error("conflicting-types", name.loc, message).note(earlier, note))
    }

    pub(super) fn assertion(&mut self, Assertion { condition, message }: &Assertion) -> Checked<()> {
        if self.integer_constant(condition)? != 0 {
            return Ok(());
        }
        let text = match message.as_ref().map(|message| &message.kind) {
            Some(ExprKind::String(tokens)) => format!(": {}", String::from_utf8_lossy(&self.string_bytes(tokens)?)),
            _ => String::new(),
        };
        self.fail("static-assertion", condition.loc, format!("this static assertion fails{text}"))
    }
}
