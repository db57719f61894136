//! Attributes: constant data on operations, items and modules. They are plain values, cheap to clone.

use crate::Type;
use std::borrow::Cow;
use std::sync::Arc;

pub type Name = Arc<str>;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Attr {
    /// A flag, which says all by being there.
    Unit,
    Int(i64),
    Str(Name),
    /// The name of an item of the module.
    Symbol(Name),
    Type(Type),
    Bytes(Arc<[u8]>),
    List(Arc<[Attr]>),
    Dict(Attrs),
}

impl Attr {
    pub fn as_int(&self) -> Option<i64> {
        if let Attr::Int(value) = self { Some(*value) } else { None }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Attr::Str(text) = self { Some(text) } else { None }
    }

    pub fn as_symbol(&self) -> Option<&Name> {
        if let Attr::Symbol(name) = self { Some(name) } else { None }
    }

    pub fn as_type(&self) -> Option<Type> {
        if let Attr::Type(ty) = self { Some(*ty) } else { None }
    }

    pub fn as_bytes(&self) -> Option<&[u8]> {
        if let Attr::Bytes(bytes) = self { Some(bytes) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Attr]> {
        if let Attr::List(list) = self { Some(list) } else { None }
    }

    pub fn as_dict(&self) -> Option<&Attrs> {
        if let Attr::Dict(attrs) = self { Some(attrs) } else { None }
    }

    /// Calls `visit` with each symbol in the attribute, however deep.
    pub fn for_each_symbol<'a>(&'a self, visit: &mut impl FnMut(&'a Name)) {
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
    pub const NONE: Attrs = Attrs(None);

    pub fn of(key: &'static str, value: impl Into<Attr>) -> Attrs {
        Attrs::NONE.with(key, value)
    }

    pub fn with(mut self, key: &'static str, value: impl Into<Attr>) -> Attrs {
        self.set(key, value);
        self
    }

    pub fn set(&mut self, key: impl Into<Cow<'static, str>>, value: impl Into<Attr>) {
        let (key, entries) = (key.into(), Arc::make_mut(self.0.get_or_insert_default()));
        match entries.binary_search_by(|entry| entry.0.cmp(&key)) {
            Ok(at) => entries[at].1 = value.into(),
            Err(at) => entries.insert(at, (key, value.into())),
        }
    }

    pub fn remove(&mut self, key: &str) -> Option<Attr> {
        let at = self.iter().position(|entry| entry.0 == key)?;
        let (_, removed) = Arc::make_mut(self.0.as_mut()?).remove(at);
        self.0.take_if(|entries| entries.is_empty());
        Some(removed)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Attr)> {
        self.entries().iter().map(|(key, value)| (&**key, value))
    }

    #[inline]
    fn entries(&self) -> &[Entry] {
        self.0.as_deref().map_or(&[], Vec::as_slice)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Attr> {
        self.entries().iter().find(|entry| entry.0 == key).map(|entry| &entry.1)
    }

    #[inline]
    pub fn has(&self, key: &str) -> bool {
        self.get(key).is_some()
    }

    #[inline]
    pub fn int(&self, key: &str) -> Option<i64> {
        self.get(key)?.as_int()
    }

    pub fn str(&self, key: &str) -> Option<&str> {
        self.get(key)?.as_str()
    }

    pub fn symbol(&self, key: &str) -> Option<&Name> {
        self.get(key)?.as_symbol()
    }

    pub fn ty(&self, key: &str) -> Option<Type> {
        self.get(key)?.as_type()
    }

    /// Empty where there is no such list.
    pub fn list(&self, key: &str) -> &[Attr] {
        self.get(key).and_then(Attr::as_list).unwrap_or_default()
    }

    pub fn for_each_symbol<'a>(&'a self, visit: &mut impl FnMut(&'a Name)) {
        self.entries().iter().for_each(|entry| entry.1.for_each_symbol(visit));
    }
}
