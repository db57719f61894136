//! Which memory an operation may change, told by its traits and by the spaces of its pointers.

use aclspv_dialects::mem;
use aclspv_ir::{Body, Op, Space, Traits, Value};

/// A set of memories. Two spaces are one memory if a pointer of each can name the same byte.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Memories(u8);

impl Memories {
    pub const COUNT: usize = 4;
    pub const NONE: Memories = Memories(0);
    pub const PRIVATE: Memories = Memories(0b0001);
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
            body.operands(op).iter().fold(Memories::NONE, |all, &operand| all | Memories::behind(body, operand))
        } else {
            Memories::ALL
        }
    }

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

/// Whether it matters only for its results.
pub fn is_removable(body: &Body, op: Op) -> bool {
    body.is(op, Traits::PURE.or(Traits::READS).or(Traits::ALLOCATES)) && !mem::is_volatile(body, op)
}
