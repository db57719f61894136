//! The objects that pointers point into: globals, allocas, null, and the device's own address space.

use super::addresses::Addresses;
use aclspv_common::Loc;
use aclspv_dialects::{keys, mem};
use aclspv_ir::{Attr, Attrs, Context, Item, Module, Name, Op, Space, Type};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::{Index, IndexMut};

/// Numbers an object. The number is also the tag of a pointer into it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Root(pub u32);

impl Root {
    pub const NULL: Root = Root(0);
    /// All the memory that physical addresses reach.
    pub const DEVICE: Root = Root(1);
}

/// A sorted set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct RootSet(SmallVec<[Root; 4]>);

impl RootSet {
    pub fn of(root: Root) -> RootSet {
        RootSet(SmallVec::from_elem(root, 1))
    }

    pub fn all(&self) -> &[Root] {
        &self.0
    }

    /// All but null.
    pub fn objects(&self) -> &[Root] {
        self.0.strip_prefix(&[Root::NULL]).unwrap_or(&self.0)
    }

    pub fn contains(&self, root: Root) -> bool {
        self.0.binary_search(&root).is_ok()
    }

    pub fn retain(&mut self, mut keep: impl FnMut(Root) -> bool) {
        self.0.retain(|root| keep(*root));
    }

    /// Says whether the set grew.
    pub fn extend(&mut self, other: &RootSet) -> bool {
        let grows = other.0.iter().any(|&root| !self.contains(root));
        if grows {
            self.0.extend_from_slice(&other.0);
            self.0.sort();
            self.0.dedup();
        }
        grows
    }

    /// The type of an offset into any of these.
    pub fn index_type(&self) -> Type {
        if self.contains(Root::DEVICE) { Type::I64 } else { Type::I32 }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// Null and the device's memory, which nothing declares.
    Nowhere,
    Global(Name),
    Alloca {
        function: usize,
        op: Op,
    },
}

/// Which entry points turn pointers to an object into numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressed {
    Never,
    By(usize),
    ByMany,
}

/// What is known of one root.
#[derive(Debug)]
pub struct Object {
    pub origin: Origin,
    pub loc: Loc,
    pub space: Space,
    pub attrs: Attrs,
    /// Its one element type. A storage buffer has none, since each access picks its own.
    pub view: Option<Type>,
    /// The objects that its initial value points to.
    pub pointees: RootSet,
    pub addressed: Addressed,
    /// For an alloca that another function accesses.
    pub is_shared_with_callees: bool,
    /// A bit for the space of each pointer type that may point to it.
    spaces: u32,
}

impl Object {
    pub fn new(origin: Origin, loc: Loc, space: Space, attrs: Attrs) -> Object {
        Object {
            origin,
            loc,
            space,
            view: attrs.ty(keys::VIEW),
            attrs,
            pointees: RootSet::default(),
            addressed: Addressed::Never,
            is_shared_with_callees: false,
            spaces: 1 << space as u32 | 1 << Space::Generic as u32,
        }
    }

    pub fn is_buffer(&self) -> bool {
        self.space == Space::Physical || self.space != Space::Handle && self.attrs.has(keys::BINDING)
    }

    /// Whether it holds nothing until its own invocation writes to it.
    pub fn starts_undefined(&self) -> bool {
        self.space == Space::Private && !self.attrs.has(keys::INIT)
    }

    /// Whether other invocations may write to it.
    pub fn is_contended(&self) -> bool {
        matches!(self.space, Space::Global | Space::Local | Space::Physical)
    }

    /// `None` where the host decides.
    pub fn size(&self) -> Option<u64> {
        let is_fixed = !self.is_buffer() && !self.attrs.has(keys::SPEC_ID);
        is_fixed.then(|| self.attrs.int(keys::SIZE).unwrap_or(0) as u64)
    }

    pub fn may_be_seen_as(&self, space: Space) -> bool {
        self.spaces & 1 << space as u32 != 0
    }

    /// Lets pointers of this space point to it. Says whether they could not before.
    pub fn allow(&mut self, space: Space) -> bool {
        let is_new = !self.may_be_seen_as(space);
        self.spaces |= 1 << space as u32;
        is_new
    }

    /// Its attributes once it is an array of its view.
    pub fn lowered_attrs(&self) -> Attrs {
        let Some(view) = self.view else { return self.attrs.clone() };
        let mut attrs = self.attrs.clone().with(keys::VIEW, view);
        if let Some(size) = self.size().filter(|_| !self.attrs.has(keys::VIEW)) {
            attrs.set(keys::SIZE, size.max(1).next_multiple_of(view.size().into()));
        }
        attrs
    }
}

#[derive(Debug)]
pub struct Roots {
    objects: Vec<Object>,
    globals: FxHashMap<Name, Root>,
}

impl Roots {
    /// The globals of a module. Allocas are added as they are met.
    pub fn new(module: &Module) -> Roots {
        let mut roots = Roots { objects: Vec::new(), globals: FxHashMap::default() };
        for space in [Space::Generic, Space::Physical] {
            roots.add(Object::new(Origin::Nowhere, Loc::UNKNOWN, space, Attrs::NONE));
        }
        roots[Root::NULL].spaces = u32::MAX;
        roots[Root::DEVICE].allow(Space::Global);

        let globals = || module.items.values().filter(|item| item.def.kind == mem::GLOBAL);
        for item in globals() {
            let space = item.results.first().and_then(|ty| ty.space()).unwrap_or(Space::Private);
            // No host binds a table in global memory, so it becomes constant data that global pointers may point to.
            let home = if item.attrs.has(keys::CONSTANT) { Space::Constant } else { space };
            let root = roots.add(Object::new(Origin::Global(item.name.clone()), item.loc, home, item.attrs.clone()));
            roots[root].allow(space);
            roots.globals.insert(item.name.clone(), root);
        }
        for item in globals() {
            let holder = roots.globals[&item.name];
            for (_, target, _) in roots.relocations(&item.attrs) {
                roots[holder].pointees.extend(&RootSet::of(target));
                roots[target].addressed = Addressed::ByMany;
            }
        }
        roots
    }

    pub fn add(&mut self, object: Object) -> Root {
        self.objects.push(object);
        Root(self.objects.len() as u32 - 1)
    }

    pub fn global(&self, name: &str) -> Option<Root> {
        self.globals.get(name).copied()
    }

    pub fn count(&self) -> usize {
        self.objects.len()
    }

    /// Those that something declares.
    pub fn declared(&self) -> impl Iterator<Item = Root> + use<> {
        (Root::DEVICE.0 + 1..self.objects.len() as u32).map(Root)
    }

    /// The [`relocations`] whose targets exist.
    fn relocations(&self, attrs: &Attrs) -> Vec<(usize, Root, i64)> {
        let resolve = |(place, target, addend)| Some((usize::try_from(place).ok()?, self.global(target)?, addend));
        relocations(attrs).filter_map(|(place, target, addend)| resolve((place, &**target, addend))).collect()
    }

    /// Gives each global its view and the addresses in its data, and makes globals of the allocas that callees access.
    /// With no recursion, an alloca has one life at a time.
    pub fn declare(&mut self, cx: &Context, module: &mut Module, addresses: &Addresses) {
        for root in self.declared() {
            if let (Origin::Alloca { function, op }, true) = (&self[root].origin, self[root].is_shared_with_callees) {
                let owner = &module.items[*function];
                let variable = owner.body.name(owner.body.result(*op)).map_or("private", |name| name);
                let name = module.unused_name(&format!("{}.{variable}", owner.name));
                let address = vec![Type::pointer(Space::Private)];
                module.insert(Item::new(cx.def(mem::GLOBAL), name.clone(), self[root].loc, address));
                self[root].origin = Origin::Global(name);
            }
            if let Origin::Global(name) = &self[root].origin {
                module.items[name].attrs = self.relocated(self[root].lowered_attrs(), addresses);
                module.items[name].results = vec![Type::pointer(self[root].space)];
            }
        }
    }

    fn relocated(&self, mut attrs: Attrs, addresses: &Addresses) -> Attrs {
        let relocations = self.relocations(&attrs);
        if attrs.remove(keys::RELOCATIONS).is_some() {
            let mut init = attrs.get(keys::INIT).and_then(Attr::as_bytes).unwrap_or_default().to_vec();
            let (width, size) = (addresses.ty.size() as usize, attrs.int(keys::SIZE).unwrap_or(0) as usize);
            for (place, target, addend) in relocations.into_iter().filter(|entry| entry.0 + width <= size) {
                let address = addresses.base(target).wrapping_add_signed(addend);
                init.resize(init.len().max(place + width), 0);
                init[place..][..width].copy_from_slice(&address.to_le_bytes()[..width]);
            }
            attrs.set(keys::INIT, Attr::Bytes(init.into()));
        }
        attrs
    }
}

/// The place, target and addend of each pointer in a global's initial value.
pub fn relocations(attrs: &Attrs) -> impl Iterator<Item = (i64, &Name, i64)> {
    attrs.list(keys::RELOCATIONS).iter().filter_map(|relocation| match relocation.as_list()? {
        [place, target, addend] => Some((place.as_int()?, target.as_symbol()?, addend.as_int()?)),
        _ => None,
    })
}

impl Index<Root> for Roots {
    type Output = Object;

    fn index(&self, root: Root) -> &Object {
        &self.objects[root.0 as usize]
    }
}

impl IndexMut<Root> for Roots {
    fn index_mut(&mut self, root: Root) -> &mut Object {
        &mut self.objects[root.0 as usize]
    }
}
