//! Replaces each group of objects with one global.
//!
//! Bindings are the same memory already. Variables and tables are laid end to end, like frames on a stack: a
//! function's variables come after those of all its callers, so that two which never live together share their place.
//!
//! ```text
//! mem.global @a size=16   =>   mem.global @joined size=32
//! mem.global @b size=16        use(@joined, mem.offset @joined, 16)
//! use(@a, @b)
//! ```

use super::kind::Kinds;
use crate::lower::pointers::analysis::Analysis;
use crate::lower::pointers::outline::Role;
use crate::lower::pointers::roots::{Object, Origin, Root, Roots, relocations};
use aclspv_analysis::call_graph::CallGraph;
use aclspv_dialects::{keys, mem};
use aclspv_ir::{Attr, Attrs, Builder, Context, Item, Module, Name, Space, Type};
use indexmap::IndexMap;
use rustc_hash::FxHashMap;

/// The global that each merged object is now a part of, and where in it.
type Homes = FxHashMap<Root, (Name, u64)>;

pub fn all(cx: &mut Context, module: &mut Module, analysis: &Analysis, kinds: &Kinds, groups: &[Vec<Root>]) {
    let (roots, stack) = (&analysis.roots, Stack::of(module));
    let mut homes = Homes::default();
    for group in groups {
        if let (true, Origin::Global(first)) = (kinds.is_binding(group[0]), &roots[group[0]].origin) {
            homes.extend(group[1..].iter().map(|&root| (root, (first.clone(), 0))));
            continue;
        }
        for frames in frames_that_may_overlap(roots, kinds, group) {
            let places = stack.lay_out(&frames);
            let name = declare(cx, module, roots, &places);
            homes.extend(places.into_iter().map(|(root, offset)| (root, (name.clone(), offset))));
        }
    }
    redirect_code(cx, module, analysis, &homes);
    redirect_relocations(module, roots, &homes);
    module.items.retain(|name, _| roots.global(name).is_none_or(|root| !homes.contains_key(&root)));
}

/// The objects of a group that belong to one function, each with its offset among them.
#[derive(Default)]
struct Frame {
    objects: Vec<(Root, u64)>,
    size: u64,
    align: u64,
}

/// By their function.
type Frames = IndexMap<Option<usize>, Frame>;

/// It is aligned for its view too, so that the joined object can keep that.
fn alignment(object: &Object) -> u64 {
    let view = object.view.map_or(1, |view| view.size().next_power_of_two());
    u64::from(view).max(object.attrs.int(keys::ALIGN).unwrap_or(1) as u64)
}

/// Local memory is scarce, so only the kernels that need the same amount of it share an object.
fn frames_that_may_overlap(roots: &Roots, kinds: &Kinds, group: &[Root]) -> impl Iterator<Item = Frames> {
    let mut frames = Frames::new();
    for &root in group {
        let (frame, align) = (frames.entry(kinds.owner(root)).or_default(), alignment(&roots[root]));
        let offset = frame.size.next_multiple_of(align);
        frame.objects.push((root, offset));
        (frame.size, frame.align) = (offset + roots[root].size().unwrap_or(0).max(1), frame.align.max(align));
    }
    let mut sets = IndexMap::<Option<u64>, Frames>::new();
    for (owner, frame) in frames {
        sets.entry((roots[group[0]].space == Space::Local).then_some(frame.size)).or_default().insert(owner, frame);
    }
    sets.into_values()
}

struct Stack {
    graph: CallGraph,
    callers_first: Vec<usize>,
}

impl Stack {
    fn of(module: &Module) -> Stack {
        let graph = CallGraph::new(module);
        Stack { callers_first: graph.callees_first().into_iter().flatten().rev().collect(), graph }
    }

    /// Gives each object's offset.
    fn lay_out(&self, frames: &Frames) -> Vec<(Root, u64)> {
        let mut starts = vec![0_u64; self.callers_first.len()];
        for &function in &self.callers_first {
            let mut end = starts[function];
            if let Some(frame) = frames.get(&Some(function)) {
                starts[function] = end.next_multiple_of(frame.align);
                end = starts[function] + frame.size;
            }
            self.graph.callees(function).for_each(|callee| starts[callee] = starts[callee].max(end));
        }
        let mut places = Vec::new();
        for (owner, frame) in frames {
            let start = owner.map_or(0, |function| starts[function]);
            places.extend(frame.objects.iter().map(|&(root, offset)| (root, start + offset)));
        }
        places
    }
}

/// Adds the global that holds these objects, with their initial values.
fn declare(cx: &Context, module: &mut Module, roots: &Roots, places: &[(Root, u64)]) -> Name {
    let (mut size, mut align, mut init, mut pointers) = (1, 1, Vec::new(), Vec::new());
    for &(root, offset) in places {
        let object = &roots[root];
        (size, align) = (size.max(offset + object.size().unwrap_or(0).max(1)), align.max(alignment(object)));
        if let Some(bytes) = object.attrs.get(keys::INIT).and_then(Attr::as_bytes) {
            init.resize(offset as usize, 0);
            init.extend_from_slice(bytes);
        }
        for (place, target, addend) in relocations(&object.attrs) {
            pointers.push(relocation(place.wrapping_add(offset as i64), target, addend));
        }
    }
    let mut attrs = Attrs::of(keys::ALIGN, align).with(keys::SIZE, size);
    let first = &roots[places[0].0];
    if first.space == Space::Constant {
        attrs.set(keys::INIT, Attr::Bytes(init.into()));
    }
    if !pointers.is_empty() {
        attrs.set(keys::RELOCATIONS, Attr::from_iter(pointers));
    }
    let name = module.unused_name("joined");
    module.insert(
        Item::new(cx.def(mem::GLOBAL), name.clone(), first.loc, vec![Type::pointer(first.space)]).with_attrs(attrs),
    );
    name
}

fn relocation(place: i64, target: &Name, addend: i64) -> Attr {
    Attr::from_iter([place.into(), Attr::Symbol(target.clone()), Attr::from(addend)])
}

fn redirect_code(cx: &mut Context, module: &mut Module, analysis: &Analysis, homes: &Homes) {
    for (&function, outline) in &analysis.outlines {
        let body = &mut module.items[function].body;
        for (op, role) in &outline.ops {
            if let Role::Names(root) = role
                && let Some((name, offset)) = homes.get(root)
            {
                let b = &mut Builder::before(cx, body, *op);
                let whole = mem::address(b, name.clone(), analysis.roots[*root].space);
                let part = mem::offset_by_bytes(b, whole, *offset as i64);
                body.replace(*op, &[part]);
            }
        }
    }
}

fn redirect_relocations(module: &mut Module, roots: &Roots, homes: &Homes) {
    for item in module.items.values_mut().filter(|item| item.attrs.has(keys::RELOCATIONS)) {
        let redirect =
            |(place, target, addend): (i64, &Name, i64)| match roots.global(target).and_then(|root| homes.get(&root)) {
                Some((home, offset)) => relocation(place, home, addend.wrapping_add(*offset as i64)),
                None => relocation(place, target, addend),
            };
        let redirected: Attr = relocations(&item.attrs).map(redirect).collect();
        item.attrs.set(keys::RELOCATIONS, redirected);
    }
}
