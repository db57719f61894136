//! The arenas of one function, and how to read them.
//! Invariant: use lists and predecessor lists hold exactly the operations that are not erased.

mod clone;
mod edit;
mod uses;

pub use clone::Mapping;
pub use edit::Place;
pub use uses::Use;

use crate::ids::{Arena, Id, Slot};
use crate::{Attrs, Block, Name, Op, OpDef, OpKind, Region, Traits, Type, Value};
use aclspv_common::Loc;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// A short list of values, to hold while the body changes.
pub type Values = SmallVec<[Value; 4]>;

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ValueDef {
    /// It is a result of this operation.
    Result(Op),
    /// It is an argument of this block.
    Argument(Block),
    /// The bits of each lane, zero-extended. The only constant pointer is null, which is 0.
    Constant(u64),
    /// Any bits will do.
    Undef,
}

#[derive(Clone, Debug)]
struct OpData {
    def: &'static OpDef,
    loc: Loc,
    attrs: Attrs,
    /// A range of `Body::operands`.
    first_operand: u32,
    operand_count: u32,
    results: Values,
    regions: SmallVec<[Region; 4]>,
    successors: SmallVec<[Block; 4]>,
    /// `None` once erased.
    block: Option<Block>,
    previous: Option<Op>,
    next: Option<Op>,
}

#[derive(Clone, Debug)]
struct ValueData {
    ty: Type,
    def: ValueDef,
    first_use: Option<Slot>,
}

#[derive(Clone, Debug)]
struct BlockData {
    region: Region,
    arguments: Values,
    predecessors: SmallVec<[Op; 4]>,
    first: Option<Op>,
    last: Option<Op>,
}

#[derive(Clone, Debug)]
struct RegionData {
    parent: Option<Op>,
    blocks: SmallVec<[Block; 4]>,
}

/// The code of one function. Its ids mean nothing in another body, and stay valid when their operation is erased.
///
/// Methods panic on what does not exist, such as an operand past the last.
#[derive(Clone, Debug, Default)]
pub struct Body {
    ops: Arena<Op, OpData>,
    values: Arena<Value, ValueData>,
    blocks: Arena<Block, BlockData>,
    regions: Arena<Region, RegionData>,
    operands: Vec<Value>,
    /// Parallel to `operands`.
    links: Arena<Slot, uses::Link>,
    /// Constants and undefined values, each once, so that equal ones are the same value.
    pool: FxHashMap<(Type, ValueDef), Value>,
    names: FxHashMap<Value, Name>,
    root: Option<Region>,
}

impl Body {
    /// A body with an entry block that takes `params`.
    pub fn with_params(params: &[Type]) -> Body {
        let mut body = Body::default();
        let root = body.regions.push(RegionData { parent: None, blocks: SmallVec::new() });
        body.root = Some(root);
        body.add_block(root, params);
        body
    }

    /// Whether it has no region at all, like a global's.
    pub fn is_empty(&self) -> bool {
        self.root.is_none()
    }

    /// The region at the top. An [empty](Self::is_empty) body has none.
    pub fn root(&self) -> Region {
        self.root.expect("only a function's body has a root")
    }

    /// The block that runs first.
    pub fn entry(&self) -> Block {
        self.blocks(self.root())[0]
    }

    /// The function's parameters.
    pub fn params(&self) -> &[Value] {
        if self.is_empty() { &[] } else { self.arguments(self.entry()) }
    }

    // Operations

    /// The definition that `op` is an instance of.
    #[inline]
    pub fn def(&self, op: Op) -> &'static OpDef {
        self.ops[op].def
    }

    /// Which operation it is, to compare with a dialect's constants.
    #[inline]
    pub fn kind(&self, op: Op) -> OpKind {
        self.def(op).kind
    }

    /// Whether it has any of `traits`.
    #[inline]
    pub fn is(&self, op: Op, traits: Traits) -> bool {
        self.def(op).is(traits)
    }

    /// The place in the source that it came from.
    #[inline]
    pub fn loc(&self, op: Op) -> Loc {
        self.ops[op].loc
    }

    /// Its attributes.
    #[inline]
    pub fn attrs(&self, op: Op) -> &Attrs {
        &self.ops[op].attrs
    }

    /// The values that it takes.
    #[inline]
    pub fn operands(&self, op: Op) -> &[Value] {
        let data = &self.ops[op];
        &self.operands[data.first_operand as usize..][..data.operand_count as usize]
    }

    /// One of its operands.
    #[inline]
    pub fn operand(&self, op: Op, index: usize) -> Value {
        self.operands(op)[index]
    }

    /// Its first operands, to name in a pattern: `let [left, right] = body.first_operands(op);`.
    #[inline]
    pub fn first_operands<const N: usize>(&self, op: Op) -> [Value; N] {
        *self.operands(op).first_chunk().expect("the operation has so many operands")
    }

    /// The values that it gives.
    #[inline]
    pub fn results(&self, op: Op) -> &[Value] {
        &self.ops[op].results
    }

    /// Its first result.
    #[inline]
    pub fn result(&self, op: Op) -> Value {
        self.results(op)[0]
    }

    /// The regions that it holds.
    #[inline]
    pub fn regions(&self, op: Op) -> &[Region] {
        &self.ops[op].regions
    }

    /// The entry block of its region at `index`.
    pub fn arm(&self, op: Op, index: usize) -> Block {
        self.blocks(self.regions(op)[index])[0]
    }

    /// The blocks of all its regions.
    pub fn inner_blocks(&self, op: Op) -> impl DoubleEndedIterator<Item = Block> {
        self.regions(op).iter().flat_map(|&region| self.blocks(region)).copied()
    }

    /// The blocks that it may go to.
    #[inline]
    pub fn successors(&self, op: Op) -> &[Block] {
        &self.ops[op].successors
    }

    /// Whether it is gone, as one that [`walk`](Self::walk) listed may be by now.
    #[inline]
    pub fn is_erased(&self, op: Op) -> bool {
        self.ops[op].block.is_none()
    }

    /// The block that it stands in. It must not be erased.
    #[inline]
    pub fn block_of(&self, op: Op) -> Block {
        self.ops[op].block.expect("an erased operation is in no block")
    }

    /// The operation after it in its block.
    #[inline]
    pub fn next(&self, op: Op) -> Option<Op> {
        self.ops[op].next
    }

    /// The operation before it in its block.
    #[inline]
    pub fn previous(&self, op: Op) -> Option<Op> {
        self.ops[op].previous
    }

    /// The operations around `op`, from the inside out.
    pub fn ancestors(&self, op: Op) -> impl Iterator<Item = Op> {
        std::iter::successors(Some(op), |&inner| self.parent(self.block_of(inner))).skip(1)
    }

    /// How many operations were ever created.
    pub(crate) fn op_count(&self) -> usize {
        self.ops.len()
    }

    /// The operations that were created since [`op_count`](Self::op_count) gave `count`, the oldest first.
    pub(crate) fn ops_since(&self, count: usize) -> impl DoubleEndedIterator<Item = Op> {
        (count..self.ops.len()).map(Op::from_index)
    }

    // Values

    /// The type of a value.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.values[value].ty
    }

    /// The type of each of `values`.
    pub fn types(&self, values: &[Value]) -> SmallVec<[Type; 4]> {
        values.iter().map(|&value| self.ty(value)).collect()
    }

    /// Where a value comes from.
    #[inline]
    pub fn value_def(&self, value: Value) -> ValueDef {
        self.values[value].def
    }

    /// The operation that gives `value`, if it is a result.
    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<Op> {
        if let ValueDef::Result(op) = self.value_def(value) { Some(op) } else { None }
    }

    /// The operation that gives `value`, if it is of this kind.
    #[inline]
    pub fn defined_by(&self, value: Value, kind: OpKind) -> Option<Op> {
        self.defining_op(value).filter(|&op| self.kind(op) == kind)
    }

    /// `None` for a constant or undefined value, which is visible everywhere.
    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.value_def(value) {
            ValueDef::Result(op) => self.ops[op].block,
            ValueDef::Argument(block) => Some(block),
            ValueDef::Constant(_) | ValueDef::Undef => None,
        }
    }

    /// The bits of each lane of a constant, zero-extended.
    #[inline]
    pub fn as_constant(&self, value: Value) -> Option<u64> {
        if let ValueDef::Constant(bits) = self.value_def(value) { Some(bits) } else { None }
    }

    /// The same, sign-extended.
    pub fn as_signed(&self, value: Value) -> Option<i64> {
        Some(self.ty(value).sign_extend(self.as_constant(value)?))
    }

    /// Whether any bits will do for it.
    pub fn is_undef(&self, value: Value) -> bool {
        self.value_def(value) == ValueDef::Undef
    }

    /// What the source called it.
    pub fn name(&self, value: Value) -> Option<&Name> {
        self.names.get(&value)
    }

    // Blocks and regions

    /// The blocks of a region, its entry first.
    #[inline]
    pub fn blocks(&self, region: Region) -> &[Block] {
        &self.regions[region].blocks
    }

    /// The values that a block takes.
    #[inline]
    pub fn arguments(&self, block: Block) -> &[Value] {
        &self.blocks[block].arguments
    }

    /// The operations that name it as a successor, once for each time that they do.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Op] {
        &self.blocks[block].predecessors
    }

    /// The region that holds a block.
    #[inline]
    pub fn region_of(&self, block: Block) -> Region {
        self.blocks[block].region
    }

    /// The operation that holds it; `None` at the top of the function.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Op> {
        self.regions[self.region_of(block)].parent
    }

    /// The first operation of a block.
    #[inline]
    pub fn first(&self, block: Block) -> Option<Op> {
        self.blocks[block].first
    }

    /// The last operation of a block.
    #[inline]
    pub fn last(&self, block: Block) -> Option<Op> {
        self.blocks[block].last
    }

    /// `None` while the block is still being built.
    pub fn terminator(&self, block: Block) -> Option<Op> {
        self.last(block).filter(|&op| self.is(op, Traits::TERMINATOR))
    }

    /// The operations of a block, without those that they hold.
    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> {
        std::iter::successors(self.first(block), |&op| self.next(op))
    }

    /// Every operation in the order of the text. It is a copy, so the body may change meanwhile.
    pub fn walk(&self) -> Vec<Op> {
        let blocks = self.root.map_or(&[][..], |root| self.blocks(root));
        // Growing the list from nothing would take longer than the walk.
        self.walk_into(Vec::with_capacity(self.ops.len()), blocks.iter().copied())
    }

    /// The same for the operations inside `op`.
    pub fn walk_inside(&self, op: Op) -> Vec<Op> {
        if self.regions(op).is_empty() { Vec::new() } else { self.walk_blocks(self.inner_blocks(op)) }
    }

    /// The definition of every operation, in no order, which is quicker than a walk.
    pub(crate) fn defs(&self) -> impl Iterator<Item = &'static OpDef> {
        self.ops.entries().iter().filter(|op| op.block.is_some()).map(|op| op.def)
    }

    /// The same as [`Self::walk`], for the operations of some blocks.
    #[doc(hidden)]
    pub fn walk_blocks(&self, blocks: impl DoubleEndedIterator<Item = Block>) -> Vec<Op> {
        // Growing the list from nothing would take longer than the walk of a small function.
        const USUAL_LENGTH: usize = 128;
        self.walk_into(Vec::with_capacity(USUAL_LENGTH), blocks)
    }

    fn walk_into(&self, mut order: Vec<Op>, blocks: impl DoubleEndedIterator<Item = Block>) -> Vec<Op> {
        let mut pending = SmallVec::<[Op; 16]>::new();
        blocks.rev().filter_map(|block| self.first(block)).for_each(|first| pending.push(first));
        while let Some(mut op) = pending.pop() {
            loop {
                order.push(op);
                match &self.ops[op] {
                    OpData { next: Some(next), regions, .. } if regions.is_empty() => op = *next,
                    _ => break,
                }
            }
            let firsts = self.inner_blocks(op).rev().filter_map(|block| self.first(block));
            self.next(op).into_iter().chain(firsts).for_each(|next| pending.push(next));
        }
        order
    }
}
