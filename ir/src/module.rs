//! A module is an ordered set of named items. Each owns its body, so passes on two functions never meet.

use crate::{Attrs, Body, Name, OpDef, Type};
use aclspv_common::Loc;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use std::ops::{Index, IndexMut};

/// A function, a global, or whatever else a dialect puts at the top of a module.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Item {
    /// What kind of item it is.
    pub def: &'static OpDef,
    /// Its symbol. To change it, remove the item and insert it again.
    pub name: Name,
    /// The place in the source that it came from.
    pub loc: Loc,
    /// Its attributes.
    pub attrs: Attrs,
    /// What a function returns, or the type of a global's address.
    pub results: Vec<Type>,
    /// Its entry block's arguments are the parameters. A global's is empty.
    pub body: Body,
}

impl Item {
    /// An item with no attributes and no body.
    pub fn new(def: &'static OpDef, name: impl Into<Name>, loc: Loc, results: Vec<Type>) -> Item {
        Item { def, name: name.into(), loc, attrs: Attrs::NONE, results, body: Body::default() }
    }

    /// The same item, with these attributes.
    pub fn with_attrs(self, attrs: Attrs) -> Item {
        Item { attrs, ..self }
    }

    /// The same item, with this body.
    pub fn with_body(self, body: Body) -> Item {
        Item { body, ..self }
    }

    /// Calls `visit` with each symbol that the item or its operations name.
    pub fn for_each_symbol<'a>(&'a self, mut visit: impl FnMut(&'a Name)) {
        self.attrs.for_each_symbol(&mut visit);
        self.body.walk().into_iter().for_each(|op| self.body.attrs(op).for_each_symbol(&mut visit));
    }
}

/// The functions and globals of one compile, in order.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// What holds for all of it, such as the width of a pointer.
    pub attrs: Attrs,
    /// Each item under its own name.
    #[doc(hidden)]
    pub items: IndexMap<Name, Item, FxBuildHasher>,
}

impl Module {
    /// The attribute that gives the width of a pointer in memory: 32, which is the default, or 64.
    #[doc(hidden)]
    pub const POINTER_BITS: &str = "pointer_bits";

    /// Every item, in order.
    pub fn items(&self) -> impl Iterator<Item = &Item> {
        self.items.values()
    }

    /// The same, to change.
    pub fn items_mut(&mut self) -> impl Iterator<Item = &mut Item> {
        self.items.values_mut()
    }

    /// The item with this name.
    pub fn item(&self, name: &str) -> Option<&Item> {
        self.items.get(name)
    }

    /// The same, to change.
    pub fn item_mut(&mut self, name: &str) -> Option<&mut Item> {
        self.items.get_mut(name)
    }

    /// How many items it has. `module[index]` is one of them, and analyses name an item by that index.
    pub fn item_count(&self) -> usize {
        self.items.len()
    }

    /// The place of the item with this name.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.items.get_index_of(name)
    }

    /// Keeps the items that `keep` accepts, and asks in their order.
    pub fn retain(&mut self, mut keep: impl FnMut(&Item) -> bool) {
        self.items.retain(|_, item| keep(item));
    }

    /// Takes an item out. The others keep their order.
    pub fn remove(&mut self, name: &str) -> Option<Item> {
        self.items.shift_remove(name)
    }

    /// Adds an item, in the place of any that has its name.
    pub fn insert(&mut self, item: Item) {
        self.items.insert(item.name.clone(), item);
    }

    /// `wanted`, with a number after it if an item has that name.
    pub fn unused_name(&self, wanted: &str) -> Name {
        let mut name = wanted.to_owned();
        for number in self.items.len().. {
            if !self.items.contains_key(&*name) {
                break;
            }
            name = format!("{wanted}.{number}");
        }
        name.into()
    }
}

macro_rules! index_by {
    ($($key:ty),*) => {$(
        impl Index<$key> for Module {
            type Output = Item;

            fn index(&self, key: $key) -> &Item {
                &self.items[key]
            }
        }

        impl IndexMut<$key> for Module {
            fn index_mut(&mut self, key: $key) -> &mut Item {
                &mut self.items[key]
            }
        }
    )*};
}

index_by!(usize, &Name);

/// Where a body stands. While a pass holds the body, the one in `item` is empty.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Surroundings<'a> {
    /// The other items.
    pub module: &'a Module,
    /// The function itself.
    pub item: &'a Item,
}
