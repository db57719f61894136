//! Lays constructs and blocks out as jumps to labels, and passes values along the edges.
//! Invariant: an instruction writes all lanes, so a value that a waiting lane needs is in a register that only
//! [`Action::Assign`] writes.

use super::Decoder;
use crate::code::{Action, Address, Cases, Given, Signature, Slot, Slots, Source, widths};
use aclspv_common::diagnostic::Result;
use aclspv_dialects::spirv::{self, enums::Op as Opcode};
use aclspv_dialects::{cf, func, keys, scf};
use aclspv_ir::{Attr, Block, Body, Op, OpKind, Region, Traits, Type, Value};
use rustc_hash::FxHashMap;

/// The one branch that hands values to a plain block.
const BRANCH_WITH_VALUES: OpKind = spirv::kind(Opcode::Branch);

/// Stands for "wherever the register is live" until registers are allocated.
pub const WHILE_LIVE: std::ops::Range<Address> = 0..Address::MAX;

/// Whether an operation holds code, ends a block, or has to do with calls.
pub fn is_control(body: &Body, op: Op) -> bool {
    let is_of_calls = matches!(body.kind(op), func::CALL | func::CALL_INDIRECT | func::ADDRESS);
    is_of_calls || body.is(op, Traits::TERMINATOR) || !body.regions(op).is_empty()
}

/// A label, and the registers that a jump to it fills.
#[derive(Clone, Default)]
pub struct Landing {
    pub label: Address,
    pub slots: Slots,
}

impl Landing {
    /// Its registers were made one after the other.
    fn holds(&self, slot: Slot) -> bool {
        slot.is_local
            && self.slots.first().is_some_and(|first| slot.index.wrapping_sub(first.index) < self.slots.len() as u32)
    }
}

/// Where the jumps that name a block go.
#[derive(Clone, Default)]
pub struct Targets {
    /// For a branch, or an `scf.continue`.
    start: Landing,
    exit: Landing,
}

impl Decoder<'_, '_> {
    fn label(&mut self) -> Address {
        self.labels.push(0);
        self.labels.len() as Address - 1
    }

    pub(super) fn bind(&mut self, label: Address) {
        self.labels[label as usize] = self.program.code.len() as Address;
    }

    pub(super) fn landing(&mut self, types: &[Type]) -> Landing {
        Landing { label: self.label(), slots: self.fresh_for(types) }
    }

    fn jump(&mut self, to: &Landing, values: &[Value]) {
        if !values.is_empty() {
            let mut inputs = self.all_slots(values);
            if inputs.iter().any(|input| to.holds(*input)) {
                let spare: Slots = inputs.iter().map(|input| self.fresh(input.is_wide)).collect();
                self.copy(&inputs, &spare);
                inputs = spare;
            }
            self.emit(Action::Assign(to.label..to.label), &inputs, &to.slots);
        }
        self.emit(Action::Jump(to.label), &[], &[]);
    }

    fn transfers(&mut self, like: &[Slot]) -> Slots {
        like.iter().enumerate().map(|(index, slot)| self.program.given(Given::Transfer(index), slot.is_wide)).collect()
    }

    pub(super) fn send(&mut self, slots: &[Slot]) {
        let transfers = self.transfers(slots);
        self.copy(slots, &transfers);
    }

    pub(super) fn receive(&mut self, slots: &[Slot]) {
        let transfers = self.transfers(slots);
        self.copy(&transfers, slots);
    }

    pub(super) fn region(&mut self, region: Region) -> Result<()> {
        let body = self.body;
        let (blocks, outer_variables) = (body.blocks(region), self.living.len());
        for &block in &blocks[1..] {
            self.targets[block].start = self.landing(&body.types(body.arguments(block)));
        }
        let cycle_ends = self.cycle_ends(blocks);
        let mut kept: FxHashMap<usize, Vec<(Value, Slots)>> = FxHashMap::default();
        for (index, &block) in blocks.iter().enumerate() {
            if index > 0 {
                let Landing { label, slots } = self.targets[block].start.clone();
                self.bind(label);
                let mut slots = slots.into_iter();
                for &argument in body.arguments(block) {
                    self.values[argument] = slots.by_ref().take(widths(body.ty(argument)).count()).collect();
                }
            }
            let cycle = cycle_ends.as_ref().and_then(|cycles| Some((cycles, cycles.ends[index]?)));
            let mut keep = |decoder: &mut Self, values: &[Value]| {
                let Some((cycles, end)) = cycle else { return };
                for &value in values.iter().filter(|&&value| cycles.is_used_after(body, value, end)) {
                    kept.entry(end).or_default().push((value, decoder.keep(value)));
                }
            };
            keep(self, body.arguments(block));
            for op in body.ops(block) {
                self.op(op)?;
                keep(self, body.results(op));
            }
            for (value, slots) in kept.remove(&index).unwrap_or_default() {
                self.values[value] = slots;
            }
        }
        self.end_lives(outer_variables);
        Ok(())
    }

    /// Saves a value for the lanes that leave its cycle while others go round again.
    fn keep(&mut self, value: Value) -> Slots {
        let (now, kept) = (self.slots(value), self.fresh_for(&[self.body.ty(value)]));
        self.emit(Action::Assign(WHILE_LIVE), &now, &kept);
        kept
    }

    /// `None` for a region of one block.
    fn cycle_ends(&self, blocks: &[Block]) -> Option<Cycles> {
        blocks.get(1)?;
        let places: FxHashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let mut open = Vec::new();
        let mut ends = Vec::new();
        for (index, &block) in blocks.iter().enumerate() {
            open.retain(|&end| end >= index);
            let sources = self.body.predecessors(block).iter().filter(|_| index > 0);
            open.extend(
                sources.filter_map(|&jump| place_of(self.body, &places, jump)).filter(|&end| end >= index).max(),
            );
            ends.push(open.last().copied());
        }
        Some(Cycles { places, ends })
    }

    pub(super) fn control(&mut self, op: Op) -> Result<()> {
        let body = self.body;
        let (operands, successors) = (body.operands(op), body.successors(op));
        let labels = |decoder: &Self| successors.iter().map(|&block| decoder.targets[block].start.label).collect();
        match body.kind(op) {
            scf::SCOPE | scf::IF | scf::SWITCH | scf::LOOP => self.construct(op)?,
            // The end of a source's block is where the next instruction is anyway.
            scf::EXIT if scf::ends_lexical_scope(body, op) => {}
            scf::EXIT => self.jump(&self.targets[successors[0]].exit.clone(), operands),
            scf::CONTINUE | cf::BR | BRANCH_WITH_VALUES => {
                self.jump(&self.targets[successors[0]].start.clone(), operands)
            }
            cf::COND_BR => self.choose(operands[0], None, labels(self)),
            cf::SWITCH => {
                let mask = body.ty(operands[0]).mask();
                let cases = body.attrs(op).list(keys::CASES).iter().filter_map(Attr::as_int);
                self.choose(operands[0], Some(cases.map(|case| vec![case as u64 & mask]).collect()), labels(self));
            }
            scf::UNREACHABLE => self.emit(Action::Unreachable, &[], &[]),
            func::RETURN => self.jump(&self.end.clone(), operands),
            func::CALL => {
                let callee = self.callee(body.attrs(op).symbol(keys::CALLEE).map_or("", |name| name))?;
                self.call(op, operands, Action::Call(callee), &[])?;
            }
            func::CALL_INDIRECT => {
                let [params, results] = [&operands[1..], body.results(op)].map(|values| body.types(values).to_vec());
                let pointer = self.slots(operands[0]);
                self.call(op, &operands[1..], Action::CallIndirect(Box::new(Signature { params, results })), &pointer)?;
            }
            func::ADDRESS => {
                let name = body.attrs(op).symbol(keys::CALLEE).map_or("", |name| name);
                let function = Source::Function(self.callee(name)?);
                self.values[body.result(op)] = self.pointer_to(function, name, self.loc);
            }
            _ => return self.refuse(op),
        }
        Ok(())
    }

    fn call(&mut self, op: Op, arguments: &[Value], action: Action, inputs: &[Slot]) -> Result<()> {
        let arguments = self.all_slots(arguments);
        self.send(&arguments);
        self.emit(action, inputs, &[]);
        let results = self.define_all(self.body.results(op))?;
        self.receive(&results);
        Ok(())
    }

    /// Branches on a condition, or on a selector with a list of cases for each label but the last.
    fn choose(&mut self, selector: Value, cases: Option<Vec<Vec<u64>>>, labels: Vec<Address>) {
        let action = cases.map_or_else(
            || Action::Branch([labels[0], labels[1]]),
            |cases| {
                let arms = cases.iter().zip(&labels);
                let mut targets: Vec<_> =
                    arms.flat_map(|(values, &to)| values.iter().map(move |&value| (value, to))).collect();
                targets.sort_unstable();
                Action::Switch(Box::new(Cases { targets, default: labels[cases.len()] }))
            },
        );
        let selector = self.slots(selector);
        self.emit(action, &selector, &[]);
    }

    fn construct(&mut self, op: Op) -> Result<()> {
        let body = self.body;
        let exit = Landing { label: self.label(), slots: self.define_all(body.results(op))? };
        body.inner_blocks(op).for_each(|block| self.targets[block].exit = exit.clone());
        if body.kind(op) == scf::LOOP {
            self.repeat(op)?;
        } else {
            let arms: Vec<Address> = body.regions(op).iter().map(|_| self.label()).collect();
            if body.kind(op) != scf::SCOPE {
                let cases = (body.kind(op) == scf::SWITCH).then(|| scf::cases(body, op));
                let [selector] = body.first_operands(op);
                self.choose(selector, cases, arms.clone());
            }
            for (&region, label) in body.regions(op).iter().zip(arms) {
                self.bind(label);
                self.region(region)?;
            }
        }
        self.bind(exit.label);
        self.loc = body.loc(op);
        Ok(())
    }

    /// The lanes that continue gather at the loop's end, so that all start the next round together.
    fn repeat(&mut self, op: Op) -> Result<()> {
        let (body, block) = (self.body, self.body.arm(op, 0));
        let (initial, carried) = (self.all_slots(body.operands(op)), self.define_all(body.arguments(block))?);
        let (head, next) = (self.label(), self.landing(&body.types(body.arguments(block))));
        self.targets[block].start = next.clone();
        self.copy(&initial, &carried);
        self.bind(head);
        if self.request.detail.is_traced {
            body.arguments(block).iter().for_each(|&argument| self.note(argument));
        }
        self.region(body.regions(op)[0])?;
        self.bind(next.label);
        self.loc = body.loc(op);
        self.copy(&next.slots, &carried);
        self.emit(Action::Jump(head), &[], &[]);
        Ok(())
    }
}

/// The cycles among the blocks of one region.
struct Cycles {
    places: FxHashMap<Block, usize>,
    /// For each block, the place of the last one in the innermost cycle around it.
    ends: Vec<Option<usize>>,
}

impl Cycles {
    fn is_used_after(&self, body: &Body, value: Value, end: usize) -> bool {
        body.uses(value).any(|used| place_of(body, &self.places, used.op).is_some_and(|place| place > end))
    }
}

/// The place of the block that holds `op`, at any depth.
fn place_of(body: &Body, places: &FxHashMap<Block, usize>, op: Op) -> Option<usize> {
    std::iter::once(op).chain(body.ancestors(op)).find_map(|op| places.get(&body.block_of(op)).copied())
}
