//! The macro that defines a dialect, and the views that it generates.
//!
//! `OFFSET "offset" as Offset(pointer, index; stride: i64 = keys::STRIDE) = ..;` also defines the *view* `Offset`: a plain
//! struct with a field for each of those operands and attributes. A pass then says `Offset::at(body, op).index`.

use crate::{Attr, Type};

/// Defines a dialect: an [`OpKind`](crate::OpKind) constant for each operation, and `DIALECT` to register.
/// `dialect complex with &[NUMBER];` gives it [types](crate::TypeDef) too.
#[macro_export]
macro_rules! ops {
    (
        $(#[doc = $about:literal])* dialect $dialect:ident $(with $types:expr)?;
        $($(#[doc = $doc:literal])* $kind:ident $name:literal $(as $view:ident $fields:tt)? = $def:expr;)*
    ) => {
        $($(#[doc = $doc])* pub const $kind: $crate::OpKind = $crate::OpKind::named(stringify!($dialect), $name);)*

        $(#[doc = $about])*
        pub static DIALECT: $crate::Dialect = $crate::Dialect::new(
            stringify!($dialect),
            concat!($($about, "\n"),*),
            &[$($def.named($kind, stringify!($dialect), $name, concat!($($doc, "\n"),*))),*],
        )$(.with_types($types))?;

        $($($crate::view!($view $fields for $kind = $def);)?)*
    };
}

/// Defines the view of one operation, for [`ops!`].
#[doc(hidden)]
#[macro_export]
macro_rules! view {
    ($view:ident($($operand:ident),* $(; $($attr:ident: $ty:ty = $key:expr),*)?) for $kind:ident = $def:expr) => {
        #[doc = concat!("The operands and attributes of [`", stringify!($kind), "`], by name.")]
        #[allow(missing_docs)]
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        pub struct $view {
            $(pub $operand: $crate::Value,)*
            $($(pub $attr: $ty,)*)?
        }

        const _: () = assert!(
            $def.fixed_operand_count() == <[&str]>::len(&[$(stringify!($operand)),*]),
            concat!("the view ", stringify!($view), " must name each operand of the signature, but for a Rest"),
        );

        impl $view {
            /// The view of an operation that is known to be of this kind.
            #[inline]
            pub fn at(body: &$crate::Body, op: $crate::Op) -> Self {
                debug_assert!(body.kind(op) == $kind, "'{}' has no such view", body.def(op));
                let [$($operand),*] = body.first_operands(op);
                $view { $($operand,)* $($($attr: $crate::FromAttr::required(body.attrs(op).get($key)),)*)? }
            }

            /// `None` for an operation of another kind.
            #[inline]
            pub fn of(body: &$crate::Body, op: $crate::Op) -> Option<Self> {
                (body.kind(op) == $kind).then(|| Self::at(body, op))
            }

            /// The view of the operation that gives `value`, if it is of this kind.
            #[inline]
            pub fn defining(body: &$crate::Body, value: $crate::Value) -> Option<Self> {
                Self::of(body, body.defining_op(value)?)
            }
        }
    };
}

/// A type that an attribute can have in a view.
#[doc(hidden)]
pub trait FromAttr: Sized {
    fn from_attr(attr: &Attr) -> Option<Self>;

    /// # Panics
    /// If the attribute is absent or of another kind, which the verifier refuses.
    #[inline]
    fn required(attr: Option<&Attr>) -> Self {
        attr.and_then(Self::from_attr).expect("an operation has the attributes that its definition requires")
    }
}

macro_rules! from_integer {
    ($($ty:ty),*) => {$(
        impl FromAttr for $ty {
            #[inline]
            fn from_attr(attr: &Attr) -> Option<$ty> {
                attr.as_int().map(|number| number as $ty)
            }
        }
    )*};
}

from_integer!(i64, u32, u64);

impl FromAttr for Type {
    #[inline]
    fn from_attr(attr: &Attr) -> Option<Type> {
        attr.as_type()
    }
}
