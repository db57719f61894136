//! Runs bytecode on one batch at a time. Each instruction works on all active lanes before the next begins.

// Iterator adapters are not always inlined, and a loop that is left outside `vectorised` loses the vector extensions.
#![allow(clippy::needless_range_loop)]

mod atomic;
pub mod batch;
pub mod bytes;
mod collective;
mod compute;
mod division;
mod flow;
mod ids;
pub mod image;
mod linear;
pub mod mask;
pub mod naming;
pub mod objects;
mod pack;
mod private;
pub mod rows;
mod shared;
pub mod shortcut;
pub mod state;
mod vector;

use crate::Settings;
use crate::bind::Plan;
use crate::code::{Action, Address, Cases, Given, Id, Instruction, Program, Signature, Slot};
use crate::watch::{Watchers, is_users};
use aclspv_common::diagnostic::Result;
use aclspv_common::{Diagnostic, Loc, Sources};
use aclspv_device::Dispatch;
use aclspv_ir::{Context, Module, Space};
use atomic::Atomic;
use batch::Batches;
use bytes::Bytes;
use flow::Flow;
use ids::Ids;
use mask::Mask;
use objects::Storage;
use pack::Pack;
use rows::{Lanes, Rows, ZERO};
use state::State;

/// How deep calls may nest.
const MAX_CALL_DEPTH: usize = 200_000;

/// All that the threads of a run share.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// What the program was decoded from.
    pub module: &'a Module,
    pub program: &'a Program,
    pub plan: &'a Plan<'a>,
    pub batches: Batches,
    pub settings: &'a Settings<'a>,
    /// It has the sources, and the C types of the variables.
    pub cx: &'a Context,
    pub dispatch: &'a Dispatch,
}

pub struct Machine<'a> {
    pub module: &'a Module,
    pub program: &'a Program,
    pub plan: &'a Plan<'a>,
    pub batches: Batches,
    pub batch: u64,
    pub state: State<'a>,
    pub flow: Flow,
    /// The lanes that have an invocation which was not discarded.
    pub alive: Mask,
    /// The first access that missed its object, with its batch.
    pub stray: Option<(u64, Loc)>,
    ids: Ids,
    callers: Vec<(Address, usize)>,
    /// The innermost is last.
    packs: Vec<Pack<'a>>,
    /// For each of the program's loops, the instructions on chunks that packing it would have saved.
    wasted: Vec<usize>,
    pub settings: &'a Settings<'a>,
    pub sources: &'a Sources,
    pub cx: &'a Context,
    pub dispatch: &'a Dispatch,
    /// The events that group copies have been given.
    events: u64,
    /// Other threads run too.
    is_contended: bool,
}

impl<'a> Machine<'a> {
    pub fn new(Job { module, program, plan, batches, settings, cx, dispatch }: Job<'a>, is_contended: bool) -> Self {
        let mut objects = plan.objects.clone();
        for object in objects.all.iter_mut().filter(|object| object.space == Space::Local) {
            object.storage =
                Storage::Shared(Bytes::owned(&[], object.size.next_multiple_of(4) as usize * batches.groups_each));
        }
        let mut state = State::new(objects, program.slot_count, program.functions.len(), batches.lanes());
        if settings.is_watched() {
            state.reserve_objects(&program.functions);
        }
        if batches.groups_each > 1 && plan.cooperates {
            let group = |lane| (lane / batches.group_size) as u64;
            state.groups = Some(state.rows.tabulate(&batches.mask(0), false, false, group));
        }
        for (given, &slot) in &program.givens {
            state.registers[slot as usize] = match *given {
                Given::Constant(bits) => Lanes::Same(bits),
                Given::Object(source) => Lanes::Same(plan.sources[source]),
                _ => ZERO,
            };
        }
        Machine {
            ids: Ids::new(batches, !settings.is_watched(), &mut state.rows),
            flow: Flow::new(batches.lanes(), program.step_limit(settings.max_steps)),
            alive: batches.mask(0),
            batch: 0,
            stray: None,
            callers: Vec::new(),
            packs: Vec::new(),
            wasted: vec![0; program.loops.len()],
            module,
            program,
            plan,
            batches,
            state,
            settings,
            sources: &cx.sources,
            cx,
            dispatch,
            events: 0,
            is_contended,
        }
    }

    pub fn run(&mut self, batch: u64, watchers: &mut Watchers) -> Result<()> {
        self.prepare(batch);
        watchers.iter_mut().for_each(|watcher| watcher.start(self));
        self.call(0, Loc::UNKNOWN)?;
        let code = &self.program.code[..];
        loop {
            let address = self.flow.address;
            let instruction = &code[address as usize];
            watchers.iter_mut().for_each(|watcher| watcher.before(self, instruction));
            self.flow.address += 1;
            self.flow.steps.recent += u64::from(instruction.steps);
            // The commonest actions are told apart here, since a CPU predicts these tests better than a table of jumps.
            let Instruction { action, inputs, outputs, loc, .. } = instruction;
            match *action {
                Action::Compute(ref kernel, _, _, shortcut) => {
                    self.state.compute(kernel, shortcut, inputs, outputs[0], &self.flow.active);
                }
                Action::Jump(target) => {
                    self.flow.jump(target);
                    self.after_jump(address, *loc)?;
                }
                Action::Branch(targets) => {
                    self.flow.branch(self.state.get(inputs[0]), targets);
                    self.after_jump(address, *loc)?;
                }
                _ => {
                    self.execute(instruction)?;
                    if self.callers.is_empty() {
                        return Ok(());
                    }
                }
            }
        }
    }

    fn prepare(&mut self, batch: u64) {
        (self.batch, self.alive) = (batch, self.batches.mask(batch));
        self.flow.restart(self.alive);
        self.wasted.fill(0);
        let State { registers, rows, objects, words, .. } = &mut self.state;
        self.ids.start(batch);
        for &(id, slot) in &self.program.ids {
            let ids = self.ids.get(id, rows);
            rows.set(&mut registers[slot as usize], ids);
        }
        for (&slot, &bits) in self.program.transfers.iter().zip(&self.plan.arguments) {
            rows.set(&mut registers[slot as usize], Lanes::Same(bits));
        }
        words.drain(..).for_each(|word| rows.release(word));
        words.extend(self.plan.private_words.iter().map(|&word| Lanes::Same(word.into())));
        for object in objects.all.iter().filter(|object| object.space == Space::Local) {
            if let Storage::Shared(bytes) = &object.storage {
                bytes.fill(0);
            }
        }
    }

    /// How a message names a lane of this batch.
    pub fn describe(&self, lane: usize) -> String {
        self.batches.describe(self.batch, self.unpacked(lane))
    }

    /// An address in the current function, and then those of the calls that have led to it.
    pub fn call_path(&self, here: Address) -> impl Iterator<Item = Address> {
        std::iter::once(here).chain(self.callers.iter().skip(1).rev().map(|caller| caller.0 - 1))
    }

    /// The same for any lane, which may be waiting elsewhere. It is empty for one that has ended.
    pub fn path_of(&self, lane: usize) -> Vec<Address> {
        let (here, calls) = match self.flow.waiting_place(lane) {
            _ if self.flow.active.contains(lane) => (self.flow.address, self.callers.len()),
            // Each call has put aside the floor of its caller, below which that one's lanes do not wait.
            Some((address, index)) if index < self.flow.floor() => {
                (address, self.callers.iter().skip(1).filter(|caller| caller.1 <= index).count())
            }
            Some((address, _)) => (address, self.callers.len()),
            None => return Vec::new(),
        };
        std::iter::once(here).chain(self.callers[..calls].iter().skip(1).rev().map(|caller| caller.0 - 1)).collect()
    }

    pub fn id(&self, id: Id, lane: usize) -> u64 {
        self.ids.get(id, &mut Rows::new(self.batches.lanes())).bits(lane, false)
    }

    /// What an [`Action::Event`] with this input gives.
    pub fn event_for(&self, given: Slot) -> u64 {
        let given = self.flow.active.lanes().next().map_or(0, |lane| self.state.bits(given, lane));
        if given == 0 { self.events % u64::from(u32::MAX) + 1 } else { given }
    }

    /// `loc`, or the user's call of the built-in function that it is in.
    fn users(&self, loc: Loc) -> Loc {
        let calls = self.call_path(0).skip(1).map(|address| self.program.code[address as usize].loc);
        std::iter::once(loc).chain(calls).find(|&loc| is_users(self.sources, loc)).unwrap_or(loc)
    }

    /// The bits of what the entry point has returned in the first lane.
    pub fn results(&self) -> Vec<u64> {
        let mut slots = self.program.transfers.iter();
        let mut next = |is_wide| slots.next().map_or(0, |&index| self.state.registers[index as usize].bits(0, is_wide));
        let mut results = Vec::new();
        for ty in &self.program.functions[0].signature.results {
            if ty.is_pointer() {
                results.push(self.state.objects.address_of(next(true), next(false) as u32));
            } else {
                results.extend((0..ty.lanes()).map(|_| next(ty.bits() == 64)));
            }
        }
        results
    }

    /// The actions that [`Self::run`] leaves.
    #[inline(never)]
    fn execute(&mut self, instruction: &Instruction) -> Result<()> {
        let Instruction { action, inputs, outputs, loc, .. } = instruction;
        let (state, flow) = (&mut self.state, &mut self.flow);
        match action {
            Action::Copy => state.copy(inputs, outputs, None),
            Action::Assign(spared) => state.copy(inputs, outputs, flow.any_waits_in(spared).then_some(&flow.active)),
            Action::Declare(_) => outputs.iter().for_each(|&slot| state.set(slot, ZERO)),
            Action::Note(_) | Action::Probe(_) | Action::Barrier(_) => {}
            Action::Event => {
                let event = self.event_for(inputs[0]);
                self.events += 1;
                self.state.set(outputs[0], Lanes::Same(event));
            }
            Action::Fence => std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst),

            Action::Switch(cases) => {
                let address = flow.address - 1;
                self.switch(inputs[0], cases);
                self.after_jump(address, *loc)?;
            }
            &Action::Call(function) => self.call(function, *loc)?,
            Action::CallIndirect(signature) => self.call(self.callee(instruction, signature)?, *loc)?,
            Action::Return => {
                self.limit_steps(*loc)?;
                self.leave();
            }
            Action::Discard => self.discard(),
            Action::Unreachable => {
                return Err(self.fault("unreachable", *loc, "reached code that is marked as unreachable"));
            }
            _ => self.access(instruction),
        }
        Ok(())
    }

    /// The instructions that look at objects or at other lanes.
    #[inline(always)]
    fn access(&mut self, instruction: &Instruction) {
        let Instruction { action, inputs, outputs, loc, .. } = instruction;
        let (state, flow, active) = (&mut self.state, &self.flow, &self.flow.active);
        match action {
            &Action::Alloca(index) => state.set(outputs[0], Lanes::Same(state.alloca(index))),
            Action::Load(element) => state.load_vector(inputs, outputs, element.size(), active),
            Action::Store(element) => state.store_vector(inputs, element.size(), flow),
            Action::Move(extent) => {
                let from = (inputs.len() > 2).then(|| state.pointer(&inputs[2..]));
                state.move_bytes(&state.pointer(inputs), from.as_ref(), extent.size, flow);
            }
            &Action::Atomic(update, ty) => {
                let operands = [2, 3].map(|index| inputs.get(index).map_or(ZERO, |&slot| state.get(slot).clone()));
                let atomic =
                    Atomic { update, ty, pointer: state.pointer(inputs), operands, is_contended: self.is_contended };
                let old = if self.batches.is_reversed {
                    atomic.run_reversed(state, active)
                } else {
                    atomic.run(state, active)
                };
                outputs.iter().for_each(|&output| state.set(output, old.clone()));
            }
            Action::Collective(collective) => collective.run(state, instruction, &self.batches, active),
            Action::Image(image) => state.has_strayed |= !image.run(state, instruction, active),
            _ => self.convert_pointer(instruction),
        }
        if self.state.has_strayed && self.stray.is_none() {
            self.stray = Some((self.batch, self.users(*loc)));
        }
    }

    #[inline(never)]
    fn convert_pointer(&mut self, Instruction { action, inputs, outputs, .. }: &Instruction) {
        let State { registers, objects, rows, .. } = &mut self.state;
        for (index, &output) in outputs.iter().enumerate() {
            let input = |index: usize, lane| registers[inputs[index].index as usize].bits(lane, inputs[index].is_wide);
            let is_same = inputs.iter().all(|slot| registers[slot.index as usize].same().is_some());
            let value = rows.tabulate(&self.flow.active, output.is_wide, is_same, |lane| match *action {
                Action::ToInt(ty) => objects.address_of(input(0, lane), input(1, lane) as u32) & ty.mask(),
                Action::IsIn(space) => (input(0, lane) != 0 && objects.get(input(0, lane)).space == space).into(),
                Action::BytesLeft => objects.get(input(0, lane)).size.saturating_sub(input(1, lane) as u32).into(),
                Action::Descriptor => objects.descriptor(input(0, lane), input(1, lane) as u32),
                _ if index == 0 => objects.pointer_at(input(0, lane)).0,
                _ => objects.pointer_at(input(0, lane)).1.into(),
            });
            rows.set(&mut registers[output.index as usize], value);
        }
    }

    #[inline(never)]
    fn switch(&mut self, selector: Slot, cases: &Cases) {
        let target = |value: u64| match cases.targets.binary_search_by_key(&value, |case| case.0) {
            Ok(index) => cases.targets[index].1,
            Err(_) => cases.default,
        };
        let (values, active) = (self.state.get(selector).clone(), self.flow.active);
        if let Some(value) = values.same() {
            return self.flow.jump(target(value));
        }
        let targets =
            self.state.rows.tabulate(&active, false, false, |lane| target(values.bits(lane, selector.is_wide)).into());
        targets.partition(&active, false).for_each(|(target, lanes)| self.flow.park(target as Address, &lanes));
        self.state.rows.release(targets);
        self.flow.resume();
    }

    /// The function that an indirect call names.
    pub fn callee(&self, call: &Instruction, signature: &Signature) -> Result<u32> {
        let mut objects = self.state.get(call.inputs[0]).partition(&self.flow.active, true);
        let why = match (objects.next().map(|first| &self.state.objects.get(first.0).storage), objects.next()) {
            (_, Some(_)) => "and its neighbours call different functions through one pointer",
            (Some(&Storage::Function(index)), _)
                if self.program.functions[index as usize].signature.fits(signature) =>
            {
                return Ok(index);
            }
            (Some(Storage::Function(_)), _) => "calls a function through a pointer of another type",
            _ => "calls through a pointer that points to no function",
        };
        Err(self.fault("invalid-call", call.loc, why))
    }

    fn call(&mut self, index: u32, loc: Loc) -> Result<()> {
        let function = &self.program.functions[index as usize];
        self.limit_steps(loc)?;
        if self.callers.len() >= MAX_CALL_DEPTH {
            return Err(self.fault("limit-exceeded", loc, &format!("nests calls more than {MAX_CALL_DEPTH} deep")));
        }
        self.plan.check_memory(self.state.stack_size() as u64 + function.private_words(), self.batches.lanes(), loc)?;
        self.state.enter(index, function, &self.flow);
        self.callers.push(self.flow.enter(function.start));
        Ok(())
    }

    fn leave(&mut self) {
        self.state.leave(&self.program.functions);
        if let Some(caller) = self.callers.pop() {
            self.flow.leave(caller);
        }
    }

    /// Drops the active lanes, and leaves each call in which no others wait.
    fn discard(&mut self) {
        self.alive.remove(&self.flow.active);
        self.flow.resume();
        while self.flow.active.is_empty() && !self.callers.is_empty() {
            self.leave();
            self.flow.resume();
        }
    }

    #[inline(always)]
    fn after_jump(&mut self, from: Address, loc: Loc) -> Result<()> {
        self.limit_steps(loc)?;
        // Lanes are packed only while others wait.
        if self.flow.depth() > 0 {
            self.repack(from);
        }
        Ok(())
    }

    #[inline]
    fn limit_steps(&mut self, loc: Loc) -> Result<()> {
        if self.flow.has_headroom() { Ok(()) } else { self.check_progress(loc) }
    }

    /// Stops a run that was cancelled, or in which a lane has run more instructions than it may.
    #[cold]
    fn check_progress(&mut self, loc: Loc) -> Result<()> {
        self.settings.check_cancellation(self.users(loc))?;
        let Some(lane) = self.flow.overrun() else { return Ok(()) };
        let (who, limit) = (self.describe(lane), self.settings.max_steps);
        let unit = if self.program.operations.is_some() { "iterations" } else { "instructions" };
        let message = format!("{who} has run more than {limit} {unit}, and may be in an infinite loop");
        Err(Diagnostic::error("infinite-loop", self.users(loc), message)
            .help("raise the limit with --max-steps, or give 0 for none"))
    }

    /// An error that stops the run, blamed on the first active lane.
    #[cold]
    fn fault(&self, code: &'static str, loc: Loc, what: &str) -> Diagnostic {
        let who = self.describe(self.flow.active.lanes().next().unwrap_or(0));
        Diagnostic::error(code, self.users(loc), format!("{who} {what}"))
    }
}
