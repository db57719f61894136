//! Which objects may become one. They must be alike in all that makes their accesses cheap, so that none is slowed
//! down by another's company.

use crate::lower::pointers::analysis::Analysis;
use crate::lower::pointers::outline::{Role, steps};
use crate::lower::pointers::roots::{Object, Origin, Root};
use aclspv_dialects::{func, gpu, keys, mem};
use aclspv_ir::{Attrs, Body, Module, Op, Space, Type};
use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use std::collections::BTreeSet;

/// A larger object stays apart, since every kernel that uses a joined object pays for all of it.
const MAX_JOINED_SIZE: u64 = 16 << 10;

#[derive(PartialEq, Eq, Hash)]
enum Kind {
    /// What the host provides. Those of one kind have the same binding, each in another kernel.
    Binding { space: Space, attrs: Attrs, is_written: bool, channels: BTreeSet<(Type, bool)> },
    /// Memory that the module declares itself.
    Variable { space: Space, view: Option<Type>, is_indexed: bool, holds_pointers: bool },
}

/// What the code does with one object.
#[derive(Clone, Default)]
struct Uses {
    /// The functions that take its address.
    owners: BTreeSet<usize>,
    is_written: bool,
    /// It is indexed at run time, which keeps it out of registers.
    is_indexed: bool,
    holds_pointers: bool,
    /// For an image: the types of its texels, and whether they are signed.
    channels: BTreeSet<(Type, bool)>,
}

pub struct Kinds {
    kinds: IndexSet<Kind, FxBuildHasher>,
    /// The number of each object's kind, and the function during whose call it lives. A table has no such function.
    objects: FxHashMap<Root, (usize, Option<usize>)>,
}

impl Kinds {
    pub fn of(module: &Module, analysis: &Analysis) -> Kinds {
        let mut found = Kinds { kinds: IndexSet::default(), objects: FxHashMap::default() };
        let uses = find_uses(module, analysis);
        for root in analysis.roots.declared() {
            if let Some((kind, owner)) = classify(module, &analysis.roots[root], &uses[root.0 as usize]) {
                found.objects.insert(root, (found.kinds.insert_full(kind).0, owner));
            }
        }
        found
    }

    /// `None` for an object that must stay apart.
    pub fn number(&self, root: Root) -> Option<usize> {
        self.objects.get(&root).map(|&(number, _)| number)
    }

    pub fn owner(&self, root: Root) -> Option<usize> {
        self.objects[&root].1
    }

    pub fn is_binding(&self, root: Root) -> bool {
        matches!(self.kinds[self.objects[&root].0], Kind::Binding { .. })
    }
}

fn classify(module: &Module, object: &Object, uses: &Uses) -> Option<(Kind, Option<usize>)> {
    let Object { space, view, ref attrs, .. } = *object;
    let Uses { is_written, is_indexed, holds_pointers, .. } = *uses;
    let kernel =
        uses.owners.first().copied().filter(|&only| uses.owners.len() == 1 && func::is_kernel(&module.items[only]));
    if attrs.has(keys::BINDING) || space == Space::PushConstant {
        return Some((
            Kind::Binding { space, attrs: attrs.clone(), is_written, channels: uses.channels.clone() },
            None,
        ));
    }
    object.size().filter(|&size| size <= MAX_JOINED_SIZE && !attrs.has(keys::VIEW))?;
    let owner = match (&object.origin, space) {
        (&Origin::Alloca { function, .. }, _) => Some(function),
        (_, Space::Local) => Some(kernel?),
        (_, Space::Constant) if !attrs.has(keys::CONSTANT) => None,
        _ => return None,
    };
    Some((Kind::Variable { space, view, is_indexed, holds_pointers }, owner))
}

/// By the number of the root.
fn find_uses(module: &Module, analysis: &Analysis) -> Vec<Uses> {
    let mut all = vec![Uses::default(); analysis.roots.count()];
    for instance in analysis.live.iter().map(|&instance| &analysis.instances[instance]) {
        let body = &module.items[instance.function].body;
        for (op, role) in &analysis.outlines[&instance.function].ops {
            match (role, body.operands(*op).first()) {
                (Role::Names(root), _) => _ = all[root.0 as usize].owners.insert(instance.function),
                (Role::Other, Some(&pointer)) => {
                    for root in instance.fact(body, pointer).roots.objects() {
                        all[root.0 as usize].note(body, *op);
                    }
                }
                _ => {}
            }
        }
    }
    all
}

impl Uses {
    /// The first operand of `op` may point to the object.
    fn note(&mut self, body: &Body, op: Op) {
        self.is_written |= body.written_pointers(op).any(|pointer| pointer == mem::accessed_pointer(body, op));
        match body.kind(op) {
            mem::OFFSET | mem::ELEMENT => {
                self.is_indexed |= steps(body, op).iter().any(|&(index, _)| body.as_constant(index).is_none());
            }
            mem::LOAD | mem::STORE => self.holds_pointers |= mem::access_type(body, op).is_pointer(),
            gpu::IMAGE_READ | gpu::IMAGE_SAMPLE | gpu::IMAGE_WRITE => {
                let texel = body.results(op).first().or(body.operands(op).last());
                self.channels.extend(texel.map(|&texel| (body.ty(texel), body.attrs(op).has(keys::SIGNED))));
            }
            _ => {}
        }
    }
}
