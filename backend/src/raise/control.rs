//! Turns merge instructions into constructs. Each merge block follows its construct, so invocations meet where they did.
//!
//! ```text
//! ^head: LoopMerge ^merge, ^next           scf.loop { ^again:
//!        BranchConditional %c, ^a, ^merge    scf.scope { ^body:
//! ^a:    ..  Branch ^next              =>       unless %c: scf.exit ^again
//! ^next: ..  Branch ^head                       ..  scf.exit ^body }
//! ^merge:                                     ..  scf.continue ^again }
//! ```

use super::function::Function;
use super::unraised;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::enums::{LoopControl, Op as Opcode};
use aclspv_dialects::{keys, scf, spirv};
use aclspv_ir::{Block, Op, OpKind, Traits, Value};
use indexmap::IndexMap;

/// A successor, with the values for its phis.
type Edge<'a> = (Block, &'a [Value]);

impl<'a> Function<'a> {
    /// Raises a block of the source and all that follows it, until the present block is ended.
    pub fn run_from(&mut self, first: Block) -> Result<()> {
        let mut next = Some(first);
        while let Some(block) = next {
            if std::mem::replace(&mut self.is_raised[block], true) {
                return Err(unraised(self.loc, "branches that meet at a block which no merge instruction names"));
            }
            next = match self.merge(block, Opcode::LoopMerge) {
                Some(merge) => self.repeat(block, merge)?,
                None => self.block_and_branch(block)?,
            };
        }
        Ok(())
    }

    fn merge(&self, block: Block, opcode: Opcode) -> Option<Op> {
        self.source.previous(self.source.last(block)?).filter(|&op| self.source.kind(op) == spirv::kind(opcode))
    }

    /// Gives the block of the source that goes on in the present one, if any does. So do the functions below.
    fn block_and_branch(&mut self, block: Block) -> Result<Option<Block>> {
        self.instructions(block)?;
        let source = self.source;
        let Some(branch) = source.last(block).filter(|&last| !source.successors(last).is_empty()) else {
            return Ok(None);
        };
        self.loc = source.loc(branch);
        let merge = self.merge(block, Opcode::SelectionMerge).map(|merge| source.successors(merge)[0]);
        match (spirv::opcode(source.def(branch)), &spirv::edges(source, branch)[..]) {
            (Some(Opcode::Switch), edges) if let Some(merge) = merge => self.switch(branch, edges, merge),
            (Some(Opcode::BranchConditional), &[then, otherwise]) if then.0 != otherwise.0 => {
                self.branch(branch, [then, otherwise], merge)
            }
            (Some(Opcode::Branch | Opcode::BranchConditional), &[edge, ..]) if merge.is_none() => Ok(self.follow(edge)),
            (Some(Opcode::BranchConditional), &[edge, _]) => {
                let (scope, inside) = scf::scope(&mut self.builder(), &[]);
                self.arm(inside, merge, edge)?;
                Ok(self.after(scope, merge))
            }
            _ => Err(unraised(self.loc, format_args!("this '{}'", source.def(branch)))),
        }
    }

    fn follow(&mut self, (target, values): Edge) -> Option<Block> {
        self.pass(target, values);
        let Some((kind, to)) = self.jumps[target] else { return Some(target) };
        self.builder().jump(kind, &[], &[to]);
        None
    }

    /// Fills `inside` by `fill`, during which a branch to `target` is the jump `kind` to that block.
    fn within(
        &mut self,
        inside: Block,
        (target, kind): (Option<Block>, OpKind),
        fill: impl FnOnce(&mut Self) -> Result<Option<Block>>,
    ) -> Result<()> {
        let outside = std::mem::replace(&mut self.block, inside);
        let hidden = target.map(|target| (target, self.jumps[target].replace((kind, inside))));
        if let Some(rest) = fill(self)? {
            self.run_from(rest)?;
        }
        if let Some((target, outer)) = hidden {
            self.jumps[target] = outer;
        }
        self.block = outside;
        Ok(())
    }

    fn arm(&mut self, inside: Block, merge: Option<Block>, edge: Edge) -> Result<()> {
        self.within(inside, (merge, scf::EXIT), |this| Ok(this.follow(edge)))
    }

    /// Goes on at `merge` if anything leaves the construct. Its phis have their values by now.
    fn after(&mut self, construct: Op, merge: Option<Block>) -> Option<Block> {
        let Some(merge) = merge.filter(|_| scf::exits(&self.body, construct).next().is_some()) else {
            self.builder().jump(scf::UNREACHABLE, &[], &[]);
            return None;
        };
        self.follow((merge, &[]))
    }

    fn branch(&mut self, op: Op, edges: [Edge; 2], merge: Option<Block>) -> Result<Option<Block>> {
        let [condition] = self.source.first_operands(op);
        let condition = self.value(condition);
        let (construct, arms) = scf::branch(&mut self.builder(), condition, &[]);
        // With no merge block, one side leaves a construct, and the other simply goes on.
        let staying = (0..2).find(|&side| merge.is_none() && self.jumps[edges[1 - side].0].is_some());
        for side in (0..2).filter(|&side| Some(side) != staying) {
            self.arm(arms[side], merge, edges[side])?;
        }
        let Some(side) = staying else { return Ok(self.after(construct, merge)) };
        scf::yield_values(&mut self.builder().inside(arms[side]), &[]);
        Ok(self.follow(edges[side]))
    }

    fn repeat(&mut self, header: Block, instruction: Op) -> Result<Option<Block>> {
        let (merge, next) = (self.source.successors(instruction)[0], self.source.successors(instruction)[1]);
        self.loc = self.source.loc(instruction);
        let (construct, inside) = scf::repeat(&mut self.builder(), &[], &[]);
        let control = spirv::literals(self.source.attrs(instruction)).next().unwrap_or(0);
        for (wish, count) in [(LoopControl::UNROLL, 0), (LoopControl::DONT_UNROLL, 1)] {
            if control as u32 & wish.bits() != 0 {
                self.body.attrs_mut(construct).set(keys::UNROLL, count);
            }
        }
        let iteration = |this: &mut Self| {
            if next == header {
                return this.block_and_branch(header);
            }
            let (scope, body) = scf::scope(&mut this.builder(), &[]);
            this.within(body, (Some(next), scf::EXIT), |this| this.block_and_branch(header))?;
            Ok(this.after(scope, Some(next)))
        };
        self.within(inside, (Some(merge), scf::EXIT), |this| {
            this.within(inside, (Some(header), scf::CONTINUE), iteration).map(|()| None)
        })?;
        Ok(self.after(construct, Some(merge)))
    }

    fn switch(&mut self, op: Op, edges: &[Edge<'a>], merge: Block) -> Result<Option<Block>> {
        let source = self.source;
        // A case that another falls into follows a scope, which both leave to get there.
        let is_fallen_into = |block: Block| {
            let is_other_branch = |&from: &Op| from != op && source.is(from, Traits::TERMINATOR);
            block != merge && self.jumps[block].is_none() && source.predecessors(block).iter().any(is_other_branch)
        };
        let mut joins: Vec<Block> = edges.iter().map(|edge| edge.0).filter(|&block| is_fallen_into(block)).collect();
        joins.sort_unstable();
        joins.dedup();
        if joins.is_empty() {
            return self.cases(op, edges, Some(merge));
        }
        joins.push(merge);
        self.cases_within(op, edges, &joins)
    }

    /// The cases, inside a scope for each of `joins`, of which the last is the outermost.
    fn cases_within(&mut self, op: Op, edges: &[Edge<'a>], joins: &[Block]) -> Result<Option<Block>> {
        let Some((&join, inner)) = joins.split_last() else { return self.cases(op, edges, None) };
        let (scope, inside) = scf::scope(&mut self.builder(), &[]);
        self.within(inside, (Some(join), scf::EXIT), |this| this.cases_within(op, edges, inner))?;
        Ok(self.after(scope, Some(join)))
    }

    /// `edges` has the default first.
    fn cases(&mut self, op: Op, edges: &[Edge<'a>], merge: Option<Block>) -> Result<Option<Block>> {
        let mut cases = IndexMap::<Block, (Edge, Vec<u64>)>::new();
        for (&edge, value) in edges[1..].iter().zip(spirv::literals(self.source.attrs(op))) {
            if edge.0 != edges[0].0 {
                cases.entry(edge.0).or_insert((edge, Vec::new())).1.push(value);
            }
        }
        let (arms, values): (Vec<Edge>, Vec<Vec<u64>>) = cases.into_values().unzip();
        let [selector] = self.source.first_operands(op);
        let selector = self.value(selector);
        let (construct, blocks) = scf::switch(&mut self.builder(), selector, &values, &[]);
        for (block, edge) in blocks.into_iter().zip(arms.into_iter().chain([edges[0]])) {
            self.arm(block, merge, edge)?;
        }
        Ok(self.after(construct, merge))
    }
}
