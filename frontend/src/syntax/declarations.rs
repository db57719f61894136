//! Reads declarations: specifiers, declarators, initialisers and attributes.

use super::piece::{Builder, Names, children, take};
use super::tree::{
    Assertion, Attribute, Declaration, Declarator, Derivation, Designator, Element, Enumerator, Expr, Initializer,
    Member, Parameter, Parameters, Specifier, Specifiers, StatementKind, Tagged, TypeName,
};
use super::word::{Keyword, Word};
use super::{MAX_NESTING, Pair, Parsed, Parser, Rule, too_deep};

impl Parser {
    pub(super) fn declaration(&mut self, names: &Names) -> Parsed<StatementKind> {
        self.parse(Rule::declaration, names, |builder, pair| {
            let mut parts = pair.into_inner();
            let specifiers = builder.specifiers(take(&mut parts))?;
            let declarator = parts.next().map(|part| builder.declarator(part)).transpose()?;
            Ok(StatementKind::Declaration(Box::new(Declaration { specifiers, declarator })))
        })
    }

    /// The declarator after a comma.
    pub fn next_declarator(&mut self, names: &Names) -> Parsed<Declarator> {
        self.parse(Rule::next_declarator, names, |builder, pair| builder.declarator(take(&mut pair.into_inner())))
    }

    /// From its `=` on.
    pub fn initializer(&mut self, names: &Names) -> Parsed<Initializer> {
        self.parse(Rule::initial_value, names, |builder, pair| builder.initializer(take(&mut pair.into_inner())))
    }

    pub fn member(&mut self, names: &Names) -> Parsed<Member> {
        if self.class_of(self.cursor.next, false, names) == Word::StaticAssert {
            return self.assertion(names).map(Member::Assertion);
        }
        self.parse(Rule::member, names, |builder, pair| {
            let mut parts = children(pair);
            Ok(Member::Fields(builder.specifiers(take(&mut parts))?, builder.all(parts, Builder::field)?))
        })
    }

    pub fn enumerator(&mut self, names: &Names) -> Parsed<Enumerator> {
        self.parse(Rule::enumerator, names, |builder, pair| {
            let mut parts = pair.into_inner();
            let (name, mut attributes) = (builder.name(&take(&mut parts)), Vec::new());
            let value = builder.value_among_attributes(parts, &mut attributes)?;
            Ok(Enumerator { name, attributes, value })
        })
    }

    pub fn parameter(&mut self, names: &Names) -> Parsed<Parameter> {
        let is_ellipsis = self.is_at(Word::Ellipsis);
        self.parse(Rule::parameter, names, |builder, pair| {
            if is_ellipsis {
                Ok(Parameter::Ellipsis(builder.loc(&pair)))
            } else {
                builder.type_name(pair).map(Parameter::Declared)
            }
        })
    }

    pub(super) fn assertion(&mut self, names: &Names) -> Parsed<Assertion> {
        self.parse(Rule::static_assertion, names, |builder, pair| {
            let parts = &mut children(pair);
            let condition = builder.assignment(take(parts))?;
            Ok(Assertion { condition, message: parts.next().map(|message| builder.primary(message)).transpose()? })
        })
    }
}

impl Builder<'_> {
    fn specifiers(&mut self, pair: Pair) -> Parsed<Specifiers> {
        let mut specifiers = Specifiers { loc: self.loc(&pair), list: Vec::new(), attributes: Vec::new() };
        for part in pair.into_inner() {
            let loc = self.loc(&part);
            let specifier = match part.as_rule() {
                Rule::basic_type | Rule::qualifier | Rule::storage_class => Specifier::Keyword(self.keyword(&part)),
                Rule::linkage => Specifier::Linkage,
                Rule::typedef_name | Rule::name => Specifier::TypedefName(self.token(&part).text),
                Rule::record => Specifier::Record { is_union: self.text(&part) == "union", tagged: self.tagged(part)? },
                Rule::enumeration => Specifier::Enum(self.tagged(part)?),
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

    fn tagged(&mut self, pair: Pair) -> Parsed<Tagged> {
        let mut tagged = Tagged { tag: None, attributes: Vec::new(), body: None };
        for part in pair.into_inner() {
            match part.as_rule() {
                Rule::name => tagged.tag = Some(self.name(&part)),
                Rule::attribute => self.attribute(part, &mut tagged.attributes)?,
                _ => tagged.body = Some(self.unread(&part)),
            }
        }
        Ok(tagged)
    }

    fn field(&mut self, pair: Pair) -> Parsed<(Declarator, Option<Expr>)> {
        let mut parts = pair.into_inner();
        let mut declarator = self.declarator(take(&mut parts))?;
        let width = self.value_among_attributes(parts, &mut declarator.attributes)?;
        Ok((declarator, width))
    }

    fn value_among_attributes<'p>(
        &mut self,
        parts: impl Iterator<Item = Pair<'p>>,
        attributes: &mut Vec<Attribute>,
    ) -> Parsed<Option<Expr>> {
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
    fn declarator(&mut self, pair: Pair) -> Parsed<Declarator> {
        let mut declarator = Declarator { loc: self.loc(&pair), ..Declarator::default() };
        let (mut suffixes, mut nested) = (Vec::new(), Vec::new());
        for part in children(pair) {
            let loc = self.loc(&part);
            match part.as_rule() {
                Rule::name => (declarator.name, declarator.loc) = (Some(self.token(&part).text), loc),
                Rule::attribute => self.attribute(part, &mut declarator.attributes)?,
                Rule::function => suffixes.push((loc, Derivation::Function(self.parameters(part)))),
                Rule::declarator | Rule::named_declarator => {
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

    fn parameters(&self, pair: Pair) -> Parameters {
        let mut parts = pair.into_inner();
        let list = self.unread(&take(&mut parts));
        let mut parameters = Parameters { list, restrictions: Vec::new(), exception_specification: None };
        for part in parts {
            match part.as_rule() {
                Rule::restriction => parameters.restrictions.extend(children(part).map(|word| self.name(&word))),
                _ => parameters.exception_specification = Some(self.loc(&part)),
            }
        }
        parameters
    }

    pub(super) fn type_name(&mut self, pair: Pair) -> Parsed<TypeName> {
        let parts = &mut pair.into_inner();
        Ok(TypeName { specifiers: self.specifiers(take(parts))?, declarator: self.declarator(take(parts))? })
    }

    pub(super) fn initializer(&mut self, pair: Pair) -> Parsed<Initializer> {
        if pair.as_rule() == Rule::assignment {
            return Ok(Initializer::Expr(self.assignment(pair)?));
        }
        let loc = self.loc(&pair);
        Ok(Initializer::List(loc, self.all(children(pair), Self::element)?))
    }

    fn element(&mut self, pair: Pair) -> Parsed<Element> {
        let mut parts = pair.into_inner();
        let value = take(&mut parts.by_ref().rev());
        Ok(Element { designators: self.all(parts, Self::designator)?, value: self.initializer(value)? })
    }

    fn designator(&mut self, pair: Pair) -> Parsed<Designator> {
        Ok(match self.word(&pair) {
            Word::OpenBracket => Designator::Index(self.range(pair)?),
            Word::Dot => Designator::Member(self.name(&take(&mut pair.into_inner()))),
            _ => Designator::Member(self.name(&pair)),
        })
    }

    pub(super) fn attribute(&mut self, pair: Pair, attributes: &mut Vec<Attribute>) -> Parsed<()> {
        for item in children(pair) {
            let (name, is_declspec) = (self.name(&item), item.as_rule() == Rule::name);
            let arguments = self.all(item.into_inner().flat_map(children), Self::argument)?;
            attributes.push(Attribute { name, arguments, is_declspec });
        }
        Ok(())
    }
}
