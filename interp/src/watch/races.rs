//! Finds data races in local memory, global memory and images. Lanes run in lock step, which hides a missing barrier,
//! so the order of execution says nothing. What counts is whether a barrier came between two accesses. A clock that
//! ticks at each barrier tells that.

use super::access::{Access, Kind, byte_written};
use super::findings::{Culprits, Findings};
use super::history::{Clock, Conflict, History, Mark, Order};
use super::images::describe_texel;
use crate::c_types::Goal;
use crate::code::{Instruction, Scope};
use crate::machine::Machine;
use crate::machine::objects::Storage;
use aclspv_common::Diagnostic;
use aclspv_dialects::gpu::{FENCE_GLOBAL, FENCE_IMAGE, FENCE_LOCAL};
use aclspv_ir::Space;

/// A fence and then an atomic write publish what came before. That is taken to order it before whatever follows a
/// later atomic, on any address, so a lock or a counter of finished groups gets no report.
#[derive(Clone, Copy)]
struct Batch {
    start: Clock,
    published: Clock,
}

pub struct Races {
    histories: Vec<History>,
    /// For each object that exists before the run, its history. It has none if nothing can write to it.
    history_of: Vec<Option<usize>>,
    clock: Clock,
    /// One each for local memory, global memory and images.
    orders: [Order; 3],
    batches: Vec<Batch>,
    /// The memory that fences have named since the last barrier, which then orders it too.
    fenced: u64,
    /// The time of this batch's last fence.
    last_fence: Clock,
    /// What this batch had published when it last ran an atomic.
    acquired: Option<Clock>,
}

impl Races {
    pub fn new(machine: &Machine) -> Races {
        let histories = machine.plan.objects.all.iter().map(|_| History::default()).collect();
        let subgroup_shift = machine.batches.subgroup_size.ilog2();
        let (orders, batches) = ([(); 3].map(|()| Order { subgroup_shift, ..Order::default() }), Vec::new());
        let history_of = super::written::histories(machine);
        Races { histories, history_of, clock: 0, orders, batches, fenced: 0, last_fence: 0, acquired: None }
    }

    fn tick(&mut self) -> Clock {
        self.clock = self.clock.saturating_add(1);
        self.clock
    }

    pub fn start(&mut self) {
        let start = self.tick();
        // What the sub-groups of earlier batches have left is before `start`, and so says nothing more.
        for (order, floor) in self.orders.iter_mut().zip([0, start, start]) {
            (order.floor, order.group) = (floor, start);
        }
        self.batches.push(Batch { start, published: 0 });
        (self.fenced, self.last_fence, self.acquired) = (0, 0, None);
    }

    fn flags(machine: &Machine, instruction: &Instruction) -> u64 {
        machine.flow.active.lanes().next().map_or(0, |lane| machine.state.bits(instruction.inputs[0], lane))
    }

    pub fn fence(&mut self, machine: &Machine, instruction: &Instruction) {
        self.fenced |= Races::flags(machine, instruction);
        self.last_fence = self.tick();
    }

    pub fn barrier(&mut self, machine: &Machine, instruction: &Instruction, scope: Scope) {
        let (own, now) = (Races::flags(machine, instruction), self.tick());
        let flags = own | if scope == Scope::Group { std::mem::take(&mut self.fenced) } else { self.fenced };
        if own & FENCE_GLOBAL != 0 {
            self.last_fence = now;
        }
        let fences = [FENCE_LOCAL, FENCE_GLOBAL, FENCE_GLOBAL | FENCE_IMAGE];
        for (order, _) in self.orders.iter_mut().zip(fences).filter(|(_, fence)| flags & fence != 0) {
            match scope {
                Scope::Group => order.group = now,
                Scope::Subgroup => {
                    machine.flow.active.lanes().for_each(|lane| order.subgroups[lane >> order.subgroup_shift] = now)
                }
            }
        }
    }

    /// Whether an object can have races.
    pub fn watches(&self, number: u64) -> bool {
        matches!(self.history_of.get(number as usize), Some(Some(_)))
    }

    /// With `is_for_group`, the access is a group copy's.
    #[inline]
    pub fn check(
        &mut self,
        machine: &Machine,
        instruction: &Instruction,
        access: &Access,
        is_for_group: bool,
        findings: &mut Findings,
    ) {
        let Some(&Some(history)) = self.history_of.get(access.number as usize) else { return };
        let is_atomic = matches!(access.kind, Kind::AtomicRead | Kind::AtomicWrite);
        let mark = Mark::new(self.clock, findings.sites.address(machine), is_atomic);
        let order = match access.object.storage {
            Storage::Image(_) => &mut self.orders[2],
            _ => &mut self.orders[usize::from(access.object.space != Space::Local)],
        };
        order.is_for_group = is_for_group;
        let mut conflicts = Vec::new();
        self.histories[history].record(access, mark, order, &mut conflicts);
        conflicts.dedup_by_key(|conflict| (conflict.lane, conflict.earlier.site()));
        for conflict in conflicts {
            if !self.is_published(conflict.earlier) && !conflict.writes_the_same(machine, instruction, access, mark) {
                self.report(machine, access, &conflict, is_for_group, findings);
            }
        }
        if is_atomic && let Some(batch) = self.batches.last_mut() {
            if access.kind.writes() {
                batch.published = self.last_fence;
            }
            self.acquired = Some(batch.published);
        }
    }

    fn batch_of(&self, mark: Mark) -> usize {
        self.batches.partition_point(|batch| batch.start <= mark.clock()) - 1
    }

    fn is_published(&self, mark: Mark) -> bool {
        self.acquired.is_some_and(|own| match self.batch_of(mark) {
            batch if batch + 1 == self.batches.len() => mark.clock() < own,
            batch => mark.clock() < self.batches[batch].published,
        })
    }

    fn report(
        &self,
        machine: &Machine,
        access: &Access,
        conflict: &Conflict,
        is_for_group: bool,
        findings: &mut Findings,
    ) {
        let (earlier, here) = (conflict.earlier, findings.sites.address(machine));
        let detail = |address| u64::from(findings.line(address)) << 32 | u64::from(access.object.variable);
        let (own, mirrored) = (detail(earlier.site()), detail(here));
        // The same two lines in the other order are the same race.
        if findings.recount(earlier.site(), ("data-race", mirrored)) {
            return;
        }
        findings.add(machine, ("data-race", own), Culprits(conflict.lane, 1), |loc| {
            let (batch, batches) = (self.batch_of(earlier) as u64, &machine.batches);
            let who = if is_for_group { "this group copy".into() } else { machine.describe(conflict.lane) };
            let other = batches.describe(batch, earlier.lane());
            let what = match (&access.object.storage, access.place(machine, conflict.lane)) {
                (Storage::Image(image), _) => describe_texel(image, conflict.offset),
                (_, Some(place)) if place.is_exact => place.path,
                _ => match machine.place(access.object, conflict.offset, Goal::Block(0)) {
                    Some(place) => place.path,
                    None => format!("it at offset {}", conflict.offset),
                },
            };
            let name = machine.program.variables[access.object.variable as usize].describe();
            let message = format!("data race on {name}: {who} {} {what}", access.kind.verb());
            let is_same_group =
                batch == machine.batch && earlier.lane() / batches.group_size == conflict.lane / batches.group_size;
            let advice = match access.object.space {
                _ if !is_same_group => "they are in different work-groups, which no barrier orders",
                _ if matches!(access.object.storage, Storage::Image(_)) => {
                    "no barrier(CLK_IMAGE_MEM_FENCE) comes between them"
                }
                Space::Local => "no barrier(CLK_LOCAL_MEM_FENCE) comes between them",
                _ => "no barrier(CLK_GLOBAL_MEM_FENCE) comes between them",
            };
            let before = format!("{other} {} it here", conflict.kind.verb());
            Diagnostic::error("data-race", loc, message)
                .note(machine.program.code[earlier.site() as usize].loc, before)
                .help(advice)
        });
    }
}

impl Conflict {
    /// Whether both write, and the same bytes, so that their order cannot matter.
    fn writes_the_same(&self, machine: &Machine, instruction: &Instruction, access: &Access, now: Mark) -> bool {
        if (self.kind, access.kind) != (Kind::Write, Kind::Write) {
            return false;
        }
        let (other, start) = (self.earlier.lane(), access.offset.get::<u32>(self.lane));
        // A write of this very instruction is not in memory yet.
        let is_pending = self.earlier == now.in_lane(other) && access.lanes.contains(other);
        (0..access.size).all(|index| {
            let at = start.wrapping_add(index);
            let theirs =
                is_pending.then(|| at.wrapping_sub(access.offset.get(other))).filter(|&index| index < access.size);
            let before = match theirs {
                Some(index) => byte_written(machine, instruction, other, index),
                None => machine.state.peek(access.number, at, self.lane),
            };
            before == byte_written(machine, instruction, self.lane, index)
        })
    }
}
