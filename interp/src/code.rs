//! The register bytecode. Vectors are taken apart, and a pointer is two registers: its object and its offset.
//! Invariant: the order of the code is the order of execution. Lanes that part meet again at the lowest address.

pub use crate::decode::Interface;
pub use crate::machine::image::ImageAction;
pub use crate::machine::shortcut::Shortcut;

use aclspv_common::{Diagnostic, Loc};
use aclspv_ir::eval::Kernel;
use aclspv_ir::{Name, OpKind, Space, Type};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;
use std::ops::Range;

/// An index into the code. While a function is being decoded, the targets of its jumps are labels instead.
pub type Address = u32;

/// What an iteration counts as, where a call counts as 1.
const STEPS_PER_ITERATION: u32 = 16;

/// A register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub index: u32,
    /// Its lanes have 64 bits.
    pub is_wide: bool,
    /// It is one function's, and has no final index until that is decoded.
    pub is_local: bool,
    /// No later instruction reads this value, so a copy may take it away.
    pub is_last_use: bool,
}

pub type Slots = SmallVec<[Slot; 3]>;

pub struct Instruction {
    pub action: Action,
    pub inputs: Slots,
    pub outputs: SmallVec<[Slot; 2]>,
    pub loc: Loc,
    /// The operations of the IR that it is the first instruction of.
    pub steps: u32,
}

/// An instruction that takes a pointer has it as its first two inputs.
pub enum Action {
    /// With the operation that it stands for, and the type of its result.
    Compute(Kernel, OpKind, Type, Shortcut),
    /// Gives each output its input, in all lanes.
    Copy,
    /// The same, but spares the lanes that wait within this range.
    Assign(Range<Address>),
    /// Starts the life of this variable, which lives in the outputs.
    Declare(u32),
    /// Tells a trace that the inputs are now the value of this variable.
    Note(u32),
    /// Tells the checks something about its inputs.
    Probe(Box<Probe>),
    /// Gives the event of a group copy: the input, or a new one if that is 0.
    Event,

    Jump(Address),
    /// Goes to the first address where the input holds.
    Branch([Address; 2]),
    Switch(Box<Cases>),
    /// Arguments and results pass through [`Given::Transfer`].
    Call(u32),
    /// Calls the function that the input object stands for, which must have this signature.
    CallIndirect(Box<Signature>),
    /// The one end of a function. The inputs are its results, which have been sent.
    Return,
    Discard,
    Unreachable,

    /// Gives the object of the frame's alloca with this index.
    Alloca(u32),
    /// Reads a scalar for each output.
    Load(Element),
    /// Writes the inputs after the pointer.
    Store(Element),
    /// Copies to the first pointer from the second, or clears where there is no second.
    Move(Box<Extent>),
    Atomic(Update, Type),
    ToInt(Type),
    FromInt,
    IsIn(Space),
    BytesLeft,
    /// Gives the object that an element of an array of descriptors is bound to.
    Descriptor,

    /// The input says which memory it orders.
    Barrier(Scope),
    Fence,
    Collective(Box<Collective>),
    Image(ImageAction),
}

pub enum Probe {
    /// An access is about to go through an element of an array. The inputs are the pointer to that array, the index,
    /// and the offset of the access.
    Index { array: Type, length: u64, index: Type, verb: &'static str },
    /// The two inputs are the operands of a signed operation.
    Overflow(OpKind, Type),
    /// The inputs are the arguments of a group copy, which runs from here to its [`Action::Event`].
    Copy,
    /// The inputs are the arguments of `wait_group_events`.
    Wait,
}

/// Sorted by value.
pub struct Cases {
    pub targets: Vec<(u64, Address)>,
    pub default: Address,
}

/// One scalar of an access, which as a whole promises `align`.
#[derive(Clone, Copy)]
pub struct Element {
    pub ty: Type,
    pub align: u32,
    pub is_volatile: bool,
}

impl Element {
    /// For an access that promises nothing.
    pub fn plain(ty: Type) -> Element {
        Element { ty: ty.scalar(), align: 1, is_volatile: false }
    }

    pub fn size(self) -> u32 {
        self.ty.size().max(1)
    }
}

pub struct Extent {
    pub size: u32,
    pub align: u32,
    /// The bytes that hold no member, where that is known.
    pub padding: Option<Vec<Range<u32>>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Update {
    Load,
    Exchange,
    CompareExchange,
    Add,
    Subtract,
    And,
    Or,
    Xor,
    MinSigned,
    MinUnsigned,
    MaxSigned,
    MaxUnsigned,
    AddFloat,
    MinFloat,
    MaxFloat,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Group,
    Subgroup,
}

/// An operation on one scalar that looks at other lanes.
pub enum Collective {
    /// Within clusters of this many lanes.
    Reduce(Kernel, usize),
    /// It is exclusive where it has an identity to start from.
    Scan(Kernel, Option<u64>),
    Shuffle,
    Ballot,
    /// The value in the first or second column or row of the lane's quad of fragments.
    Quad {
        is_vertical: bool,
        is_second: bool,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Id {
    Global(usize),
    Local(usize),
    Group(usize),
    LocalSize(usize),
    EnqueuedSize(usize),
    GlobalSize(usize),
    GroupCount(usize),
    Offset(usize),
    Dimensions,
    /// The invocation's place in the whole launch, with x varying fastest.
    Linear,
    /// The same in its work-group.
    InGroup,
    Subgroup,
    InSubgroup,
    SubgroupCount,
    SubgroupSize,
}

/// A register that no function owns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Given {
    Constant(u64),
    Undefined,
    /// The object of the source with this index.
    Object(usize),
    Id(Id),
    /// The argument or result with this index, on its way.
    Transfer(usize),
}

/// Something that reports and traces name.
#[derive(Clone, Debug, Default)]
pub struct Variable {
    pub name: Option<Name>,
    pub loc: Loc,
    /// A variable in registers has a type.
    pub ty: Option<Type>,
    pub shape: Shape,
    pub life: Life,
}

/// The C type of what a variable's object holds.
#[derive(Clone, Copy, Debug, Default)]
pub enum Shape {
    #[default]
    Unknown,
    One(Type),
    /// As many of these as fit.
    Many(Type),
}

/// The code of the block in which a variable lives. By default that is all code.
#[derive(Clone, Debug)]
pub struct Life(pub Range<Address>);

impl Default for Life {
    fn default() -> Life {
        Life(0..Address::MAX)
    }
}

pub struct Alloca {
    pub variable: u32,
    pub size: u32,
    pub align: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    pub params: Vec<Type>,
    pub results: Vec<Type>,
}

#[derive(Default)]
pub struct Function {
    pub start: Address,
    /// Where its parameters have been put in their variables.
    pub body_start: Address,
    /// It is a built-in function.
    pub is_library: bool,
    pub signature: Signature,
    /// A variable for each parameter.
    pub params: Vec<u32>,
    /// Its own registers, which a recursive call must put aside.
    pub slots: Range<usize>,
    pub allocas: Vec<Alloca>,
}

/// A loop whose lanes may be packed together.
pub struct Loop {
    pub head: Address,
    /// Of its last instruction, which jumps to `head`.
    pub end: Address,
    pub carried: Vec<Carried>,
    /// It may reach private memory.
    pub reaches_memory: bool,
}

/// A register whose value comes into a loop, or goes out of it.
pub struct Carried {
    pub slot: Slot,
    /// The loop writes it, and the code after the loop may read it.
    pub is_result: bool,
}

/// An object that exists before the run starts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    Null,
    Global(Name),
    Function(u32),
    Printf,
    /// What helper invocations print to, and nobody reads.
    UnreadPrintf,
    /// The values of a stage input or output, one after the other for each invocation.
    Stage {
        is_output: bool,
        place: Interface,
        size: u32,
    },
}

/// All that one entry point reaches. The entry point is function 0.
#[derive(Default)]
pub struct Program {
    pub code: Vec<Instruction>,
    pub functions: Vec<Function>,
    /// The name of each function in the module.
    pub items: IndexSet<Name, FxBuildHasher>,
    pub givens: IndexMap<Given, u32, FxBuildHasher>,
    /// Each with its variable.
    pub sources: IndexMap<Source, u32, FxBuildHasher>,
    pub variables: Vec<Variable>,
    pub slot_count: usize,
    /// The givens that change from batch to batch, each with its register.
    pub ids: Vec<(Id, u32)>,
    pub transfers: Vec<u32>,
    /// In the order of their ends. A run that is watched has none.
    pub loops: Vec<Loop>,
    pub has_loops: bool,
    pub has_barriers: bool,
    /// Invocations read each other's values, for which a group must start at a batch's first lane.
    pub has_collectives: bool,
    /// It has the atomics to wait for another group, which therefore must not be in lock step with it.
    pub waits: bool,
    /// It has atomics or volatile loads, with which one group may watch what another does.
    pub may_poll: bool,
    /// The operations that each instruction stands for, where its `steps` count iterations instead.
    pub operations: Option<Vec<u32>>,
}

impl Program {
    pub fn variable(&mut self, variable: Variable) -> u32 {
        self.variables.push(variable);
        self.variables.len() as u32 - 1
    }

    /// The index of the source that stands for a global or a function.
    pub fn source_of(&self, name: &Name) -> Option<usize> {
        let function = self.items.get_index_of(&**name).map(|index| Source::Function(index as u32));
        self.sources.get_index_of(&function.unwrap_or_else(|| Source::Global(name.clone())))
    }

    /// The index of the function that an instruction is in.
    pub fn function_at(&self, address: Address) -> usize {
        self.functions.partition_point(|function| function.start <= address) - 1
    }

    pub fn operations_at(&self, address: Address) -> u32 {
        self.operations.as_ref().map_or(self.code[address as usize].steps, |all| all[address as usize])
    }

    /// Counts the iterations of loops instead of instructions. Optimised code takes at least one instruction for an
    /// iteration, so a kernel that stays within a limit there stays within it here, however much more it does.
    /// A call counts a little, since calls alone can go on for ever too.
    pub fn count_iterations(&mut self) {
        self.operations = Some(self.code.iter().map(|instruction| instruction.steps).collect());
        for (address, instruction) in (0..).zip(&mut self.code) {
            instruction.steps = match instruction.action {
                Action::Call(callee) => u32::from(!self.functions[callee as usize].is_library),
                Action::CallIndirect(_) => 1,
                _ => 0,
            };
            instruction.action.for_each_target(|target| {
                instruction.steps = if *target <= address { STEPS_PER_ITERATION } else { instruction.steps };
            });
        }
    }

    /// The steps that an invocation may take, where the user's limit is `max_steps`.
    pub fn step_limit(&self, max_steps: u64) -> u64 {
        max_steps.saturating_mul(if self.operations.is_some() { STEPS_PER_ITERATION.into() } else { 1 })
    }

    /// Whether what it does may depend on the size of sub-groups.
    pub fn knows_subgroups(&self) -> bool {
        let is_of_subgroup =
            |id: Id| matches!(id, Id::Subgroup | Id::InSubgroup | Id::SubgroupCount | Id::SubgroupSize);
        self.has_collectives || self.ids.iter().any(|&(id, _)| is_of_subgroup(id))
    }

    pub fn makes_pointers(&self) -> bool {
        self.code.iter().any(|instruction| matches!(instruction.action, Action::FromInt))
    }

    pub fn takes_addresses(&self) -> bool {
        self.code.iter().any(|instruction| matches!(instruction.action, Action::ToInt(ty) if ty.bits() < 64))
    }
}

impl Function {
    /// The words that one call takes in each lane.
    pub fn private_words(&self) -> u64 {
        self.allocas.iter().map(|alloca| u64::from(alloca.size.div_ceil(4))).sum()
    }
}

impl Carried {
    /// For the register of an [`Id`].
    pub fn id(index: u32) -> Carried {
        Carried { slot: Slot { index, is_wide: false, is_local: false, is_last_use: false }, is_result: false }
    }
}

impl Signature {
    /// Whether a call that expects `other` finds its values in the same registers.
    pub fn fits(&self, other: &Signature) -> bool {
        let same = |a: &[Type], b: &[Type]| a.iter().copied().flat_map(widths).eq(b.iter().copied().flat_map(widths));
        same(&self.params, &other.params) && same(&self.results, &other.results)
    }
}

impl Action {
    pub fn for_each_target(&mut self, mut visit: impl FnMut(&mut Address)) {
        match self {
            Action::Jump(target) => visit(target),
            Action::Branch(targets) => targets.iter_mut().for_each(visit),
            Action::Switch(cases) => {
                visit(&mut cases.default);
                cases.targets.iter_mut().for_each(|case| visit(&mut case.1));
            }
            _ => {}
        }
    }
}

impl Variable {
    /// Adds where it is declared, if that is known.
    pub fn declared(&self, report: Diagnostic) -> Diagnostic {
        if self.loc == Loc::UNKNOWN {
            report
        } else {
            report.note(self.loc, format!("{} is declared here", self.describe()))
        }
    }

    /// How a message names it.
    pub fn describe(&self) -> String {
        self.name.as_ref().map_or_else(|| "an unnamed object".into(), |name| format!("'{name}'"))
    }
}

/// Whether each register of a value of this type is wide.
pub fn widths(ty: Type) -> impl Iterator<Item = bool> {
    let count = if ty.is_pointer() { 2 } else { ty.lanes() };
    (0..count).map(move |part| if ty.is_pointer() { part == 0 } else { ty.bits() == 64 })
}
