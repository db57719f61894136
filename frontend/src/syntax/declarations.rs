//! Builds declarations: specifiers, declarators, initialisers and attributes.

use super::tree::{
    Assertion, Attribute, Declaration, Declarator, Derivation, Designator, Element, Enumerator, Expr, Initializer,
    Member, Parameters, Specifier, Specifiers, Tagged, TypeName,
};
use super::word::{Keyword, Word};
use super::{Builder, Built, MAX_NESTING, Pair, Rule, children, take, too_deep};

impl Builder<'_> {
    pub(super) fn declaration(&mut self, pair: Pair) -> Built<Declaration> {
        let mut parts = children(pair);
        let specifiers = self.specifiers(take(&mut parts))?;
        let (mut declarators, mut body) = (Vec::new(), None);
        for part in parts {
            match (part.as_rule(), declarators.last_mut()) {
                (Rule::block, _) => body = Some(self.block(part)?),
                (Rule::declarator, _) | (_, None) => declarators.push((self.declarator(part)?, None)),
                (_, Some((_, initializer))) => *initializer = Some(self.initializer(part)?),
            }
        }
        Ok(Declaration { specifiers, declarators, body })
    }

    fn specifiers(&mut self, pair: Pair) -> Built<Specifiers> {
        let mut specifiers = Specifiers { loc: self.loc(&pair), list: Vec::new(), attributes: Vec::new() };
        for part in pair.into_inner() {
            let loc = self.loc(&part);
            let specifier = match part.as_rule() {
                Rule::keyword if part.as_str().len() == 2 => Specifier::Linkage,
                Rule::keyword => Specifier::Keyword(self.keyword(&part)),
                Rule::typedef_name => Specifier::TypedefName(self.token(&part).text),
                Rule::record => Specifier::Record {
                    is_union: self.text(&part) == "union",
                    tagged: self.tagged(part, Self::member)?,
                },
                Rule::enumeration => Specifier::Enum(self.tagged(part, Self::enumerator)?),
                Rule::typeof_type => Specifier::Typeof(self.argument(take(&mut children(part)))?),
                Rule::class => Specifier::Class,
                _ => {
                    self.attribute(part, &mut specifiers.attributes)?;
                    continue;
                }
            };
            specifiers.list.push((loc, specifier));
        }
        Ok(specifiers)
    }

    fn keyword(&self, pair: &Pair) -> Keyword {
        if let Word::Specifier(keyword) = self.word(pair) { keyword } else { Keyword::Ignored }
    }

    fn tagged<'p, T>(&mut self, pair: Pair<'p>, item: fn(&mut Self, Pair<'p>) -> Built<T>) -> Built<Tagged<T>> {
        let mut tagged = Tagged { tag: None, attributes: Vec::new(), items: None };
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::name => tagged.tag = Some(self.name(&part)),
                Rule::attribute => self.attribute(part, &mut tagged.attributes)?,
                _ => tagged.items = Some(self.all(children(part).filter(|item| item.as_rule() != Rule::broken), item)?),
            }
        }
        Ok(tagged)
    }

    fn member(&mut self, pair: Pair) -> Built<Member> {
        if pair.as_rule() == Rule::static_assertion {
            return Ok(Member::Assertion(self.assertion(pair)?));
        }
        let mut parts = children(pair);
        Ok(Member::Fields(self.specifiers(take(&mut parts))?, self.all(parts, Self::field)?))
    }

    fn field(&mut self, pair: Pair) -> Built<(Declarator, Option<Expr>)> {
        let mut parts = pair.into_inner();
        let mut declarator = self.declarator(take(&mut parts))?;
        let width = self.value_among_attributes(parts, &mut declarator.attributes)?;
        Ok((declarator, width))
    }

    fn enumerator(&mut self, pair: Pair) -> Built<Enumerator> {
        let mut parts = pair.into_inner();
        let (name, mut attributes) = (self.name(&take(&mut parts)), Vec::new());
        let value = self.value_among_attributes(parts, &mut attributes)?;
        Ok(Enumerator { name, attributes, value })
    }

    fn value_among_attributes<'p>(
        &mut self,
        parts: impl Iterator<Item = Pair<'p>>,
        attributes: &mut Vec<Attribute>,
    ) -> Built<Option<Expr>> {
        let mut value = None;
        for part in parts {
            match part.as_rule() {
                Rule::attribute => self.attribute(part, attributes)?,
                _ => value = Some(self.assignment(part)?),
            }
        }
        Ok(value)
    }

    /// Pointers apply first, then suffixes from right to left, then whatever is in parentheses.
    fn declarator(&mut self, pair: Pair) -> Built<Declarator> {
        let mut declarator = Declarator { loc: self.loc(&pair), ..Declarator::default() };
        let (mut suffixes, mut nested) = (Vec::new(), Vec::new());
        for part in children(pair) {
            let loc = self.loc(&part);
            match part.as_rule() {
                Rule::name => (declarator.name, declarator.loc) = (Some(self.token(&part).text), loc),
                Rule::attribute => self.attribute(part, &mut declarator.attributes)?,
                Rule::function => suffixes.push((loc, Derivation::Function(self.parameters(part)?))),
                Rule::declarator => {
                    let inner = self.declarator(part)?;
                    (declarator.name, declarator.loc, nested) = (inner.name, inner.loc, inner.derivations);
                    declarator.attributes.extend(inner.attributes);
                }
                rule => {
                    let (qualifiers, others): (Vec<_>, Vec<_>) =
                        children(part).partition(|part| part.as_rule() == Rule::qualifier);
                    let qualifiers = qualifiers.iter().map(|qualifier| self.keyword(qualifier)).collect();
                    let length = self.value_among_attributes(others.into_iter(), &mut declarator.attributes)?;
                    match rule {
                        Rule::pointer => declarator.derivations.push((loc, Derivation::Pointer(qualifiers))),
                        _ => suffixes.push((loc, Derivation::Array(length, qualifiers))),
                    }
                }
            }
        }
        declarator.derivations.extend(suffixes.into_iter().rev().chain(nested));
        if declarator.derivations.len() > MAX_NESTING {
            return Err(too_deep(declarator.loc, "types", MAX_NESTING));
        }
        Ok(declarator)
    }

    fn parameters(&mut self, pair: Pair) -> Built<Parameters> {
        let mut parameters = Parameters::default();
        for part in children(pair) {
            match part.as_rule() {
                Rule::parameter => parameters.list.push(self.type_name(part)?),
                Rule::ellipsis => parameters.ellipsis = Some(self.loc(&part)),
                Rule::restriction => parameters.restrictions.extend(children(part).map(|word| self.name(&word))),
                _ => parameters.exception_specification = Some(self.loc(&part)),
            }
        }
        Ok(parameters)
    }

    pub(super) fn type_name(&mut self, pair: Pair) -> Built<TypeName> {
        let parts = &mut pair.into_inner();
        Ok(TypeName { specifiers: self.specifiers(take(parts))?, declarator: self.declarator(take(parts))? })
    }

    pub(super) fn initializer(&mut self, pair: Pair) -> Built<Initializer> {
        if pair.as_rule() == Rule::assignment {
            return Ok(Initializer::Expr(self.assignment(pair)?));
        }
        let loc = self.loc(&pair);
        let elements = children(pair).filter(|part| part.as_rule() == Rule::element);
        Ok(Initializer::List(loc, self.all(elements, Self::element)?))
    }

    fn element(&mut self, pair: Pair) -> Built<Element> {
        let mut parts = pair.into_inner();
        let value = take(&mut parts.by_ref().rev());
        Ok(Element { designators: self.all(parts, Self::designator)?, value: self.initializer(value)? })
    }

    fn designator(&mut self, pair: Pair) -> Built<Designator> {
        Ok(match pair.as_str().as_bytes()[0] {
            b'[' => Designator::Index(self.range(pair)?),
            b'.' => Designator::Member(self.name(&take(&mut pair.into_inner()))),
            _ => Designator::Member(self.name(&pair)),
        })
    }

    pub(super) fn attribute(&mut self, pair: Pair, attributes: &mut Vec<Attribute>) -> Built<()> {
        for item in children(pair) {
            let (name, is_declspec) = (self.name(&item), item.as_rule() == Rule::name);
            let arguments = self.all(item.into_inner().flat_map(children), Self::argument)?;
            attributes.push(Attribute { name, arguments, is_declspec });
        }
        Ok(())
    }

    pub(super) fn assertion(&mut self, pair: Pair) -> Built<Assertion> {
        let parts = &mut children(pair);
        let condition = self.assignment(take(parts))?;
        Ok(Assertion { condition, message: parts.next().map(|message| self.primary(message)).transpose()? })
    }
}
