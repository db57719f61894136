//! C's types. `bool`, numbers and vectors are the built-in ones, and the rest are this dialect's.
//! No value has one: they are attributes that describe objects. An enum, a struct and a union are distinct types.
//! Invariant: only a distinct type leads back to itself, and nothing here follows the members of one.

use crate::{keys, mem};
use aclspv_common::reflection::AccessQualifier;
use aclspv_ir::{Attr, Attrs, Context, Module, Name, Space, Type, TypeKind};

#[derive(Clone, Debug, PartialEq)]
pub enum CType {
    Void,
    /// `bool`, a number or a vector. An integer has its sign.
    Number(Type),
    Atomic(Type),
    Pointer {
        pointee: Type,
        space: Space,
        qualifiers: Qualifiers,
    },
    /// It has no length if it is written `[]`, or sized at run time. One that a specialisation constant sizes has its default.
    Array {
        element: Type,
        length: Option<u64>,
    },
    Aggregate(Aggregate),
    Enum {
        /// Its tag, or nothing.
        name: Name,
        underlying: Type,
        enumerators: Vec<(Name, i64)>,
    },
    /// What it means has no other typedefs in it.
    Typedef {
        name: Name,
        meaning: Type,
    },
    /// `parameters` is their list as C spells it. Only the host has pointers to functions, and nothing looks into one.
    Function {
        result: Type,
        parameters: Name,
    },
    Image {
        name: Name,
        access: AccessQualifier,
    },
    Sampler,
    /// A type of which only the name and the size are known, such as `event_t`.
    Opaque {
        name: Name,
        size: u64,
    },
}

/// Those of what a pointer points to.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
}

/// A struct or a union.
#[derive(Clone, Debug, PartialEq)]
pub struct Aggregate {
    pub is_union: bool,
    /// Its tag, or else its first typedef, or else nothing.
    pub name: Name,
    /// Its size and alignment in bytes, unless it is incomplete.
    pub layout: Option<(u64, u32)>,
    /// [`Aggregate::members`] reads them.
    members: Attr,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Member {
    /// Empty for an anonymous struct or union, and for padding bits.
    pub name: Name,
    pub ty: Type,
    pub offset: u64,
    /// The first bit of a bit-field in the byte at `offset`, and its width.
    pub bits: Option<(u32, u32)>,
}

const ACCESSES: [(AccessQualifier, &str); 3] = [
    (AccessQualifier::ReadOnly, "read_only"),
    (AccessQualifier::WriteOnly, "write_only"),
    (AccessQualifier::ReadWrite, "read_write"),
];

impl Qualifiers {
    /// The keywords of those that hold.
    pub(super) fn keywords(self) -> impl Iterator<Item = &'static str> {
        let all = [(self.is_const, "const"), (self.is_volatile, "volatile"), (self.is_restrict, "restrict")];
        all.into_iter().filter_map(|(holds, keyword)| holds.then_some(keyword))
    }

    fn from_keywords(keywords: &[Attr]) -> Qualifiers {
        let has = |keyword| keywords.iter().any(|given| given.as_str() == Some(keyword));
        Qualifiers { is_const: has("const"), is_volatile: has("volatile"), is_restrict: has("restrict") }
    }
}

impl Aggregate {
    pub fn new(is_union: bool, name: Name, layout: Option<(u64, u32)>, members: impl Iterator<Item = Member>) -> Self {
        let describe = |Member { name, ty, offset, bits }| {
            let attrs = Attrs::of(keys::NAME, Attr::Str(name)).with(keys::OFFSET, offset).with(keys::TYPE, ty);
            match bits {
                Some((shift, width)) => attrs.with(keys::SHIFT, shift).with(keys::WIDTH, width),
                None => attrs,
            }
        };
        Aggregate { is_union, name, layout, members: members.map(describe).collect() }
    }

    /// In the order of their declaration.
    pub fn members(&self) -> impl Iterator<Item = Member> {
        (0..).map_while(|index| self.member(index))
    }

    pub fn member(&self, index: usize) -> Option<Member> {
        let attrs = self.members.as_list()?.get(index)?.as_dict()?;
        let number = |key| attrs.int(key).map(|number| number as u32);
        Some(Member {
            name: attrs.str(keys::NAME).unwrap_or_default().into(),
            ty: attrs.ty(keys::TYPE)?,
            offset: attrs.int(keys::OFFSET)? as u64,
            bits: number(keys::SHIFT).zip(number(keys::WIDTH)),
        })
    }
}

impl CType {
    /// The type in the IR. Each enum and aggregate is a new one.
    pub fn intern(self, cx: &mut Context) -> Type {
        match self {
            CType::Number(ty) => ty,
            CType::Aggregate(_) | CType::Enum { .. } => {
                let ty = cx.declare_type();
                self.define(cx, ty);
                ty
            }
            _ => {
                let (name, params) = self.into_parts();
                cx.intern_type(name, params)
            }
        }
    }

    /// Makes this the definition of a distinct type that was declared earlier, as one that leads back to itself must be.
    pub fn define(self, cx: &mut Context, declared: Type) {
        let (name, params) = self.into_parts();
        cx.define_type(declared, name, params);
    }

    fn into_parts(self) -> (&'static str, Vec<Attr>) {
        use Attr::Str;
        match self {
            CType::Number(_) => unreachable!("a number is a built-in type"),
            CType::Void => ("cl.void", vec![]),
            CType::Atomic(value) => ("cl.atomic", vec![value.into()]),
            CType::Pointer { pointee, space, qualifiers } => {
                let words = [space.name()].into_iter().chain(qualifiers.keywords());
                ("cl.pointer", [pointee.into()].into_iter().chain(words.map(Attr::from)).collect())
            }
            CType::Array { element, length } => {
                ("cl.array", [element.into()].into_iter().chain(length.map(Attr::from)).collect())
            }
            CType::Aggregate(Aggregate { is_union, name, layout, members }) => {
                let body = layout.map(|(size, align)| [size.into(), align.into(), members]);
                let params = [Str(name)].into_iter().chain(body.into_iter().flatten()).collect();
                (if is_union { "cl.union" } else { "cl.struct" }, params)
            }
            CType::Enum { name, underlying, enumerators } => {
                let pairs = enumerators.into_iter().map(|(name, value)| Attr::from_iter([Str(name), value.into()]));
                ("cl.enum", vec![Str(name), underlying.into(), pairs.collect()])
            }
            CType::Typedef { name, meaning } => ("cl.typedef", vec![Str(name), meaning.into()]),
            CType::Function { result, parameters } => ("cl.function", vec![result.into(), Str(parameters)]),
            CType::Image { name, access } => ("cl.image", vec![Str(name), ACCESSES[access as usize].1.into()]),
            CType::Sampler => ("cl.sampler", vec![]),
            CType::Opaque { name, size } => ("cl.opaque", vec![Str(name), size.into()]),
        }
    }

    /// `None` for a type that is not C's, or whose parameters are not what its name asks for.
    pub fn of(cx: &Context, ty: Type) -> Option<CType> {
        use Attr::{Int, List, Str, Type as Ty};
        if matches!(ty.kind(), TypeKind::Bool | TypeKind::Int | TypeKind::Float) {
            return Some(CType::Number(ty));
        }
        let definition = cx.dialect_type(ty)?;
        let is_number = |ty: &Type| ty.is_int() || ty.is_float();
        Some(match (&*definition.name, &definition.params[..]) {
            ("cl.void", []) => CType::Void,
            ("cl.atomic", [Ty(value)]) if is_number(value) => CType::Atomic(*value),
            ("cl.pointer", [Ty(pointee), Str(space), keywords @ ..]) => CType::Pointer {
                pointee: *pointee,
                space: Space::ALL.into_iter().find(|known| known.name() == &**space)?,
                qualifiers: Qualifiers::from_keywords(keywords),
            },
            ("cl.array", [Ty(element)]) => CType::Array { element: *element, length: None },
            ("cl.array", [Ty(element), Int(length)]) => {
                CType::Array { element: *element, length: Some(*length as u64) }
            }
            (kind @ ("cl.struct" | "cl.union"), [Str(name), body @ ..]) => {
                let (layout, members) = match body {
                    [] => (None, Attr::Unit),
                    [Int(size), Int(align), members @ List(_)] => {
                        (Some((*size as u64, *align as u32)), members.clone())
                    }
                    _ => return None,
                };
                CType::Aggregate(Aggregate { is_union: kind == "cl.union", name: name.clone(), layout, members })
            }
            ("cl.enum", [Str(name), Ty(underlying), List(pairs)]) if underlying.is_int() => {
                let enumerator = |pair: &Attr| match pair.as_list()? {
                    [Str(name), Int(value)] => Some((name.clone(), *value)),
                    _ => None,
                };
                let enumerators = pairs.iter().map(enumerator).collect::<Option<_>>()?;
                CType::Enum { name: name.clone(), underlying: *underlying, enumerators }
            }
            ("cl.typedef", [Str(name), Ty(meaning)]) => CType::Typedef { name: name.clone(), meaning: *meaning },
            ("cl.function", [Ty(result), Str(list)]) => CType::Function { result: *result, parameters: list.clone() },
            ("cl.image", [Str(name), Str(access)]) => {
                CType::Image { name: name.clone(), access: ACCESSES.iter().find(|known| known.1 == &**access)?.0 }
            }
            ("cl.sampler", []) => CType::Sampler,
            ("cl.opaque", [Str(name), Int(size)]) => CType::Opaque { name: name.clone(), size: *size as u64 },
            _ => return None,
        })
        // In IR text, a distinct array could be its own element.
        .filter(|read| !cx.is_distinct(ty) || matches!(read, CType::Aggregate(_) | CType::Enum { .. }))
    }
}

/// The type that a typedef or an enum stands for. Any other type stands for itself.
pub fn underlying(cx: &Context, ty: Type) -> Type {
    match CType::of(cx, ty) {
        Some(CType::Typedef { meaning: inner, .. } | CType::Enum { underlying: inner, .. }) => underlying(cx, inner),
        _ => ty,
    }
}

/// The underlying type below all of an array's dimensions.
pub fn innermost(cx: &Context, ty: Type) -> Type {
    let ty = underlying(cx, ty);
    if let Some(CType::Array { element, .. }) = CType::of(cx, ty) { innermost(cx, element) } else { ty }
}

/// C's `sizeof`. `None` for a type that is incomplete, or no object's.
pub fn size_of(cx: &Context, module: &Module, ty: Type) -> Option<u64> {
    match CType::of(cx, underlying(cx, ty))? {
        CType::Number(ty) | CType::Atomic(ty) => {
            Some((ty.scalar().size().max(1) * ty.lanes().next_power_of_two()).into())
        }
        CType::Pointer { space, .. } => Some(mem::size_of(module, Type::pointer(space)).into()),
        CType::Array { element, length } => size_of(cx, module, element)?.checked_mul(length?),
        CType::Aggregate(aggregate) => aggregate.layout.map(|(size, _)| size),
        CType::Sampler => Some(4),
        CType::Opaque { size, .. } => Some(size),
        _ => None,
    }
}
