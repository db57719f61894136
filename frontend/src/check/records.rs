//! Definitions of structs and unions.

use super::declarators::MAX_TYPE_SIZE;
use super::references::Target;
use super::scope::Tag;
use super::specifiers::Base;
use super::{Checked, Checker, Reported};
use crate::preprocess::Symbol;
use crate::syntax::tree::{self, Declarator, Name, Specifier, Tagged};
use crate::syntax::{MAX_NESTING, Parser, Word, not_plain_data, too_deep};
use crate::types::{Length, MemberRequest, Placement, Qualified, RecordId, Space, Type};
use aclspv_common::{Diagnostic, Loc};

fn is_untagged_record(specifier: &Specifier) -> bool {
    matches!(specifier, Specifier::Record { tagged, .. } if tagged.tag.is_none())
}

impl Checker<'_> {
    pub(super) fn record(&mut self, is_union: bool, tagged: &Tagged, loc: Loc, stands_alone: bool) -> Checked<Type> {
        let id = self.record_of_tag(is_union, tagged.tag, loc, stands_alone || tagged.body.is_some())?;
        let earlier = self.early_attributes.remove(&id).unwrap_or_default();
        let attributes = self.attributes(&tagged.attributes, earlier);
        let Some(body) = tagged.body else {
            if self.program.types[id].layout.is_some() {
                self.warn_of_misplaced_layout(&attributes, false, loc);
            } else {
                self.early_attributes.insert(id, attributes);
            }
            return Ok(Type::Record(id));
        };
        let requests = self.within(body, |this| this.read_members(attributes.is_packed));
        if let Some(tag) = tagged.tag.filter(|_| self.program.types[id].layout.is_some()) {
            return Err(self.redefinition(tag.symbol, tag.loc, self.program.types[id].loc));
        }
        self.check_flexible_members(&requests);
        let (members, layout) = self.program.types.lay_out(requests, is_union, attributes.aligned.unwrap_or(1));
        for clash in self.program.types.complete(id, members, layout) {
            self.redefinition(clash.name, clash.loc, clash.earlier);
        }
        self.program.types.record_mut(id).loc = tagged.tag.map_or(loc, |tag| tag.loc);
        self.ensure_size(Type::Record(id), MAX_TYPE_SIZE, loc)?;
        self.refer_to_definition_of(id, tagged.tag);
        Ok(Type::Record(id))
    }

    fn record_of_tag(&mut self, is_union: bool, tag: Option<Name>, loc: Loc, declares: bool) -> Checked<RecordId> {
        let Some(tag) = tag else { return Ok(self.program.types.add_record(is_union, None, loc)) };
        let earlier = if declares { self.scopes.tag_here(tag.symbol) } else { self.scopes.tag(tag.symbol) };
        match earlier.map(|binding| (binding.meaning, binding.loc)) {
            Some((Tag::Record(id), _)) if self.program.types[id].is_union == is_union => {
                self.refer(tag, Target::Record(id));
                Ok(id)
            }
            Some((_, earlier)) => Err(self.wrong_tag(tag, earlier)),
            None => {
                let id = self.program.types.add_record(is_union, Some(self.symbols[tag.symbol].to_owned()), tag.loc);
                self.scopes.bind_tag(tag.symbol, Tag::Record(id), tag.loc);
                self.refer_in_declaration(tag, Target::Record(id));
                Ok(id)
            }
        }
    }

    pub(super) fn wrong_tag(&mut self, tag: Name, earlier: Loc) -> Reported {
        let message = format!("'{}' is the tag of another kind of type", &self.symbols[tag.symbol]);
        self.report(Diagnostic::error("redefinition", tag.loc, message).note(earlier, "it is declared here"))
    }

    fn read_members(&mut self, is_packed: bool) -> Vec<MemberRequest> {
        let mut requests = Vec::new();
        while !self.parser.is_at_end() {
            if !self.parser.eat(Word::Semicolon)
                && let Ok(member) = self.parse(Parser::member)
            {
                self.member_declaration(&member, is_packed, &mut requests);
            }
            self.recover(Parser::skip_statement);
        }
        requests
    }

    fn member_declaration(&mut self, member: &tree::Member, is_packed: bool, requests: &mut Vec<MemberRequest>) {
        let (specifiers, fields) = match member {
            tree::Member::Assertion(assertion) => return self.assertion(assertion).unwrap_or(()),
            tree::Member::Fields(specifiers, fields) => (specifiers, fields),
        };
        let base = self.specifiers(specifiers, false);
        let anonymous = (Declarator { loc: specifiers.loc, ..Declarator::default() }, None);
        let is_anonymous =
            fields.is_empty() && specifiers.list.iter().any(|(_, specifier)| is_untagged_record(specifier));
        for (declarator, width) in fields.iter().chain(is_anonymous.then_some(&anonymous)) {
            let Declarator { name, loc, .. } = *declarator;
            let broken = MemberRequest {
                name,
                loc,
                ty: Type::Error.into(),
                alias: None,
                align: 1,
                is_packed,
                width: None,
                placement: Placement::default(),
            };
            requests.push(self.field(&base, declarator, width.as_ref(), is_packed).unwrap_or(broken));
        }
    }

    fn field(
        &mut self,
        base: &Base,
        declarator: &Declarator,
        width: Option<&tree::Expr>,
        is_packed: bool,
    ) -> Checked<MemberRequest> {
        let Declarator { name, loc, .. } = *declarator;
        let derived = self.derive_fixed(base, declarator)?;
        let (ty, attributes) = (derived.ty, derived.attributes);
        let length = if let Type::Array(id) = ty.ty { Some(self.program.types[id].length) } else { None };
        if attributes.interface.spec_id.is_some() || matches!(length, Some(Length::Specialized { .. })) {
            let message = "a specialisation constant cannot apply to a member, whose size is fixed";
            return self.fail("spec-constant", loc, message);
        }
        if matches!(ty.ty, Type::Function(_)) {
            return Err(self.report(not_plain_data(loc)));
        }
        if length != Some(Length::Unknown) {
            self.ensure_complete(ty.ty, loc, "a member")?;
        }
        self.check_member_type(base, ty, loc)?;
        let is_packed = is_packed || attributes.is_packed;
        let align = if is_packed { 1 } else { self.program.types.align_of(ty) };
        let align = align.max(attributes.aligned.unwrap_or(1)).min(self.context.pack.unwrap_or(u32::MAX));
        let width = width.map(|width| self.bit_width(width, ty.ty, name)).transpose()?;
        let interface = attributes.interface;
        let misplaced = interface.location.or(interface.builtin).map(|stated| stated.1);
        Ok(MemberRequest {
            placement: Placement { interpolation: interface.interpolation(), misplaced },
            name,
            loc,
            ty,
            alias: base.alias,
            align,
            is_packed: is_packed || self.context.pack.is_some(),
            width,
        })
    }

    fn check_member_type(&mut self, base: &Base, ty: Qualified, loc: Loc) -> Checked<()> {
        self.ensure_plain_data(self.program.types.innermost(ty.ty), loc, "a member", &[])?;
        if self.is_device_code() && self.program.types.holds_function_pointer(ty.ty) {
            return self.fail("function-pointer", loc, "function pointers are not allowed in device code");
        }
        if self.program.types.contents(ty.ty).depth >= MAX_NESTING {
            return Err(self.report(too_deep(loc, "structs and their arrays", MAX_NESTING)));
        }
        if base.storage.is_some() || ty.qualifiers.space != Space::Unstated {
            return self.fail("invalid-storage", loc, "a member cannot have its own storage class or address space");
        }
        Ok(())
    }

    fn bit_width(&mut self, width: &tree::Expr, ty: Type, name: Option<Symbol>) -> Checked<u8> {
        if self.is_device_code() {
            return self.fail("bit-field", width.loc, "bit-fields are not allowed in device code");
        }
        let most = match ty {
            Type::BOOL => 1,
            Type::Scalar(scalar) if scalar.is_integer() => scalar.bits(),
            _ => return self.fail("bit-field", width.loc, "a bit-field must have an integer type"),
        };
        let least = i128::from(name.is_some());
        match self.integer_constant(width)? {
            bits if (least..=most.into()).contains(&bits) => Ok(bits as u8),
            _ => self.fail("bit-field", width.loc, format!("this bit-field must have from {least} to {most} bits")),
        }
    }

    fn check_flexible_members(&mut self, members: &[MemberRequest]) {
        for member in &members[..members.len().saturating_sub(1)] {
            if self.program.types.layout(member.ty.ty).is_none() {
                self.error("incomplete-type", member.loc, "only the last member can be an array of unknown length");
            }
        }
    }
}
