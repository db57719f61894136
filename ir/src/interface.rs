//! What an operation's definition says of its regions and its pointers. A pass that asks these, and not the operation's
//! name, works on any dialect.

use crate::{Block, Body, Op, Traits, Type, Value, ValueDef, Values};

/// How control and values pass through an operation. The two that hold regions are *constructs*.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Flow {
    /// Nothing is known of when its regions run, or of what its successors receive.
    Opaque,
    /// It runs one of its regions, once. Its operands only choose which.
    Choice,
    /// It runs its region with its operands as the arguments, and again after each [`Flow::Continue`].
    Loop,
    /// It leaves the construct that holds its successor. Its operands become that construct's results.
    Exit,
    /// It starts the next iteration of the loop that holds its successor, with its operands as the arguments.
    Continue,
}

/// A list of values, the *receivers*, that take the operands of whichever of several *senders* ran. They are SSA's phis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Join {
    /// The results of an operation. A construct's are sent by its exits.
    Results(Op),
    /// The arguments of a block. A loop's are sent by the loop itself and by its continues.
    Arguments(Block),
}

/// What an operation does with a pointer among its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PointerUse {
    /// It reads what the pointer points to.
    Reads,
    /// It writes there.
    Writes,
    /// It may do both.
    Updates,
    /// Its result may point into the same object.
    Derives,
    /// It looks at the address, and neither follows nor keeps it.
    Inspects,
    /// It puts the address in memory or in a number, from where anything may follow it later.
    Exposes,
    /// The definition does not say, so only the operation's traits limit it.
    Unknown,
}

impl Body {
    /// How control and values pass through `op`.
    #[inline]
    pub fn flow(&self, op: Op) -> Flow {
        self.def(op).flow
    }

    /// Whether `op` holds regions whose flow is known.
    #[inline]
    pub fn is_construct(&self, op: Op) -> bool {
        matches!(self.flow(op), Flow::Choice | Flow::Loop)
    }

    /// The construct that a jump leaves or restarts. `None` for any other operation.
    #[inline]
    pub fn jump_target(&self, op: Op) -> Option<Op> {
        let block = matches!(self.flow(op), Flow::Exit | Flow::Continue).then(|| self.successors(op)[0])?;
        self.parent(block).filter(|&parent| self.is_construct(parent))
    }

    /// Where `op` sends its operands, if that is all that it does with them.
    #[inline]
    pub fn destination(&self, op: Op) -> Option<Join> {
        match self.flow(op) {
            Flow::Loop => Some(Join::Arguments(self.arm(op, 0))),
            Flow::Continue => Some(Join::Arguments(self.successors(op)[0])),
            Flow::Exit => self.jump_target(op).map(Join::Results),
            Flow::Choice | Flow::Opaque => None,
        }
    }

    /// The joins of a construct: a loop's arguments, and then the results. Any other operation has none.
    #[inline]
    pub fn joins(&self, op: Op) -> impl Iterator<Item = Join> + use<> {
        let arguments = (self.flow(op) == Flow::Loop).then(|| Join::Arguments(self.arm(op, 0)));
        arguments.into_iter().chain(self.is_construct(op).then_some(Join::Results(op)))
    }

    /// The join of a construct in which `value` is a receiver, and its place there.
    pub fn join_of(&self, value: Value) -> Option<(Join, usize)> {
        let join = match self.value_def(value) {
            ValueDef::Result(op) if self.is_construct(op) => Join::Results(op),
            ValueDef::Argument(block) if self.flow(self.parent(block)?) == Flow::Loop => Join::Arguments(block),
            _ => return None,
        };
        Some((join, self.receivers(join).iter().position(|&receiver| receiver == value)?))
    }

    /// The values that a join defines.
    #[inline]
    pub fn receivers(&self, join: Join) -> &[Value] {
        match join {
            Join::Results(op) => self.results(op),
            Join::Arguments(block) => self.arguments(block),
        }
    }

    /// The operations whose destination is a construct's `join`. A loop comes after its continues.
    pub fn senders(&self, join: Join) -> impl Iterator<Item = Op> {
        let (construct, flow, entry) = match join {
            Join::Results(op) => (op, Flow::Exit, None),
            Join::Arguments(block) => {
                let repeat = self.parent(block).expect("a loop holds the block");
                (repeat, Flow::Continue, Some(repeat))
            }
        };
        let jumps = self.inner_blocks(construct).flat_map(|block| self.predecessors(block)).copied();
        jumps.filter(move |&jump| self.flow(jump) == flow).chain(entry)
    }

    /// Adds a receiver at the end. Each sender must get an operand for it.
    pub fn add_receiver(&mut self, join: Join, ty: Type) -> Value {
        match join {
            Join::Results(op) => self.add_result(op, ty),
            Join::Arguments(block) => self.add_argument(block, ty),
        }
    }

    /// Keeps or reorders receivers. Those left out must lose their uses.
    pub(crate) fn set_receivers(&mut self, join: Join, values: &[Value]) {
        match join {
            Join::Results(op) => self.set_results(op, values),
            Join::Arguments(block) => self.set_arguments(block, values),
        }
    }

    /// Drops the receivers of a construct's `join` that `keep` refuses, with what each sender gives them.
    pub fn retain_receivers(&mut self, join: Join, keep: impl Fn(Value) -> bool) {
        if self.receivers(join).iter().all(|&receiver| keep(receiver)) {
            return;
        }
        let receivers = Values::from(self.receivers(join));
        let kept: Vec<usize> = (0..receivers.len()).filter(|&index| keep(receivers[index])).collect();
        let pick = |values: &[Value]| -> Values { kept.iter().map(|&index| values[index]).collect() };
        for sender in self.senders(join).collect::<Vec<_>>() {
            self.set_operands(sender, &pick(self.operands(sender)));
        }
        self.set_receivers(join, &pick(&receivers));
    }

    /// What `op` does with its operand at `index`, if that is a pointer.
    #[inline]
    pub fn pointer_use(&self, op: Op, index: usize) -> PointerUse {
        self.def(op).pointers.get(index).copied().unwrap_or(PointerUse::Unknown)
    }

    /// The operands of `op` that are pointers, each with what it does with it.
    #[inline]
    #[doc(hidden)]
    pub fn pointer_uses(&self, op: Op) -> impl Iterator<Item = (Value, PointerUse)> {
        let pointers = self.operands(op).iter().enumerate().filter(|(_, operand)| self.ty(**operand).is_pointer());
        pointers.map(move |(index, &pointer)| (pointer, self.pointer_use(op, index)))
    }

    /// The pointers that `op` itself may write through, leaving aside its regions.
    #[inline]
    pub fn written_pointers(&self, op: Op) -> impl Iterator<Item = Value> {
        let is_harmless = self.is(op, Traits::PURE.or(Traits::READS).or(Traits::TRANSPARENT).or(Traits::TERMINATOR));
        self.pointer_uses(op).filter_map(move |(pointer, usage)| match usage {
            PointerUse::Writes | PointerUse::Updates => Some(pointer),
            PointerUse::Unknown if !is_harmless => Some(pointer),
            _ => None,
        })
    }
}
