//! A value is visible after its definition, in its own block and what that holds.
//! In a region of several blocks it is visible too wherever its definition dominates.

use super::dominators::Dominators;
use super::ensure;
use crate::{Block, Body, Op, Region, SideTable, Traits, Value, ValueDef};
use rustc_hash::FxHashMap;

pub(super) struct Visibility<'a> {
    body: &'a Body,
    /// The place of each operation in the text, from 1.
    order: SideTable<Op, usize>,
    is_defined: SideTable<Value, bool>,
    is_placed: SideTable<Block, bool>,
    /// How many operations stand around each region.
    depths: SideTable<Region, usize>,
    /// The operation being checked, after those around it.
    path: Vec<Op>,
    graphs: FxHashMap<Region, RegionGraph>,
}

impl<'a> Visibility<'a> {
    pub fn new(body: &'a Body, ops: &[Op], blocks: &[Block]) -> Self {
        let (order, is_defined, is_placed, depths, graphs) = Default::default();
        let mut this = Visibility { body, order, is_defined, is_placed, depths, path: Vec::new(), graphs };
        for (place, &op) in (1..).zip(ops) {
            this.order[op] = place;
            let depth = this.depth_of(op);
            body.regions(op).iter().for_each(|&region| this.depths[region] = depth + 1);
            body.results(op).iter().for_each(|&result| this.is_defined[result] = true);
        }
        for &block in blocks {
            this.is_placed[block] = true;
            body.arguments(block).iter().for_each(|&argument| this.is_defined[argument] = true);
        }
        this
    }

    fn depth_of(&self, op: Op) -> usize {
        self.depths[self.body.region_of(self.body.block_of(op))]
    }

    pub fn check_successors(&self, op: Op) -> Result<(), String> {
        ensure(self.body.successors(op).iter().all(|&block| self.is_placed[block]), "names a block that was removed")
    }

    /// It must be called on every operation, in the order of the text.
    pub fn check_operands(&mut self, op: Op) -> Result<(), String> {
        self.path.truncate(self.depth_of(op));
        self.path.push(op);
        for (index, &value) in self.body.operands(op).iter().enumerate() {
            let fault = match self.body.value_def(value) {
                ValueDef::Constant(_) | ValueDef::Undef => continue,
                _ if !self.is_defined[value] => "whose definition was erased",
                _ if !self.is_visible(value) => "whose definition does not dominate it",
                _ => continue,
            };
            return Err(format!("has an operand {index} {fault}"));
        }
        Ok(())
    }

    fn is_visible(&mut self, value: Value) -> bool {
        let body = self.body;
        let Some(home) = body.defining_block(value) else { return false };
        let region = body.region_of(home);
        let user = self.path.get(self.depths[region]).filter(|&&user| body.region_of(body.block_of(user)) == region);
        let Some(&user) = user else { return false };
        let definer = body.defining_op(value);
        if body.block_of(user) == home {
            return definer.is_none_or(|definer| self.order[definer] < self.order[user]);
        }
        let graph = self.graphs.entry(region).or_insert_with(|| RegionGraph::of(body, region));
        let first_reader = definer.map_or(body.first(home), |definer| body.next(definer));
        first_reader.is_some_and(|first_reader| graph.dominates(first_reader, user))
    }
}

/// `op`, or the operation around it, that stands directly in `region`.
fn ancestor_in(body: &Body, op: Op, region: Region) -> Option<Op> {
    std::iter::once(op).chain(body.ancestors(op)).find(|&op| body.region_of(body.block_of(op)) == region)
}

/// The control flow of one region. A branch may leave from deep inside an operation, so blocks are cut into runs there.
struct RegionGraph {
    runs: FxHashMap<Op, usize>,
    dominators: Dominators,
}

impl RegionGraph {
    fn of(body: &Body, region: Region) -> RegionGraph {
        let blocks = body.blocks(region);
        // The first runs are the starts of the blocks, in order.
        let mut graph = vec![Vec::new(); blocks.len()];
        let mut targets = FxHashMap::<Op, Vec<usize>>::default();
        for (start, &block) in blocks.iter().enumerate() {
            let branches = body.predecessors(block).iter().filter(|&&op| body.is(op, Traits::TERMINATOR));
            let sources = branches.filter_map(|&branch| ancestor_in(body, branch, region));
            sources.for_each(|source| targets.entry(source).or_default().push(start));
        }
        let mut runs = FxHashMap::default();
        for (index, &block) in blocks.iter().enumerate() {
            let mut run = index;
            for op in body.ops(block) {
                runs.insert(op, run);
                if let Some(mut targets) = targets.remove(&op) {
                    let next = graph.len();
                    targets.push(next);
                    graph.push(Vec::new());
                    graph[run] = targets;
                    run = next;
                }
            }
        }
        RegionGraph { runs, dominators: Dominators::of(&graph) }
    }

    fn dominates(&self, earlier: Op, later: Op) -> bool {
        self.dominators.dominates(self.runs[&earlier], self.runs[&later])
    }
}
