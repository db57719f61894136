//! The operations of a function that have to do with pointers, found once for the analysis and the rewrite.

use super::roots::{Object, Origin, Root, Roots};
use aclspv_dialects::{func, mem};
use aclspv_ir::{Body, Module, Op, PointerUse, Space, Traits, Value, Values};
use smallvec::{SmallVec, smallvec};

#[derive(Debug)]
pub enum Role {
    /// It gives the address of this root.
    Names(Root),
    /// It hands its operands to these values: it is a loop or a jump.
    Feeds(Values),
    /// It calls the item at this index.
    Calls(usize),
    Other,
}

#[derive(Debug, Default)]
pub struct Outline {
    /// In the order of the text.
    pub ops: Vec<(Op, Role)>,
    /// Whether it, or a function that it calls, makes a pointer from a number.
    pub reads_addresses: bool,
}

impl Outline {
    pub fn of(module: &Module, function: usize, roots: &mut Roots) -> Outline {
        let body = &module.items[function].body;
        let has_pointer = |values: &[Value]| values.iter().any(|&value| body.ty(value).is_pointer());
        let mut outline = Outline::default();
        for op in body.walk() {
            let callee = func::callee(body, op).and_then(|name| module.items.get_index_of(name));
            let role = match (body.kind(op), callee) {
                (_, Some(callee)) if !module.items[callee].body.is_empty() => Role::Calls(callee),
                _ if !has_pointer(body.operands(op)) && !has_pointer(body.results(op)) => continue,
                (mem::ALLOCA, _) => {
                    let origin = Origin::Alloca { function, op };
                    Role::Names(roots.add(Object::new(origin, body.loc(op), Space::Private, body.attrs(op).clone())))
                }
                (mem::ADDRESS, _) => mem::addressed_global(body, body.result(op))
                    .and_then(|name| roots.global(name))
                    .map_or(Role::Other, Role::Names),
                _ if let Some(join) = body.destination(op) => Role::Feeds(body.receivers(join).into()),
                _ => Role::Other,
            };
            outline.reads_addresses |=
                matches!(body.kind(op), mem::LOAD | mem::FROM_INT) && has_pointer(body.results(op));
            outline.ops.push((op, role));
        }
        outline
    }

    pub fn callees(&self) -> impl Iterator<Item = usize> {
        self.ops.iter().filter_map(|(_, role)| if let Role::Calls(callee) = role { Some(*callee) } else { None })
    }
}

/// The indices of a `mem.offset` or `mem.element`, each with its stride in bytes.
pub fn steps(body: &Body, op: Op) -> SmallVec<[(Value, i64); 2]> {
    if let Some(mem::Offset { index, stride, .. }) = mem::Offset::of(body, op) {
        return smallvec![(index, stride)];
    }
    let view = mem::Element::at(body, op).view;
    body.operands(op)[1..].iter().copied().zip([view.size().into(), view.scalar().size().into()]).collect()
}

/// Whether it updates the bytes behind its first operand atomically. An atomic on an image names no bytes.
pub fn is_atomic(body: &Body, op: Op) -> bool {
    body.is(op, Traits::ATOMIC)
        && body.pointer_use(op, 0) == PointerUse::Updates
        && body.ty(mem::accessed_pointer(body, op)).space() != Some(Space::Handle)
}
