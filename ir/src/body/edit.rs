//! Creating, moving and erasing the parts of a body.

use super::{BlockData, Body, OpData, RegionData, ValueData, ValueDef, Values};
use crate::{Attrs, Block, Name, Op, OpDef, Region, Type, Value};
use aclspv_common::Loc;
use smallvec::SmallVec;

/// Where an operation goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Place {
    /// Just before this operation.
    Before(Op),
    /// After the last operation of this block.
    End(Block),
}

impl Body {
    /// The place just after `op`.
    pub fn after(&self, op: Op) -> Place {
        self.next(op).map_or(Place::End(self.block_of(op)), Place::Before)
    }

    /// The place before the first operation of `block`.
    pub fn start_of(&self, block: Block) -> Place {
        self.first(block).map_or(Place::End(block), Place::Before)
    }

    /// The block that a place is in.
    pub fn block_at(&self, place: Place) -> Block {
        match place {
            Place::Before(op) => self.block_of(op),
            Place::End(block) => block,
        }
    }

    // Values

    /// The constant with these bits, less those that `ty` cannot hold. A vector has them in each lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.pooled(ty, ValueDef::Constant(bits & ty.mask()))
    }

    /// The value of this type for which any bits will do.
    pub fn undef(&mut self, ty: Type) -> Value {
        self.pooled(ty, ValueDef::Undef)
    }

    pub(super) fn pooled(&mut self, ty: Type, def: ValueDef) -> Value {
        *self.pool.entry((ty, def)).or_insert_with(|| self.values.push(ValueData { ty, def, first_use: None }))
    }

    /// Changes the type of a result or an argument. A constant is shared, so it must keep its own.
    pub fn set_type(&mut self, value: Value, ty: Type) {
        debug_assert!(matches!(self.value_def(value), ValueDef::Result(_) | ValueDef::Argument(_)));
        self.values[value].ty = ty;
    }

    /// Names a value, for IR text and debugging. Constants have no names, so this leaves them alone.
    pub fn set_name(&mut self, value: Value, name: Name) {
        if self.defining_block(value).is_some() {
            self.names.insert(value, name);
        }
    }

    /// Gives `heir` the name of `value`, unless it has its own.
    pub fn inherit_name(&mut self, heir: Value, value: Value) {
        if let (None, Some(name)) = (self.name(heir), self.name(value)) {
            self.set_name(heir, name.clone());
        }
    }

    /// Gives `op` one more result.
    pub fn add_result(&mut self, op: Op, ty: Type) -> Value {
        let value = self.values.push(ValueData { ty, def: ValueDef::Result(op), first_use: None });
        self.ops[op].results.push(value);
        value
    }

    /// Gives `block` one more argument.
    pub fn add_argument(&mut self, block: Block, ty: Type) -> Value {
        let value = self.values.push(ValueData { ty, def: ValueDef::Argument(block), first_use: None });
        self.blocks[block].arguments.push(value);
        value
    }

    /// Keeps, reorders or adopts results. Those left out must lose their uses.
    pub fn set_results(&mut self, op: Op, values: &[Value]) {
        values.iter().for_each(|&value| self.values[value].def = ValueDef::Result(op));
        self.ops[op].results = values.into();
    }

    /// Keeps, reorders or adopts arguments. Those left out must lose their uses.
    pub fn set_arguments(&mut self, block: Block, values: &[Value]) {
        values.iter().for_each(|&value| self.values[value].def = ValueDef::Argument(block));
        self.blocks[block].arguments = values.into();
    }

    // Operations

    /// Creates an operation with no results, regions or successors yet. Most callers want a [`Builder`](crate::Builder).
    #[doc(hidden)]
    pub fn insert(&mut self, place: Place, def: &'static OpDef, loc: Loc, operands: &[Value], attrs: Attrs) -> Op {
        let op = self.ops.push(OpData {
            def,
            loc,
            attrs,
            first_operand: 0,
            operand_count: 0,
            results: Values::new(),
            regions: SmallVec::new(),
            successors: SmallVec::new(),
            block: None,
            previous: None,
            next: None,
        });
        self.set_operands(op, operands);
        self.attach(op, place);
        op
    }

    /// Makes `op` another kind of operation, with the same operands, results and attributes.
    pub fn set_def(&mut self, op: Op, def: &'static OpDef) {
        self.ops[op].def = def;
    }

    /// Sets the place in the source that `op` came from.
    pub fn set_loc(&mut self, op: Op, loc: Loc) {
        self.ops[op].loc = loc;
    }

    /// Its attributes, to change.
    pub fn attrs_mut(&mut self, op: Op) -> &mut Attrs {
        &mut self.ops[op].attrs
    }

    /// Sets the blocks that `op` may go to.
    pub fn set_successors(&mut self, op: Op, blocks: &[Block]) {
        if blocks.is_empty() && self.successors(op).is_empty() {
            return;
        }
        for old in std::mem::replace(&mut self.ops[op].successors, SmallVec::from_slice(blocks)) {
            let predecessors = &mut self.blocks[old].predecessors;
            if let Some(at) = predecessors.iter().rposition(|&other| other == op) {
                predecessors.remove(at);
            }
        }
        blocks.iter().for_each(|&block| self.blocks[block].predecessors.push(op));
    }

    /// Moves `op`, with all that it holds.
    pub fn move_op(&mut self, op: Op, place: Place) {
        if place != Place::Before(op) {
            self.detach(op);
            self.attach(op, place);
        }
    }

    /// Moves `first` and all that follows it in its block.
    pub fn move_tail(&mut self, first: Op, place: Place) {
        let mut next = Some(first);
        while let Some(op) = next {
            next = self.next(op);
            self.move_op(op, place);
        }
    }

    /// Erases it with all that it holds. Its results must lose their uses too, before or after.
    pub fn erase(&mut self, op: Op) {
        for op in self.walk_inside(op).into_iter().rev().chain([op]) {
            self.set_operands(op, &[]);
            self.set_successors(op, &[]);
            self.detach(op);
        }
    }

    /// Erases all that follows `op` in its block.
    pub fn erase_after(&mut self, op: Op) {
        while let Some(last) = self.last(self.block_of(op)).filter(|&last| last != op) {
            self.erase(last);
        }
    }

    /// Erases it, and gives the uses of its results to `values`.
    pub fn replace(&mut self, op: Op, values: &[Value]) {
        for (index, &new) in values.iter().enumerate() {
            self.replace_uses(self.results(op)[index], new);
        }
        self.erase(op);
    }

    fn attach(&mut self, op: Op, place: Place) {
        let block = self.block_at(place);
        let (previous, next) = match place {
            Place::Before(next) => (self.previous(next), Some(next)),
            Place::End(block) => (self.last(block), None),
        };
        self.ops[op].block = Some(block);
        self.join(block, previous, Some(op));
        self.join(block, Some(op), next);
    }

    fn detach(&mut self, op: Op) {
        if let Some(block) = self.ops[op].block.take() {
            self.join(block, self.previous(op), self.next(op));
        }
    }

    /// Makes two operations neighbours. `None` is the edge of the block.
    fn join(&mut self, block: Block, earlier: Option<Op>, later: Option<Op>) {
        match earlier {
            Some(earlier) => self.ops[earlier].next = later,
            None => self.blocks[block].first = later,
        }
        match later {
            Some(later) => self.ops[later].previous = earlier,
            None => self.blocks[block].last = earlier,
        }
    }

    // Blocks and regions

    /// Adds a region with one block, which it returns.
    pub fn add_arm(&mut self, op: Op, arguments: &[Type]) -> Block {
        let region = self.add_region(op);
        self.add_block(region, arguments)
    }

    /// Gives `op` one more region, with no block yet.
    pub fn add_region(&mut self, op: Op) -> Region {
        let region = self.regions.push(RegionData { parent: Some(op), blocks: SmallVec::new() });
        self.ops[op].regions.push(region);
        region
    }

    /// Keeps, reorders or adopts regions. Those left out must be empty, or adopted by another operation.
    pub fn set_regions(&mut self, op: Op, regions: &[Region]) {
        regions.iter().for_each(|&region| self.regions[region].parent = Some(op));
        self.ops[op].regions = regions.into();
    }

    /// Adds an empty block at the end of a region.
    pub fn add_block(&mut self, region: Region, arguments: &[Type]) -> Block {
        let data =
            BlockData { region, arguments: Values::new(), predecessors: SmallVec::new(), first: None, last: None };
        let block = self.blocks.push(data);
        self.regions[region].blocks.push(block);
        for &ty in arguments {
            self.add_argument(block, ty);
        }
        block
    }

    /// Keeps, reorders or adopts blocks. Those left out must be empty, or adopted by another region.
    #[doc(hidden)]
    pub fn set_blocks(&mut self, region: Region, blocks: &[Block]) {
        blocks.iter().for_each(|&block| self.blocks[block].region = region);
        self.regions[region].blocks = blocks.into();
    }

    /// Erases its operations.
    pub fn clear_block(&mut self, block: Block) {
        while let Some(last) = self.last(block) {
            self.erase(last);
        }
    }
}
