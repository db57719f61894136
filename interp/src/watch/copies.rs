//! Follows the copies that a work-group makes together. The library carries one out at once, but a device may do so at
//! any time up to the wait for it. Until then its target is not to be touched, and its source not to be changed.

use super::access::Access;
use super::check::check_convergence;
use super::findings::{Culprits, Findings};
use crate::code::{Address, Slot};
use crate::machine::Machine;
use crate::machine::objects::Storage;
use aclspv_common::Diagnostic;
use std::ops::Range;

/// The most events of one wait that are looked at.
const MAX_EVENTS: u64 = 1 << 10;
const EVENT_SIZE: u32 = 4;

/// The group copies of one batch that are under way.
#[derive(Default)]
pub struct Copies {
    running: Option<Copy>,
    unwaited: Vec<Copy>,
}

struct Copy {
    site: Address,
    event: u64,
    /// The source and the target. One is global and one is local, so they are two objects.
    ends: [End; 2],
}

#[derive(Default)]
struct End {
    object: u64,
    /// The bytes that the copy touches there. [`End::settle`] sorts them, and joins those that meet.
    ranges: Vec<Range<u32>>,
}

impl End {
    fn settle(&mut self) {
        self.ranges.sort_unstable_by_key(|range| range.start);
        self.ranges.dedup_by(|next, kept| {
            let joins = next.start <= kept.end;
            kept.end = if joins { kept.end.max(next.end) } else { kept.end };
            joins
        });
    }

    fn overlaps(&self, other: Range<u32>) -> bool {
        let first = self.ranges.partition_point(|range| range.end <= other.start);
        self.ranges.get(first).is_some_and(|range| range.start < other.end)
    }
}

impl Copies {
    /// Whether the accesses that are being made are a copy's.
    pub fn is_running(&self) -> bool {
        self.running.is_some()
    }

    pub fn start(&mut self, machine: &Machine, arguments: &[Slot], findings: &mut Findings) {
        if check_convergence(machine, "copy-divergence", "group copy", findings) {
            let of = |lane| Vec::from_iter(arguments.iter().map(|&slot| machine.state.bits(slot, lane)));
            check_agreement(machine, of, "give this group copy different arguments", findings);
        }
        self.running = Some(Copy { site: machine.flow.address, event: 0, ends: Default::default() });
    }

    /// The copy has run, and is about to get its event.
    pub fn give_event(&mut self, machine: &Machine, given: Slot) {
        let Some(mut copy) = self.running.take() else { return };
        copy.event = machine.event_for(given);
        copy.ends.iter_mut().for_each(End::settle);
        self.unwaited.push(copy);
    }

    /// The inputs are the number of events, and a pointer to them.
    pub fn wait(&mut self, machine: &Machine, inputs: &[Slot], findings: &mut Findings) {
        let (state, &[count, object, offset]) = (&machine.state, inputs) else { return };
        let events_of = |lane: usize| {
            let (object, start) = (state.bits(object, lane), state.bits(offset, lane) as u32);
            let byte = |at: u32| u64::from(state.peek(object, start.wrapping_add(at), lane));
            let event =
                |index: u64| (0..EVENT_SIZE).rfold(0, |bits, at| bits << 8 | byte(index as u32 * EVENT_SIZE + at));
            Vec::from_iter((0..state.bits(count, lane).min(MAX_EVENTS)).map(event))
        };
        let Some(first) = machine.flow.active.lanes().next() else { return };
        let agree = check_agreement(machine, events_of, "wait for different events", findings);
        let is_unknown = |event: &u64| self.unwaited.iter().all(|copy| copy.event != *event);
        if let Some(index) = events_of(first).iter().position(is_unknown).filter(|_| agree) {
            findings.add(machine, ("invalid-event", 0), Culprits(first, 1), |loc| {
                let message = format!("event {index} of this wait is not that of a group copy which is under way");
                Diagnostic::error("invalid-event", loc, message)
                    .help("only a copy gives an event, and a wait uses it up")
            });
        }
        for events in machine.flow.active.lanes().take(if agree { 1 } else { usize::MAX }).map(events_of) {
            self.unwaited.retain(|copy| !events.contains(&copy.event));
        }
    }

    /// The kernel is about to end.
    pub fn finish(&mut self, machine: &Machine, findings: &mut Findings) {
        for copy in self.unwaited.drain(..) {
            findings.add_at(machine, copy.site, ("unwaited-copy", 0), Culprits(0, 1), |loc| {
                let message = format!("the work-group of {} ends without waiting for this copy", machine.describe(0));
                Diagnostic::error("unwaited-copy", loc, message).help("pass its event to wait_group_events")
            });
        }
    }

    /// Gives whether the access races with a copy that is under way.
    #[inline]
    pub fn meets(&mut self, machine: &Machine, access: &Access, findings: &mut Findings) -> bool {
        (self.running.is_some() || !self.unwaited.is_empty())
            && matches!(access.object.storage, Storage::Shared(_))
            && self.compare(machine, access, findings)
    }

    fn compare(&mut self, machine: &Machine, access: &Access, findings: &mut Findings) -> bool {
        let range = |lane| access.offset.get(lane)..access.offset.get::<u32>(lane).saturating_add(access.size);
        if let Some(copy) = &mut self.running {
            let end = &mut copy.ends[usize::from(access.kind.writes())];
            end.object = access.number;
            end.ranges.extend(access.lanes.lanes().map(range));
        }
        let mut has_met = false;
        for copy in &self.unwaited {
            // A read races only with the copy's target, and a write with its source too.
            let ends = copy.ends.iter().zip(["read", "write"]).skip(usize::from(!access.kind.writes()));
            for (end, verb) in ends.filter(|(end, _)| end.object == access.number) {
                let lanes = access.lanes.filter(|lane| end.overlaps(range(lane)));
                let Some(culprits @ Culprits(lane, _)) = Culprits::of(&lanes) else { continue };
                let detail = u64::from(findings.line(copy.site)) << 32 | u64::from(access.object.variable);
                findings.add(machine, ("data-race", detail), culprits, |loc| {
                    let name = machine.program.variables[access.object.variable as usize].describe();
                    Diagnostic::error("data-race", loc, format!("data race on {name}: {}", access.tell(machine, lane)))
                        .note(
                            machine.program.code[copy.site as usize].loc,
                            format!("this group copy may still {verb} it"),
                        )
                        .help("no wait_group_events for the copy's event comes between them")
                });
                has_met = true;
            }
        }
        has_met
    }
}

/// Reports that two invocations `differ`, unless all have the same values. Gives whether they have.
fn check_agreement(machine: &Machine, of: impl Fn(usize) -> Vec<u64>, differ: &str, findings: &mut Findings) -> bool {
    let mut lanes = machine.flow.active.lanes();
    let Some((first, values)) = lanes.next().map(|lane| (lane, of(lane))) else { return true };
    let Some(other) = lanes.find(|&lane| of(lane) != values) else { return true };
    findings.add(machine, ("copy-divergence", 1), Culprits(other, 1), |loc| {
        let message = format!("{} and {} {differ}", machine.describe(first), machine.describe(other));
        Diagnostic::error("copy-divergence", loc, message).help("all of a work-group must pass the same")
    });
    false
}
