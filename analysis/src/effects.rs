//! Which memory an operation may change, told by its traits and by the spaces of the pointers that it writes through.

use crate::call_graph::CallGraph;
use aclspv_dialects::{func, mem};
use aclspv_ir::{Body, Module, Op, SideTable, Space, Traits, Value};

/// A set of memories. Two spaces are one memory if a pointer of each can name the same byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memories(u8);

impl Memories {
    /// How many memories there are.
    pub const COUNT: usize = 4;
    /// The empty set.
    pub const NONE: Memories = Memories(0);
    /// The memory of one invocation.
    const PRIVATE: Memories = Memories(0b0001);
    /// Buffers and images.
    pub const GLOBAL: Memories = Memories(0b0100);
    const ALL: Memories = Memories(0b1111);

    fn of(space: Space) -> Memories {
        Memories(match space {
            Space::Constant | Space::Input | Space::PushConstant => 0,
            Space::Private => Memories::PRIVATE.0,
            Space::Local => 0b0010,
            // An image can be a view of a buffer.
            Space::Global | Space::Physical | Space::Handle => Memories::GLOBAL.0,
            Space::Output => 0b1000,
            Space::Generic => 0b0111,
            _ => Memories::ALL.0,
        })
    }

    /// Those that a value can point into.
    pub fn behind(body: &Body, value: Value) -> Memories {
        body.ty(value).space().map_or(Memories::NONE, Memories::of)
    }

    /// Those whose bytes may differ after it, leaving aside its regions. That counts what other invocations make visible.
    pub fn changed_by(body: &Body, op: Op) -> Memories {
        if body.is(op, Traits::PURE.or(Traits::ALLOCATES).or(Traits::TRANSPARENT).or(Traits::TERMINATOR)) {
            Memories::NONE
        } else if body.is(op, Traits::ATOMIC) || mem::is_volatile(body, op) {
            Memories::ALL
        } else if body.is(op, Traits::READS) {
            Memories::NONE
        } else if body.is(op, Traits::WRITES) {
            body.written_pointers(op).fold(Memories::NONE, |all, pointer| all | Memories::behind(body, pointer))
        } else {
            Memories::ALL
        }
    }

    /// Whether the two sets share a memory.
    pub fn meets(self, other: Memories) -> bool {
        self.0 & other.0 != 0
    }

    /// Each one's number, below [`Self::COUNT`].
    pub fn indices(self) -> impl Iterator<Item = usize> {
        (0..Memories::COUNT).filter(move |index| self.0 >> index & 1 != 0)
    }
}

impl std::ops::BitOr for Memories {
    type Output = Memories;

    fn bitor(self, other: Memories) -> Memories {
        Memories(self.0 | other.0)
    }
}

/// For each operation, the memories that those in its regions may change.
pub fn changed_inside(body: &Body) -> SideTable<Op, Memories> {
    let mut inside = SideTable::<Op, Memories>::default();
    for op in body.walk().into_iter().rev() {
        if let Some(parent) = body.parent(body.block_of(op)) {
            inside[parent] = inside[parent] | inside[op] | Memories::changed_by(body, op);
        }
    }
    inside
}

/// The memories that each function may change, with all that it calls.
pub struct CallEffects(Vec<Memories>);

impl CallEffects {
    /// A function without a body, or one that calls itself, may change all.
    pub fn of(module: &Module) -> CallEffects {
        let (mut effects, graph) = (CallEffects(vec![Memories::ALL; module.items.len()]), CallGraph::new(module));
        for index in graph.callees_first().into_iter().flatten() {
            let body = &module.items[index].body;
            if !body.is_empty() && graph.is_called(index) {
                let changed = body.walk().into_iter().map(|op| effects.changed_by(module, body, op));
                effects.0[index] = changed.fold(Memories::NONE, |all, more| all | more);
            }
        }
        effects
    }

    /// [`Memories::changed_by`], but a call changes only what its callee does.
    pub fn changed_by(&self, module: &Module, body: &Body, op: Op) -> Memories {
        let callee = func::callee(body, op).and_then(|name| module.items.get_index_of(name));
        callee.map_or_else(|| Memories::changed_by(body, op), |callee| self.0[callee])
    }
}

/// Whether it matters only for its results.
pub fn is_removable(body: &Body, op: Op) -> bool {
    body.is(op, Traits::PURE.or(Traits::READS).or(Traits::ALLOCATES)) && !mem::is_volatile(body, op)
}

/// Whether an operation takes or gives a pointer to bytes, or names a global. An image's pointer is only a handle.
pub fn involves_memory(body: &Body, op: Op) -> bool {
    let points_to_bytes = |&value: &Value| body.ty(value).space().is_some_and(|space| space != Space::Handle);
    body.kind(op) == mem::ADDRESS || body.operands(op).iter().chain(body.results(op)).any(points_to_bytes)
}
