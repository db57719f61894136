//! Turns `scf`'s regions into blocks with merge instructions.
//! Invariant: code that nothing reaches is left out, so each value's definition dominates its uses.

use super::function::Function;
use super::needs::version;
use super::too_early;
use crate::limits::{MAX_NESTING, too_deep};
use aclspv_common::Quirk;
use aclspv_common::diagnostic::Result;
use aclspv_common::reflection::Stage;
use aclspv_dialects::spirv::enums::{LoopControl, Op as Opcode};
use aclspv_dialects::{func, gpu, keys, scf, spirv};
use aclspv_ir::{Attr, Attrs, Block, Op, OpKind, Value, Values};
use rustc_hash::FxHashMap;

/// The block that a construct's exits, or a loop's continues, lead to.
struct Join {
    block: Block,
    /// With one jump there is nothing to merge, and its values are used as they are.
    has_arguments: bool,
    values: Values,
    is_reached: bool,
}

/// A successor, and the values for its arguments.
type Edge = (Block, Values);

pub struct Constructs {
    /// By the construct, and the kind of jump. A construct with no entry here is laid out in line.
    joins: FxHashMap<(Op, OpKind), Join>,
    /// The open loops and switches, which an exit may leave from further in.
    breakable: Vec<Op>,
    depth: usize,
    /// The blocks, in the order of their code.
    order: Vec<Block>,
}

impl Constructs {
    pub fn starting_at(entry: Block) -> Self {
        Constructs { joins: FxHashMap::default(), breakable: Vec::new(), depth: 0, order: vec![entry] }
    }
}

impl Function<'_, '_> {
    pub fn convert_body(&mut self) -> Result<()> {
        self.convert_block(self.source.entry())?;
        self.body.set_blocks(self.body.root(), &self.constructs.order);
        Ok(())
    }

    fn convert_block(&mut self, block: Block) -> Result<()> {
        let mut next = self.source.first(block);
        while let Some(op) = next {
            self.loc = self.source.loc(op);
            next = self.step(op)?;
        }
        Ok(())
    }

    /// Converts an operation, and gives the one that runs next, unless control has left.
    fn step(&mut self, op: Op) -> Result<Option<Op>> {
        let source = self.source;
        match source.kind(op) {
            scf::SCOPE if self.only_yields(op) => return Ok(source.first(source.arm(op, 0))),
            scf::SCOPE | scf::SWITCH => return self.switch(op),
            scf::IF => return self.branch(op),
            scf::LOOP => return self.repeat(op),
            scf::EXIT if !self.constructs.joins.contains_key(&(scf::target(source, op), scf::EXIT)) => {
                let (construct, values) = (scf::target(source, op), self.operands(op)?);
                self.bind_all(source.results(construct), &values);
                return Ok(source.next(construct));
            }
            scf::EXIT | scf::CONTINUE => {
                let edge = self.edge(op)?;
                self.terminate(Opcode::Branch, None, &[edge], Attrs::NONE);
            }
            scf::UNREACHABLE => self.unreachable()?,
            gpu::DISCARD => {
                self.only_in(Stage::Fragment, "discard");
                self.terminate(Opcode::Kill, None, &[], Attrs::NONE);
            }
            func::RETURN => self.return_values(op)?,
            _ => return self.convert_plain(op).map(|()| source.next(op)),
        }
        Ok(None)
    }

    fn only_yields(&self, construct: Op) -> bool {
        scf::exits(self.source, construct).all(|exit| scf::is_yield(self.source, exit))
    }

    fn new_block(&mut self) -> Block {
        self.body.add_block(self.body.root(), &[])
    }

    fn enter(&mut self, block: Block) {
        self.constructs.order.push(block);
        self.block = block;
    }

    fn terminate(&mut self, opcode: Opcode, chooser: Option<Value>, edges: &[Edge], attrs: Attrs) {
        let operands: Values = chooser.iter().chain(edges.iter().flat_map(|edge| &edge.1)).copied().collect();
        let terminator = self.effect(opcode, &operands, attrs);
        self.body.set_successors(terminator, &Vec::from_iter(edges.iter().map(|edge| edge.0)));
    }

    fn merge(&mut self, opcode: Opcode, blocks: &[Block], controls: &[u32]) {
        let merge = self.effect(opcode, &[], spirv::with_literals(controls));
        self.body.set_successors(merge, blocks);
    }

    fn add_join(&mut self, construct: Op, jump: OpKind, carried: &[Value], jumps: usize) -> Result<Block> {
        let always_has_phis =
            self.target.needs.is_web() && self.target.options.profile.has_quirk(Quirk::OperandWithoutPhi);
        let (block, has_arguments) = (self.new_block(), jumps > 1 || always_has_phis);
        let values = if has_arguments { self.add_arguments(block, carried)? } else { Values::new() };
        self.constructs.joins.insert((construct, jump), Join { block, has_arguments, values, is_reached: false });
        Ok(block)
    }

    /// Goes on in a join's block. Gives the values that arrive there, if anything does.
    fn enter_join(&mut self, construct: Op, jump: OpKind) -> Option<Values> {
        let join = self.constructs.joins.remove(&(construct, jump))?;
        self.enter(join.block);
        self.loc = self.source.loc(construct);
        if !join.is_reached {
            self.body.set_arguments(join.block, &[]);
        }
        join.is_reached.then_some(join.values)
    }

    fn edge(&mut self, jump: Op) -> Result<Edge> {
        let (source, construct) = (self.source, scf::target(self.source, jump));
        let open = &self.constructs.breakable;
        let innermost_loop = open.iter().rfind(|&&op| source.kind(op) == scf::LOOP);
        let is_near = scf::is_yield(source, jump) || [open.last(), innermost_loop].contains(&Some(&construct));
        let values = self.operands(jump)?;
        let join = self.constructs.joins.get_mut(&(construct, source.kind(jump))).filter(|_| is_near);
        let join = join.ok_or_else(|| too_early(source.loc(jump), "lower-exits"))?;
        join.is_reached = true;
        if join.has_arguments {
            return Ok((join.block, values));
        }
        join.values = values;
        Ok((join.block, Values::new()))
    }

    /// Starts a construct, and gives its merge block.
    fn open(&mut self, construct: Op) -> Result<Block> {
        self.constructs.depth += 1;
        if self.constructs.depth > MAX_NESTING {
            return Err(too_deep(self.loc));
        }
        if self.source.kind(construct) != scf::IF {
            self.constructs.breakable.push(construct);
        }
        self.add_join(construct, scf::EXIT, self.source.results(construct), scf::exits(self.source, construct).count())
    }

    fn close(&mut self, construct: Op) -> Result<Option<Op>> {
        self.constructs.depth -= 1;
        self.constructs.breakable.pop_if(|innermost| *innermost == construct);
        let Some(values) = self.enter_join(construct, scf::EXIT) else {
            return self.unreachable().map(|()| None);
        };
        self.bind_all(self.source.results(construct), &values);
        Ok(self.source.next(construct))
    }

    /// The jump that is all of an arm.
    fn lone_jump(&self, arm: Block) -> Option<Op> {
        self.source.first(arm).filter(|&op| matches!(self.source.kind(op), scf::EXIT | scf::CONTINUE))
    }

    fn branch(&mut self, op: Op) -> Result<Option<Op>> {
        let source = self.source;
        if !self.only_yields(op) {
            return Err(too_early(self.loc, "lower-exits"));
        }
        let (condition, arms) =
            (self.value(scf::If::at(source, op).condition)?, [0, 1].map(|index| source.arm(op, index)));
        // A conditional `break` or `continue` is no construct: the other arm simply follows.
        let is_innermost_loop =
            |construct| source.kind(construct) == scf::LOOP && self.constructs.breakable.last() == Some(&construct);
        let mut jumps =
            arms.map(|arm| self.lone_jump(arm).filter(|&jump| is_innermost_loop(scf::target(source, jump))));
        // naga would nest all that follows in that arm, and WGSL limits the depth.
        let is_construct = jumps == [None, None] || self.target.needs.is_web();
        if is_construct {
            jumps = arms.map(|arm| self.lone_jump(arm).filter(|&jump| scf::is_yield(source, jump)));
            let merge = self.open(op)?;
            self.merge(Opcode::SelectionMerge, &[merge], &[0]);
        }
        if let [Some(first), Some(second)] = jumps
            && source.kind(first) == source.kind(second)
        {
            // The two edges of a branch must differ.
            jumps[0] = None;
        }
        let mut edge = |jump: Option<Op>| match jump {
            Some(jump) => self.edge(jump),
            None => Ok((self.new_block(), Values::new())),
        };
        let edges = [edge(jumps[0])?, edge(jumps[1])?];
        self.terminate(Opcode::BranchConditional, Some(condition), &edges, Attrs::NONE);
        for index in (0..2).filter(|&index| jumps[index].is_none()) {
            self.enter(edges[index].0);
            if !is_construct {
                return Ok(source.first(arms[index]));
            }
            self.convert_block(arms[index])?;
        }
        if is_construct { self.close(op) } else { Ok(None) }
    }

    /// A scope that is left from further in is a switch with only a default.
    fn switch(&mut self, op: Op) -> Result<Option<Op>> {
        let (selector, cases) = match *self.source.operands(op) {
            [selector] => (self.value(selector)?, scf::cases(self.source, op)),
            _ => (self.word(0), Vec::new()),
        };
        let merge = self.open(op)?;
        let blocks: Vec<Block> = (0..=cases.len()).map(|_| self.new_block()).collect();
        let labelled = cases.iter().zip(&blocks).flat_map(|(values, block)| values.iter().map(move |_| block));
        let edges: Vec<Edge> = blocks.last().into_iter().chain(labelled).map(|&block| (block, Values::new())).collect();
        self.merge(Opcode::SelectionMerge, &[merge], &[0]);
        let literals = Attrs::of(spirv::LITERALS, Attr::from_iter(cases.iter().flatten().copied()));
        self.terminate(Opcode::Switch, Some(selector), &edges, literals);
        for (index, &block) in blocks.iter().enumerate() {
            if cases.get(index).is_none_or(|values| !values.is_empty()) {
                self.enter(block);
                self.convert_block(self.source.arm(op, index))?;
            }
        }
        self.close(op)
    }

    fn repeat(&mut self, op: Op) -> Result<Option<Op>> {
        let (arm, header, first) = (self.source.arm(op, 0), self.new_block(), self.new_block());
        let (carried, initial) = (self.source.arguments(arm), self.operands(op)?);
        let arguments = self.add_arguments(header, carried)?;
        self.bind_all(carried, &arguments);
        self.terminate(Opcode::Branch, None, &[(header, initial)], Attrs::NONE);

        self.enter(header);
        let merge = self.open(op)?;
        let latch = self.add_join(op, scf::CONTINUE, carried, scf::continues(self.source, op).count())?;
        self.merge(Opcode::LoopMerge, &[merge, latch], &self.loop_controls(op));
        self.terminate(Opcode::Branch, None, &[(first, Values::new())], Attrs::NONE);
        self.enter(first);
        self.convert_block(arm)?;

        let next = self.enter_join(op, scf::CONTINUE);
        let next = next.unwrap_or_else(|| self.body.types(&arguments).iter().map(|&ty| self.body.undef(ty)).collect());
        self.terminate(Opcode::Branch, None, &[(header, next)], Attrs::NONE);
        self.close(op)
    }

    fn loop_controls(&self, op: Op) -> Vec<u32> {
        match self.source.attrs(op).int(keys::UNROLL) {
            None => vec![LoopControl::NONE.bits()],
            Some(1) => vec![LoopControl::DONT_UNROLL.bits()],
            Some(count @ 2..) if self.target.needs.version >= version(4) => {
                vec![LoopControl::PARTIAL_COUNT.bits(), count as u32]
            }
            Some(_) => vec![LoopControl::UNROLL.bits()],
        }
    }
}
