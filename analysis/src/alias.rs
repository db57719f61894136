//! Which object a pointer points into, and whether two pointers can meet.

use crate::effects::Memories;
use aclspv_dialects::{keys, mem};
use aclspv_ir::{Attr, Body, Name, Op, Surroundings, Value};

/// What a pointer is made from by offsets and casts alone.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Root {
    /// The object of this `mem.alloca`.
    Variable(Op),
    /// The global with this name.
    Global(Name),
    /// The function's parameter at this index.
    Parameter(usize),
}

impl Root {
    /// `None` for a pointer that was loaded, chosen among several or made from a number.
    pub fn of(body: &Body, mut pointer: Value) -> Option<Root> {
        let moves = |&op: &Op| matches!(body.kind(op), mem::OFFSET | mem::CAST | mem::ELEMENT);
        while let Some(step) = body.defining_op(pointer).filter(moves) {
            [pointer] = body.first_operands(step);
        }
        (body.defined_by(pointer, mem::ALLOCA).map(Root::Variable))
            .or_else(|| mem::addressed_global(body, pointer).cloned().map(Root::Global))
            .or_else(|| body.params().iter().position(|&param| param == pointer).map(Root::Parameter))
    }

    /// Whether nothing else names its bytes: it is a variable, or was declared `restrict`.
    fn is_exclusive(&self, around: Surroundings) -> bool {
        let declaration = match self {
            Root::Variable(_) => return true,
            Root::Global(name) => around.module.item(name).map(|global| &global.attrs),
            Root::Parameter(index) => around.item.attrs.list(keys::PARAMS).get(*index).and_then(Attr::as_dict),
        };
        declaration.is_some_and(|attrs| attrs.has(keys::RESTRICT))
    }
}

/// Whether a write through one of two pointers may change what is read through the other.
pub fn may_alias(body: &Body, around: Surroundings, first: Value, second: Value) -> bool {
    if !Memories::behind(body, first).meets(Memories::behind(body, second)) {
        return false;
    }
    let is_bound = |name: &Name| around.module.item(name).is_none_or(|global| global.attrs.has(keys::BINDING));
    match (Root::of(body, first), Root::of(body, second)) {
        (Some(first), Some(second)) if first == second => true,
        // The host may bind one buffer twice.
        (Some(Root::Global(first)), Some(Root::Global(second))) if !(is_bound(&first) && is_bound(&second)) => false,
        (Some(first), Some(second)) => !first.is_exclusive(around) && !second.is_exclusive(around),
        _ => true,
    }
}
