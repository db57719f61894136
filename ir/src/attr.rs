//! Attributes: constant data on operations, items and modules. They are plain values, cheap to clone.

use crate::Type;
use aclspv_common::reflection::Reflection;
use std::borrow::Cow;
use std::sync::Arc;

/// The name of an item or a value, or a string.
pub type Name = Arc<str>;

/// One constant. `From` makes one of a number, a string or a type, and `collect` makes a list.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Attr {
    /// A flag, which says all by being there.
    Unit,
    /// An integer. An unsigned one is kept by its bits.
    Int(i64),
    /// A string.
    Str(Name),
    /// The name of an item of the module.
    Symbol(Name),
    /// A type.
    Type(Type),
    /// Raw data, such as the first content of a global.
    Bytes(Arc<[u8]>),
    /// Attributes in order.
    List(Arc<[Attr]>),
    /// Attributes by name.
    Dict(Attrs),
    /// A module's reflection record.
    #[doc(hidden)]
    Record(Arc<Reflection>),
}

impl Attr {
    /// The integer, if it is one.
    pub fn as_int(&self) -> Option<i64> {
        if let Attr::Int(value) = self { Some(*value) } else { None }
    }

    /// The string, if it is one.
    pub fn as_str(&self) -> Option<&str> {
        if let Attr::Str(text) = self { Some(text) } else { None }
    }

    /// The symbol, if it is one.
    pub fn as_symbol(&self) -> Option<&Name> {
        if let Attr::Symbol(name) = self { Some(name) } else { None }
    }

    /// The type, if it is one.
    pub fn as_type(&self) -> Option<Type> {
        if let Attr::Type(ty) = self { Some(*ty) } else { None }
    }

    /// The bytes, if it is raw data.
    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Attr::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    /// The elements, if it is a list.
    pub fn as_list(&self) -> Option<&[Attr]> {
        if let Attr::List(list) = self { Some(list) } else { None }
    }

    /// The entries, if it is a dictionary.
    pub fn as_dict(&self) -> Option<&Attrs> {
        if let Attr::Dict(attrs) = self { Some(attrs) } else { None }
    }

    /// Calls `visit` with each symbol in the attribute, however deep.
    fn for_each_symbol<'a>(&'a self, visit: &mut impl FnMut(&'a Name)) {
        match self {
            Attr::Symbol(name) => visit(name),
            Attr::List(list) => list.iter().for_each(|attr| attr.for_each_symbol(visit)),
            Attr::Dict(attrs) => attrs.for_each_symbol(visit),
            _ => {}
        }
    }
}

macro_rules! attr_from {
    ($($source:ty => |$value:pat_param| $attr:expr;)*) => {$(
        impl From<$source> for Attr {
            fn from($value: $source) -> Attr {
                $attr
            }
        }
    )*};
}

attr_from! {
    () => |()| Attr::Unit;
    i32 => |value| Attr::Int(value.into());
    u32 => |value| Attr::Int(value.into());
    i64 => |value| Attr::Int(value);
    u64 => |value| Attr::Int(value as i64);
    &str => |text| Attr::Str(text.into());
    Type => |ty| Attr::Type(ty);
    Attrs => |attrs| Attr::Dict(attrs);
    Reflection => |record| Attr::Record(record.into());
}

impl<T: Into<Attr>> FromIterator<T> for Attr {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Attr {
        Attr::List(items.into_iter().map(Into::into).collect())
    }
}

type Entry = (Cow<'static, str>, Attr);

/// Attributes by name, kept sorted so that equal sets compare and print alike.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Attrs(Option<Arc<Vec<Entry>>>);

impl Attrs {
    /// The empty set.
    pub const NONE: Attrs = Attrs(None);

    /// A set of one.
    pub fn of(key: &'static str, value: impl Into<Attr>) -> Attrs {
        Attrs::NONE.with(key, value)
    }

    /// The same set after [`set`](Self::set).
    pub fn with(mut self, key: &'static str, value: impl Into<Attr>) -> Attrs {
        self.set(key, value);
        self
    }

    /// Adds an attribute, in the place of any with this key.
    pub fn set(&mut self, key: impl Into<Cow<'static, str>>, value: impl Into<Attr>) {
        let (key, entries) = (key.into(), Arc::make_mut(self.0.get_or_insert_default()));
        match entries.binary_search_by(|entry| entry.0.cmp(&key)) {
            Ok(at) => entries[at].1 = value.into(),
            Err(at) => entries.insert(at, (key, value.into())),
        }
    }

    /// Takes an attribute out, and gives it.
    pub fn remove(&mut self, key: &str) -> Option<Attr> {
        let at = self.iter().position(|entry| entry.0 == key)?;
        let (_, removed) = Arc::make_mut(self.0.as_mut()?).remove(at);
        self.0.take_if(|entries| entries.is_empty());
        Some(removed)
    }

    /// The entries, in the order of their keys.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &Attr)> {
        self.entries().iter().map(|(key, value)| (&**key, value))
    }

    #[inline]
    fn entries(&self) -> &[Entry] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    /// Whether there are none.
    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    /// The attribute with this key.
    #[inline]
    pub fn get(&self, key: &str) -> Option<&Attr> {
        self.entries().iter().find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    /// Whether there is one with this key, such as a flag.
    #[inline]
    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    /// The integer with this key.
    #[inline]
    pub fn int(&self, key: &str) -> Option<i64> {
        self.get(key)?.as_int()
    }

    /// The string with this key.
    pub fn str(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    /// The symbol with this key.
    pub fn symbol(&self, key: &str) -> Option<&Name> {
        self.get(key)?.as_symbol()
    }

    /// The type with this key.
    pub fn ty(&self, key: &str) -> Option<Type> {
        self.get(key)?.as_type()
    }

    /// The list with this key, or else an empty one.
    pub fn list(&self, key: &str) -> &[Attr] {
        self.get(key).and_then(Attr::as_list).unwrap_or_default()
    }

    /// Calls `visit` with each symbol in them, however deep.
    pub fn for_each_symbol<'a>(&'a self, visit: &mut impl FnMut(&'a Name)) {
        self.entries().iter().for_each(|entry| entry.1.for_each_symbol(visit));
    }
}
