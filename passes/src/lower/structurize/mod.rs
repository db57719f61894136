//! Turns plain blocks into scopes and loops, and never copies one.
//!
//! The cycles of a region are its loops, and with their back edges cut they hold the inner loops. What is left has an
//! order in which every branch goes forward, and a forward branch leaves a scope that ends at its target. A cycle with
//! several entries takes the number of the one to go to, and starts each iteration with a switch on it.
//! Invariant: invocations that meet at a block meet there still, since each block follows all that lead to it.
//!
//! ```text
//!   cf.cond_br %c, ^again, ^done        scf.scope { ^done:
//! ^again:                                 scf.if %c { scf.exit } else { scf.exit ^done }
//!   work()                         =>     scf.loop { ^again:
//!   cf.cond_br %d, ^again, ^done            work()
//! ^done:                                    scf.if %d { scf.continue ^again } else { scf.exit ^done }
//!   rest()                                }
//!                                       }
//!                                       rest()
//! ```

mod spill;
mod split;

use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc};
use aclspv_dialects::{cf, keys, scf};
use aclspv_ir::{
    Block, Body, Builder, Context, Flow, Module, Op, OpKind, PassContext, PassDef, Place, Region, Run, Surroundings,
    Type, Value,
};
use indexmap::IndexMap;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub const PASS: PassDef = PassDef::new(
    "structurize",
    "Turns branches into scopes and loops, with a dispatch variable for each cycle that has several entries.",
    Run::Function(structurize),
)
.leaves_gone(&["cf"]);

/// How deep the loops that branches form may nest.
const MAX_LOOP_DEPTH: usize = 256;

fn structurize(pass: &mut PassContext, body: &mut Body, around: Surroundings) -> Result<()> {
    let ops = body.walk();
    // The inner ones come first, so that each construct has plain arms by the time that its own region is cut up.
    let regions = ops.iter().rev().flat_map(|&op| body.regions(op)).copied().chain([body.root()]);
    let regions: Vec<Region> = regions.filter(|&region| body.blocks(region).len() > 1).collect();
    for &op in &ops {
        let goes_elsewhere = body.successors(op).iter().any(|&block| body.blocks(body.region_of(block)).len() > 1);
        if goes_elsewhere && body.flow(op) == Flow::Opaque && !is_branch(body, op) {
            let message = format!("cannot structurize '{}': nothing says how it chooses its block", body.def(op));
            return Err(Diagnostic::error("unknown-branch", body.loc(op), message));
        }
        if matches!(body.kind(op), cf::COND_BR | cf::SWITCH) {
            expand_branch(&mut Builder::before(pass.cx, body, op), op);
        }
    }
    for region in regions {
        split::after_branches(pass.cx, body, region);
        Branches::of(pass.cx, body, region, around.item.loc).structurize(region, around.module)?;
    }
    Ok(())
}

fn is_branch(body: &Body, op: Op) -> bool {
    matches!(body.kind(op), cf::BR | cf::COND_BR | cf::SWITCH)
}

/// Makes a branch with several targets an `if` or a switch, whose arms each have a plain one.
fn expand_branch(b: &mut Builder, op: Op) {
    let ([selector], mut targets) = (b.body.first_operands(op), b.body.successors(op).to_vec());
    let arms = if b.body.kind(op) == cf::COND_BR {
        scf::branch(b, selector, &[]).1.to_vec()
    } else {
        let mut cases = IndexMap::<Block, Vec<u64>, FxBuildHasher>::default();
        for (case, &target) in b.body.attrs(op).list(keys::CASES).iter().zip(&targets) {
            cases.entry(target).or_default().extend(case.as_int().map(|value| value as u64));
        }
        targets = cases.keys().chain(targets.last()).copied().collect();
        scf::switch(b, selector, &cases.into_values().collect::<Vec<_>>(), &[]).1
    };
    for (arm, target) in arms.into_iter().zip(targets) {
        b.inside(arm).jump(cf::BR, &[], &[target]);
    }
    b.jump(scf::UNREACHABLE, &[], &[]);
    b.body.erase(op);
}

/// The branches between the blocks of one region.
struct Branches<'a> {
    cx: &'a mut Context,
    body: &'a mut Body,
    loc: Loc,
    /// For each block, the branches to it that are still there, each with the block that it is in.
    incoming: FxHashMap<Block, Vec<(Block, Op)>>,
}

/// A block, or a cycle of them, as one step in a forward order.
struct Step {
    blocks: Vec<Block>,
    /// Those that branches from earlier steps go to.
    entries: Vec<Block>,
    is_cycle: bool,
}

impl<'a> Branches<'a> {
    fn of(cx: &'a mut Context, body: &'a mut Body, region: Region, loc: Loc) -> Self {
        Branches {
            loc: body.first(body.blocks(region)[0]).map_or(loc, |op| body.loc(op)),
            cx,
            body,
            incoming: FxHashMap::default(),
        }
    }

    fn structurize(mut self, region: Region, module: &Module) -> Result<()> {
        let blocks = self.body.blocks(region).to_vec();
        let entry = blocks[0];
        let reachable = self.find_branches(region, entry);
        for &block in &blocks[1..] {
            if !self.incoming.contains_key(&block) {
                self.body.clear_block(block);
            }
        }
        for &block in &blocks[1..] {
            for exit in self.body.predecessors(block).to_vec() {
                if self.body.kind(exit) == scf::EXIT {
                    self.body.set_successors(exit, &[entry]);
                }
            }
        }
        let start = spill::values_that_cross(self.cx, self.body, &reachable, module)?;
        self.arrange(&reachable, entry, start, 0)?;
        self.body.set_blocks(region, &[entry]);
        Ok(())
    }

    /// Gives the blocks that can be reached, in the order of the text.
    fn find_branches(&mut self, region: Region, entry: Block) -> Vec<Block> {
        let mut pending = vec![entry];
        while let Some(block) = pending.pop() {
            for op in self.body.walk_blocks([block].into_iter()) {
                let target = (self.body.kind(op) == cf::BR).then(|| self.body.successors(op)[0]);
                if let Some(target) = target.filter(|&target| self.body.region_of(target) == region) {
                    let incoming = self.incoming.entry(target).or_default();
                    if incoming.is_empty() {
                        pending.push(target);
                    }
                    incoming.push((block, op));
                }
            }
        }
        let is_reachable = |block: &Block| *block == entry || self.incoming.contains_key(block);
        self.body.blocks(region).iter().copied().filter(is_reachable).collect()
    }

    /// Cuts `blocks` into steps. The first block has no branch to it, and comes first.
    fn steps(&self, blocks: &[Block]) -> Vec<Step> {
        let nodes: FxHashMap<Block, NodeIndex> = blocks.iter().copied().zip((0..).map(NodeIndex::new)).collect();
        let mut graph = DiGraph::<Block, ()>::with_capacity(blocks.len(), blocks.len() * 2);
        blocks.iter().for_each(|&block| _ = graph.add_node(block));
        for block in blocks {
            self.sources(*block).for_each(|source| _ = graph.add_edge(nodes[&source], nodes[block], ()));
        }
        let step = |mut cycle: Vec<NodeIndex>| {
            cycle.sort_unstable();
            let is_inside = |block: Block| cycle.binary_search(&nodes[&block]).is_ok();
            let blocks: Vec<Block> = cycle.iter().map(|&node| graph[node]).collect();
            let entries = blocks.iter().copied().filter(|&block| !self.sources(block).all(is_inside)).collect();
            Step { is_cycle: self.sources(blocks[0]).any(is_inside), blocks, entries }
        };
        kosaraju_scc(&graph).into_iter().rev().map(step).collect()
    }

    fn sources(&self, block: Block) -> impl Iterator<Item = Block> {
        self.incoming.get(&block).into_iter().flatten().map(|branch| branch.0)
    }

    /// Appends the other `blocks` to `home`, which is the first of them. Its own branches are in `start` or after it.
    fn arrange(&mut self, blocks: &[Block], home: Block, start: Option<Op>, depth: usize) -> Result<()> {
        if depth > MAX_LOOP_DEPTH {
            let message = format!("the loops that 'goto' forms here are nested more than {MAX_LOOP_DEPTH} deep");
            return Err(Diagnostic::error("limit-exceeded", self.loc, message));
        }
        let mut numbers = FxHashMap::from_iter([(home, 0)]);
        // The steps that no scope has swallowed yet, each with its first operation.
        let mut open: Vec<(usize, Op)> = start.map(|op| (0, op)).into_iter().collect();
        for (number, step) in self.steps(blocks).into_iter().enumerate().skip(1) {
            let sources = step.entries.iter().flat_map(|&entry| self.sources(entry));
            let earliest = sources.filter_map(|source| numbers.get(&source).copied()).min().unwrap_or(0);
            open.truncate(open.partition_point(|entry| entry.0 <= earliest));
            let (_, first) = open.last_mut().expect("a branch leads to each step");

            let carried = if step.entries.len() > 1 { &[Type::I32][..] } else { &[] };
            let (scope, inside) = scf::scope(&mut Builder::before(self.cx, self.body, *first), carried);
            self.body.move_tail(std::mem::replace(first, scope), Place::End(inside));
            self.resolve(&step.entries, scf::EXIT, inside, |source| numbers.contains_key(&source));
            numbers.extend(step.blocks.iter().map(|&block| (block, number)));

            if step.is_cycle {
                let chosen_entry = self.body.results(scope).to_vec();
                self.arrange_cycle(&step, home, &chosen_entry, depth)?;
            } else {
                self.append(step.blocks[0], home);
            }
            open.extend(self.body.next(scope).map(|first| (number, first)));
        }
        Ok(())
    }

    fn arrange_cycle(&mut self, step: &Step, home: Block, chosen_entry: &[Value], depth: usize) -> Result<()> {
        let loc = self.body.first(step.entries[0]).map_or(self.loc, |op| self.body.loc(op));
        let mut b = Builder::at_end(self.cx, self.body, home, loc);
        let (_, inside) = scf::repeat(&mut b, chosen_entry, &[]);
        b.jump(scf::UNREACHABLE, &[], &[]);
        self.resolve(&step.entries, scf::CONTINUE, inside, |_| true);

        let mut b = Builder::at_end(self.cx, self.body, inside, loc);
        let mut arms = vec![inside];
        if let [selector] = *b.body.arguments(inside) {
            let cases: Vec<_> = (0..step.entries.len() as u64 - 1).map(|number| vec![number]).collect();
            arms = scf::switch(&mut b, selector, &cases, &[]).1;
            b.jump(scf::UNREACHABLE, &[], &[]);
        }
        for (arm, &entry) in arms.into_iter().zip(&step.entries) {
            self.incoming.insert(entry, vec![(inside, b.inside(arm).jump(cf::BR, &[], &[entry]))]);
        }
        let blocks: Vec<Block> = std::iter::once(inside).chain(step.blocks.iter().copied()).collect();
        self.arrange(&blocks, inside, self.body.first(inside), depth + 1)
    }

    /// Makes jumps of the branches to `entries` from the chosen blocks. They carry the entry's number if there are several.
    fn resolve(&mut self, entries: &[Block], kind: OpKind, target: Block, is_chosen: impl Fn(Block) -> bool) {
        for (number, entry) in entries.iter().enumerate() {
            let number = (entries.len() > 1).then(|| self.body.constant(Type::I32, number as u64));
            for (_, branch) in self.incoming.entry(*entry).or_default().extract_if(.., |branch| is_chosen(branch.0)) {
                self.body.set_def(branch, self.cx.def(kind));
                self.body.set_operands(branch, number.as_slice());
                self.body.set_successors(branch, &[target]);
            }
        }
    }

    fn append(&mut self, block: Block, home: Block) {
        if let Some(first) = self.body.first(block) {
            self.body.move_tail(first, Place::End(home));
        }
    }
}
