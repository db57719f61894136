//! The promises that an operation's definition makes to the passes.

/// What passes may assume about an operation. With none, it may do anything.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Traits(u32);

impl Traits {
    pub(crate) const NONE: Traits = Traits(0);
    /// Its results follow from its operands and the invocation, and it may run where it did not before.
    pub const PURE: Traits = Traits(1);
    /// It touches no memory but by reading through its pointer operands.
    pub const READS: Traits = Traits(1 << 1);
    /// It touches no memory but by reading or writing through its pointer operands.
    pub const WRITES: Traits = Traits(1 << 2);
    /// It gives fresh memory and does nothing else.
    pub const ALLOCATES: Traits = Traits(1 << 3);
    /// It does only what the operations in its regions do.
    pub const TRANSPARENT: Traits = Traits(1 << 4);
    /// It ends its block.
    pub const TERMINATOR: Traits = Traits(1 << 5);
    /// The set of invocations that reach it together must not change.
    pub const CONVERGENT: Traits = Traits(1 << 6);
    /// Its first two operands may change places.
    pub const COMMUTATIVE: Traits = Traits(1 << 7);
    /// On vectors it is the scalar operation, lane by lane.
    pub const ELEMENTWISE: Traits = Traits(1 << 8);
    /// Other invocations may see it, or be seen by it, without a barrier.
    pub const ATOMIC: Traits = Traits(1 << 9);
    /// It is an item of a module, not an operation in a block.
    pub const ITEM: Traits = Traits(1 << 10);
    /// It is an item of the last stage, so the built-in passes leave its module alone.
    #[doc(hidden)]
    pub const FINAL: Traits = Traits(1 << 11);
    /// Equal operands give equal results, though it may run only where it did before. It goes with `READS`.
    pub const REPEATABLE: Traits = Traits(1 << 12);

    #[doc(hidden)]
    pub const NAMES: [(Traits, &str); 12] = [
        (Traits::PURE, "pure"),
        (Traits::READS, "reads"),
        (Traits::WRITES, "writes"),
        (Traits::ALLOCATES, "allocates"),
        (Traits::TRANSPARENT, "transparent"),
        (Traits::TERMINATOR, "terminator"),
        (Traits::CONVERGENT, "convergent"),
        (Traits::COMMUTATIVE, "commutative"),
        (Traits::ELEMENTWISE, "elementwise"),
        (Traits::ATOMIC, "atomic"),
        (Traits::ITEM, "item"),
        (Traits::REPEATABLE, "repeatable"),
    ];

    /// The traits of both.
    pub const fn or(self, other: Traits) -> Traits {
        Traits(self.0 | other.0)
    }

    /// Whether any of `wanted` is among these.
    #[inline]
    pub const fn any(self, wanted: Traits) -> bool {
        self.0 & wanted.0 != 0
    }
}
