//! The specifiers of a declaration: its base type, qualifiers and storage class.

use super::attributes::Attributes;
use super::references::Target;
use super::scope::Entity;
use super::{Checked, Checker, Reported};
use crate::preprocess::Symbol;
use crate::syntax::tree::{Argument, Foreign, Name, Specifier, Specifiers};
use crate::syntax::{Basic, Keyword, Storage};
use crate::types::{
    Access, Alias, ColumnMatrix, Image, Qualified, Qualifiers, Scalar, Space, Type, VECTOR_WIDTHS, predefined_type,
};
use aclspv_common::options::Standard;
use aclspv_common::{Diagnostic, Loc};
use smallvec::SmallVec;

/// What the specifiers say of every declarator after them.
pub struct Base {
    /// Its type is `Type::Error` after a fault, so that the names are still declared.
    pub ty: Qualified,
    pub alias: Option<Alias>,
    pub storage: Option<Storage>,
    pub is_inline: bool,
    pub is_kernel: bool,
    pub is_deduced: bool,
    pub extern_c: Option<Loc>,
    pub virtual_keyword: Option<Loc>,
    pub attributes: Attributes,
}

/// The parts of the type, which may come in any order.
#[derive(Default)]
struct TypeWords {
    basics: SmallVec<[Basic; 4]>,
    named: Option<Qualified>,
    qualifiers: Qualifiers,
    access: Option<Access>,
}

impl Checker<'_> {
    /// `stands_alone` is for `struct S;`, which declares its tag anew.
    pub(super) fn specifiers(&mut self, specifiers: &Specifiers, stands_alone: bool) -> Base {
        let mut base = Base {
            ty: Type::Error.into(),
            alias: None,
            storage: None,
            is_inline: false,
            is_kernel: false,
            is_deduced: false,
            extern_c: None,
            virtual_keyword: None,
            attributes: self.attributes(&specifiers.attributes, Attributes::default()),
        };
        let (mut words, mut outcome) = (TypeWords::default(), Ok(()));
        for (loc, specifier) in &specifiers.list {
            outcome = self.specifier(specifier, *loc, stands_alone, &mut base, &mut words).and(outcome);
        }
        base.is_deduced = *words.basics == [Basic::Deduced];
        if let Ok(ty) = outcome.and_then(|()| self.combine(words, specifiers.loc)) {
            base.ty = ty;
        }
        base
    }

    fn specifier(
        &mut self,
        specifier: &Specifier,
        loc: Loc,
        stands_alone: bool,
        base: &mut Base,
        words: &mut TypeWords,
    ) -> Checked<()> {
        let named = match specifier {
            Specifier::Keyword(Keyword::Image(shape)) => {
                Type::Image(Image { shape: *shape, access: Access::ReadOnly }).into()
            }
            Specifier::Keyword(keyword) => return self.keyword(*keyword, loc, base, words),
            Specifier::Linkage => {
                base.extern_c = Some(loc);
                return Ok(());
            }
            Specifier::TypedefName(name) => self.typedef_name(*name, loc, &mut base.alias)?,
            Specifier::Record { is_union, tagged } => self.record(*is_union, tagged, loc, stands_alone)?.into(),
            Specifier::Enum(tagged) => base.alias.insert(self.enumeration(tagged, loc)?).ty.into(),
            Specifier::Typeof(Argument::Type(name)) => self.type_name(name)?,
            Specifier::Typeof(Argument::Expr(expr)) => {
                let object = self.unevaluated(expr)?.object();
                let space = Some(object.qualifiers.space).filter(|&space| space != Space::Private).unwrap_or_default();
                Qualified { qualifiers: Qualifiers { space, ..object.qualifiers }, ..object }
            }
            Specifier::Class => return Err(self.refuse(Foreign::Class, loc)),
        };
        match words.named.replace(named) {
            Some(_) => self.fail("invalid-type", loc, "this declaration has two types; is a ';' missing?"),
            None => Ok(()),
        }
    }

    fn keyword(&mut self, keyword: Keyword, loc: Loc, base: &mut Base, words: &mut TypeWords) -> Checked<()> {
        match keyword {
            Keyword::Basic(basic) => words.basics.push(basic),
            Keyword::Access(access) if words.access.replace(access).is_some_and(|earlier| earlier != access) => {
                return self.fail("invalid-type", loc, "this declaration has two access qualifiers");
            }
            Keyword::Storage(storage) if base.storage.replace(storage).is_some_and(|earlier| earlier != storage) => {
                return self.fail("invalid-storage", loc, "this declaration has two storage classes");
            }
            Keyword::Inline => base.is_inline = true,
            Keyword::Kernel => base.is_kernel = true,
            Keyword::Virtual => base.virtual_keyword = Some(loc),
            Keyword::Pipe => return self.fail("unsupported", loc, "pipes are not supported on Vulkan"),
            _ => self.qualify(&mut words.qualifiers, keyword, loc)?,
        }
        Ok(())
    }

    /// The host has one address space, so there `__constant` is only `const`.
    pub(super) fn qualify(&mut self, qualifiers: &mut Qualifiers, keyword: Keyword, loc: Loc) -> Checked<()> {
        match keyword {
            Keyword::Const => qualifiers.is_const = true,
            Keyword::Volatile => qualifiers.is_volatile = true,
            Keyword::Restrict => qualifiers.is_restrict = true,
            Keyword::Space(space) if self.context.is_host => qualifiers.is_const |= space == Space::Constant,
            Keyword::Space(Space::Generic) if self.options.standard < Standard::Cl2_0 && !self.context.is_library => {
                return self.fail("address-space", loc, "the generic address space needs -cl-std=CL2.0 or later");
            }
            Keyword::Space(space) => self.set_space(qualifiers, space, loc)?,
            _ => {}
        }
        Ok(())
    }

    fn set_space(&mut self, qualifiers: &mut Qualifiers, space: Space, loc: Loc) -> Checked<()> {
        match std::mem::replace(&mut qualifiers.space, space) {
            earlier if earlier == space || earlier == Space::Unstated => Ok(()),
            earlier => {
                let message = format!("a type cannot be in both {} and {} memory", earlier.keyword(), space.keyword());
                self.fail("address-space", loc, message)
            }
        }
    }

    fn typedef_name(&mut self, name: Symbol, loc: Loc, alias: &mut Option<Alias>) -> Checked<Qualified> {
        let text = &self.symbols[name];
        match self.scopes.name(name).map(|binding| (&binding.meaning, binding.loc)) {
            Some((&Entity::Typedef(ty, enumeration), definition)) => {
                *alias = Some(Alias { ty: ty.ty, typedef: Some(name), enumeration });
                self.refer(Name { symbol: name, loc }, Target::Typedef(definition, ty));
                return Ok(ty);
            }
            Some((Entity::Broken { .. }, _)) => return Err(Reported),
            Some(_) => return self.fail("unknown-type", loc, format!("'{text}' is not a type")),
            None if let Some(matrix) = ColumnMatrix::named(text) => return Ok(self.column_matrix_type(matrix).into()),
            None if self.excuses(name) && predefined_type(text, Scalar::UInt).is_none() => {
                return Err(Reported);
            }
            None => {}
        }
        match predefined_type(text, self.program.types.size_t) {
            Some(Ok(ty)) => {
                // `size_t` is another name for a type, while `uint` is that type's own.
                let is_other_name = matches!(ty, Type::Scalar(scalar) if scalar.name() != text);
                *alias = is_other_name.then_some(Alias { ty, typedef: Some(name), enumeration: None });
                Ok(ty.into())
            }
            Some(Err(feature)) => {
                self.fail("unsupported", loc, format!("'{text}' needs {feature}, which Vulkan does not have"))
            }
            None => Err(self.unknown_type(name, loc)),
        }
    }

    fn unknown_type(&mut self, name: Symbol, loc: Loc) -> Reported {
        let text = &self.symbols[name];
        let unknown = Diagnostic::error("unknown-type", loc, format!("there is no type '{text}'"));
        if self.scopes.tag(name).is_some() {
            let help = format!("'{text}' is a tag, which needs 'struct', 'union' or 'enum' before it");
            return self.report(unknown.help(help));
        }
        let numbers = Scalar::ALL.iter().filter(|&&scalar| scalar != Scalar::Bool);
        let vectors = numbers.flat_map(|&scalar| VECTOR_WIDTHS.map(|lanes| self.spell(Type::Vector(scalar, lanes))));
        let vectors: Vec<String> = vectors.collect();
        let typedefs = self.scopes.visible_names().filter(|(_, entity)| matches!(entity, Entity::Typedef(..)));
        let keywords =
            ["void", "size_t", "unsigned", "const", "global", "local", "constant", "kernel", "struct", "return"];
        let known = typedefs.map(|(name, _)| &self.symbols[name]).chain(Scalar::ALL.map(Scalar::name)).chain(keywords);
        let unknown = unknown.suggest(text, known.chain(vectors.iter().map(String::as_str)));
        self.report(unknown)
    }

    fn combine(&mut self, words: TypeWords, loc: Loc) -> Checked<Qualified> {
        let mut object = match (words.named, &words.basics[..]) {
            (Some(named), []) => named,
            (None, []) => {
                self.warn("implicit-int", loc, "this declaration has no type, so it is 'int'");
                Type::INT.into()
            }
            (named, basics) => match basic_type(basics).filter(|_| named.is_none()) {
                Some(ty) => ty.into(),
                None => return self.fail("invalid-type", loc, "these type specifiers do not go together"),
            },
        };
        let Qualifiers { space, is_const, is_volatile, is_restrict, .. } = words.qualifiers;
        object.qualifiers.is_const |= is_const;
        object.qualifiers.is_volatile |= is_volatile;
        object.qualifiers.is_restrict |= is_restrict;
        if space != Space::Unstated {
            self.set_space(&mut object.qualifiers, space, loc)?;
        }
        match (&mut object.ty, words.access) {
            (Type::Image(image), Some(Access::WriteOnly | Access::ReadWrite)) if image.shape.on_device().is_cube() => {
                return self.fail("invalid-type", loc, "a cube map can only be read");
            }
            (Type::Image(image), Some(access)) => image.access = access,
            (_, Some(access)) => {
                return self.fail("invalid-type", loc, format!("only an image can be {}", access.keyword()));
            }
            _ => {}
        }
        Ok(object)
    }
}

/// `long long` is `long`, and `long double` is `double`.
fn basic_type(basics: &[Basic]) -> Option<Type> {
    let count = |wanted| basics.iter().filter(|&&basic| basic == wanted).count();
    let (signs, ints) = (count(Basic::Signed) + count(Basic::Unsigned), count(Basic::Int));
    let rest: SmallVec<[Basic; 4]> =
        basics.iter().copied().filter(|basic| !matches!(basic, Basic::Signed | Basic::Unsigned | Basic::Int)).collect();
    let integer = |bits| Scalar::integer(bits, count(Basic::Unsigned) == 0);
    Some(Type::Scalar(match (&rest[..], signs, ints) {
        ([Basic::Void | Basic::Deduced], 0, 0) => return Some(Type::Void),
        ([Basic::Bool], 0, 0) => Scalar::Bool,
        ([Basic::Half], 0, 0) => Scalar::Half,
        ([Basic::Float], 0, 0) => Scalar::Float,
        ([Basic::Double] | [Basic::Long, Basic::Double], 0, 0) => Scalar::Double,
        ([Basic::Char], ..=1, 0) => integer(8),
        ([Basic::Short], ..=1, ..=1) => integer(16),
        ([], ..=1, ..=1) => integer(32),
        ([Basic::Long] | [Basic::Long, Basic::Long], ..=1, ..=1) => integer(64),
        _ => return None,
    }))
}
