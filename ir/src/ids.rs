//! Small ids into the arenas of one [`Body`](crate::Body), and tables indexed by them.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

/// An id, which is an index into an arena.
pub trait Id: Copy {
    /// The id of the entry at `index`.
    fn from_index(index: usize) -> Self;
    /// The index of its entry.
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(NonZeroU32);

        impl Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                $name(NonZeroU32::MIN.saturating_add(index as u32))
            }

            #[inline]
            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                write!(f, "{}#{}", stringify!($name), self.index())
            }
        }
    )*};
}

ids! {
    /// An operation.
    Op;
    /// A result, a block argument, a constant or an undefined value.
    Value;
    /// A list of operations that ends in a terminator.
    Block;
    /// A list of blocks, entered at the first.
    Region;
    /// One operand of one operation.
    Slot;
}

/// The storage behind one kind of id. Entries are never removed, so an id stays valid.
#[derive(Clone, Debug)]
pub(crate) struct Arena<K, V>(Vec<V>, PhantomData<K>);

impl<K, V> Default for Arena<K, V> {
    fn default() -> Self {
        Arena(Vec::new(), PhantomData)
    }
}

impl<K: Id, V> Arena<K, V> {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn entries(&self) -> &[V] {
        &self.0
    }

    pub fn push(&mut self, entry: V) -> K {
        self.0.push(entry);
        K::from_index(self.0.len() - 1)
    }
}

impl<K: Id, V> Index<K> for Arena<K, V> {
    type Output = V;

    fn index(&self, id: K) -> &V {
        &self.0[id.index()]
    }
}

impl<K: Id, V> IndexMut<K> for Arena<K, V> {
    fn index_mut(&mut self, id: K) -> &mut V {
        &mut self.0[id.index()]
    }
}

/// What an analysis knows about each id. An id that was never written has the default.
#[derive(Clone, Debug)]
pub struct SideTable<K, V> {
    entries: Vec<V>,
    default: V,
    key: PhantomData<K>,
}

impl<K, V: Default> Default for SideTable<K, V> {
    fn default() -> Self {
        SideTable { entries: Vec::new(), default: V::default(), key: PhantomData }
    }
}

impl<K: Id, V> Index<K> for SideTable<K, V> {
    type Output = V;

    fn index(&self, id: K) -> &V {
        self.entries.get(id.index()).unwrap_or(&self.default)
    }
}

impl<K: Id, V: Default> IndexMut<K> for SideTable<K, V> {
    fn index_mut(&mut self, id: K) -> &mut V {
        if id.index() >= self.entries.len() {
            self.entries.resize_with((id.index() + 1).next_power_of_two().max(64), V::default);
        }
        &mut self.entries[id.index()]
    }
}
