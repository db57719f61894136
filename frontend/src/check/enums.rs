//! Definitions of enums.

use super::attributes::Attributes;
use super::references::Target;
use super::scope::{Entity, Tag};
use super::{Checked, Checker};
use crate::syntax::tree::{Enumerator, Name, Tagged};
use crate::syntax::{Parser, Word};
use crate::types::{Alias, Enum, EnumId, Scalar, Type};
use aclspv_common::Loc;

impl Checker<'_> {
    /// An enum is its underlying type: the first of `uint`, `int`, `ulong` and `long` that holds every enumerator.
    pub(super) fn enumeration(&mut self, tagged: &Tagged, loc: Loc) -> Checked<Alias> {
        let find = |tag: Name| {
            if tagged.body.is_some() { self.scopes.tag_here(tag.symbol) } else { self.scopes.tag(tag.symbol) }
        };
        let earlier = tagged.tag.and_then(|tag| find(tag).map(|binding| (tag, binding.meaning, binding.loc)));
        let id = match (earlier, tagged.body) {
            (Some((tag, Tag::Record(_), earlier)), _) => return Err(self.wrong_tag(tag, earlier)),
            (Some((tag, Tag::Enum(id), definition)), None) => {
                self.refer(tag, Target::Enum(definition));
                return Ok(self.enum_alias(id));
            }
            (Some((tag, Tag::Enum(Some(_)), earlier)), _) => {
                return Err(self.redefinition(tag.symbol, tag.loc, earlier));
            }
            (_, None) => None,
            (_, Some(body)) => {
                let Attributes { is_packed, aligned, .. } = self.attributes(&tagged.attributes, Attributes::default());
                if aligned.is_some() {
                    self.error("unsupported", loc, "an enum cannot be 'aligned'; align a typedef of it");
                }
                let definition =
                    self.within(body, |this| this.read_enumerators(if is_packed { 8 } else { 32 }, loc))?;
                Some(self.program.types.add_enum(Enum { tag: tagged.tag.map(|tag| tag.symbol), ..definition }))
            }
        };
        if let Some(tag) = tagged.tag {
            self.scopes.bind_tag(tag.symbol, Tag::Enum(id), tag.loc);
            self.refer_in_declaration(tag, Target::Enum(tag.loc));
        }
        Ok(self.enum_alias(id))
    }

    fn enum_alias(&self, enumeration: Option<EnumId>) -> Alias {
        let ty = Type::Scalar(enumeration.map_or(Scalar::UInt, |id| self.program.types[id].underlying));
        Alias { ty, typedef: None, enumeration }
    }

    fn read_enumerators(&mut self, least_bits: u32, loc: Loc) -> Checked<Enum> {
        let (mut names, mut values) = (Vec::new(), Vec::new());
        while let Ok(Enumerator { name, attributes, value }) = self.parse(Parser::enumerator) {
            if let Some((_, loc)) = self.attributes(&attributes, Attributes::default()).interface.spec_id {
                self.warn("spec-constant", loc, "'aclspv_specid' is ignored on an enumerator");
            }
            let stated = value.as_ref().and_then(|value| self.integer_constant(value).ok());
            let value = stated.unwrap_or(values.last().map_or(0, |last| last + 1));
            let narrowest = [Scalar::Int, Scalar::UInt, Scalar::Long].into_iter().find(|ty| ty.holds(value));
            let ty = narrowest.unwrap_or(Scalar::ULong);
            _ = self.bind_new(name.symbol, Entity::Enumerator(ty, ty.bits_of(value)), name.loc);
            self.refer_in_declaration(name, Target::Enumerator(name.loc, value));
            names.push(name);
            values.push(value);
            if !self.parser.eat(Word::Comma) || self.parser.is_at_end() {
                break;
            }
        }
        let is_signed = values.iter().any(|&value| value < 0);
        let mut candidates = [8, 16, 32, 64].into_iter().map(|bits| Scalar::integer(least_bits.max(bits), is_signed));
        let Some(ty) = candidates.find(|ty| values.iter().all(|&value| ty.holds(value))) else {
            return self.fail("invalid-enum", loc, "no integer type holds all of these enumerators");
        };
        // From here on, an enumerator that is no `int` has the enum's type.
        for (name, &value) in names.iter().zip(&values).filter(|&(_, &value)| !Scalar::Int.holds(value)) {
            self.scopes.bind_name(name.symbol, Entity::Enumerator(ty, ty.bits_of(value)), name.loc);
        }
        let names = names.iter().map(|name| name.symbol);
        Ok(Enum { tag: None, underlying: ty, enumerators: names.zip(values).collect() })
    }
}
