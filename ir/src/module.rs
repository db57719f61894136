//! A module is an ordered set of named items. Each owns its body, so passes on two functions never meet.

use crate::{Attrs, Body, Name, OpDef, Type};
use aclspv_common::Loc;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;

/// A function, a global, or whatever else a dialect puts at the top of a module.
#[derive(Clone, Debug)]
pub struct Item {
    pub def: &'static OpDef,
    pub name: Name,
    pub loc: Loc,
    pub attrs: Attrs,
    /// What a function returns, or the type of a global's address.
    pub results: Vec<Type>,
    /// Its entry block's arguments are the parameters. A global's is empty.
    pub body: Body,
}

impl Item {
    pub fn new(def: &'static OpDef, name: impl Into<Name>, loc: Loc, results: Vec<Type>) -> Item {
        Item { def, name: name.into(), loc, attrs: Attrs::NONE, results, body: Body::default() }
    }

    /// Calls `visit` with each symbol that the item or its operations name.
    pub fn for_each_symbol<'a>(&'a self, mut visit: impl FnMut(&'a Name)) {
        self.attrs.for_each_symbol(&mut visit);
        self.body.walk().into_iter().for_each(|op| self.body.attrs(op).for_each_symbol(&mut visit));
    }
}

#[derive(Clone, Debug, Default)]
pub struct Module {
    pub attrs: Attrs,
    /// By their own names.
    pub items: IndexMap<Name, Item, FxBuildHasher>,
}

impl Module {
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

/// Where a body stands. While a pass holds the body, the one in `item` is empty.
#[derive(Clone, Copy, Debug)]
pub struct Surroundings<'a> {
    pub module: &'a Module,
    pub item: &'a Item,
}
