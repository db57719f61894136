//! Copying operations, within a body or from another.

use super::{Body, Place, ValueDef, Values};
use crate::{Block, Op, Region, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// What stands for each value and block in a copy. Those that are not in it stand for themselves.
#[derive(Debug, Default)]
pub struct Mapping {
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl Mapping {
    /// Makes copies use `new` where the original has `old`.
    pub fn set_value(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    /// Makes copies name the block `new` where the original names `old`.
    pub fn set_block(&mut self, old: Block, new: Block) {
        self.blocks.insert(old, new);
    }

    /// What stands for a value of the original.
    pub fn value(&self, old: Value) -> Value {
        self.values.get(&old).copied().unwrap_or(old)
    }
}

impl Body {
    /// The counterpart in this body of a value of `source`, which is this body too when it is `None`.
    pub fn mapped(&mut self, source: Option<&Body>, value: Value, mapping: &Mapping) -> Value {
        match source.map(|source| (source.ty(value), source.value_def(value))) {
            Some((ty, def @ (ValueDef::Constant(_) | ValueDef::Undef))) => self.pooled(ty, def),
            _ => mapping.value(value),
        }
    }

    /// Copies an operation of `source` with all that it holds, and adds the copies to `mapping`.
    pub fn copy_op(&mut self, source: Option<&Body>, op: Op, place: Place, mapping: &mut Mapping) -> Op {
        let from = source.unwrap_or(self);
        let (def, loc, attrs) = (from.def(op), from.loc(op), from.attrs(op).clone());
        let (mut operands, results) = (Values::from_slice(from.operands(op)), Values::from_slice(from.results(op)));
        let mut successors = SmallVec::<[Block; 4]>::from_slice(from.successors(op));
        let regions = SmallVec::<[Region; 4]>::from_slice(from.regions(op));

        operands.iter_mut().for_each(|operand| *operand = self.mapped(source, *operand, mapping));
        let copy = self.insert(place, def, loc, &operands, attrs);
        for result in results {
            let new = self.add_result(copy, source.unwrap_or(self).ty(result));
            self.stand_for(source, result, new, mapping);
        }
        successors.iter_mut().for_each(|block| *block = *mapping.blocks.get(block).unwrap_or(block));
        self.set_successors(copy, &successors);

        for region in regions {
            let new_region = self.add_region(copy);
            let blocks = source.unwrap_or(self).regions[region].blocks.clone();
            for &block in &blocks {
                let new_block = self.add_block(new_region, &[]);
                mapping.blocks.insert(block, new_block);
                for argument in source.unwrap_or(self).blocks[block].arguments.clone() {
                    let new = self.add_argument(new_block, source.unwrap_or(self).ty(argument));
                    self.stand_for(source, argument, new, mapping);
                }
            }
            for block in blocks {
                self.copy_ops(source, block, Place::End(mapping.blocks[&block]), mapping);
            }
        }
        copy
    }

    /// Copies the operations of a block of `source` to a place outside that block.
    pub fn copy_ops(&mut self, source: Option<&Body>, block: Block, place: Place, mapping: &mut Mapping) {
        let mut next = source.unwrap_or(self).first(block);
        while let Some(op) = next {
            next = source.unwrap_or(self).next(op);
            self.copy_op(source, op, place, mapping);
        }
    }

    fn stand_for(&mut self, source: Option<&Body>, original: Value, copy: Value, mapping: &mut Mapping) {
        mapping.values.insert(original, copy);
        if let Some(name) = source.unwrap_or(self).name(original).cloned() {
            self.names.insert(copy, name);
        }
    }
}
