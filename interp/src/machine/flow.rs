//! Which lanes run, which wait, and how many instructions each has run.
//! Invariant: the active lanes are at a lower address than all that wait in the same call.

use super::mask::{Mask, ones};
use crate::code::Address;
use aclspv_ir::eval::CHUNK;
use std::ops::Range;

/// Even with no limit, a run is asked this often whether it is to go on.
const MAX_HEADROOM: u64 = 1 << 14;

pub struct Flow {
    /// Of the next instruction.
    pub address: Address,
    pub active: Mask,
    /// Within one call, from the highest address down.
    waiting: Vec<(Address, Mask)>,
    /// How many of those belong to the callers.
    floor: usize,
    pub steps: Steps,
}

/// Counts are kept for the active lanes as one, and handed to each when the set changes.
pub struct Steps {
    pub recent: u64,
    by_lane: Vec<u64>,
    /// No lane passes the limit while `recent` stays within this.
    headroom: u64,
    limit: u64,
}

impl Flow {
    /// A `limit` of 0 is none.
    pub fn new(lanes: usize, limit: u64) -> Flow {
        let by_lane = vec![0; if limit == 0 { 0 } else { lanes.next_multiple_of(CHUNK) }];
        let steps = Steps { recent: 0, by_lane, headroom: 0, limit: if limit == 0 { u64::MAX } else { limit } };
        Flow { address: 0, active: Mask::first(0, lanes), waiting: Vec::new(), floor: 0, steps }
    }

    pub fn restart(&mut self, active: Mask) {
        let headroom = self.steps.limit.min(MAX_HEADROOM);
        (self.active, self.floor, self.steps.recent, self.steps.headroom) = (active, 0, 0, headroom);
        self.waiting.clear();
        self.steps.by_lane.fill(0);
    }

    /// How many sets of lanes wait, in all calls.
    #[inline]
    pub fn depth(&self) -> usize {
        self.waiting.len()
    }

    /// How many of them wait in the callers.
    pub fn floor(&self) -> usize {
        self.floor
    }

    /// Where a lane waits, and how many sets of lanes have waited longer.
    pub fn waiting_place(&self, lane: usize) -> Option<(Address, usize)> {
        self.waiting.iter().position(|entry| entry.1.contains(lane)).map(|index| (self.waiting[index].0, index))
    }

    #[inline]
    pub fn any_waits_in(&self, range: &Range<Address>) -> bool {
        let addresses = self.waiting[self.floor..].iter().rev().map(|entry| entry.0);
        addresses.take_while(|&address| address < range.end).any(|address| address >= range.start)
    }

    #[inline]
    pub fn jump(&mut self, target: Address) {
        match self.waiting[self.floor..].last() {
            Some(&(lowest, _)) if lowest <= target => {
                self.park(target, self.active);
                self.resume();
            }
            _ => self.address = target,
        }
    }

    /// Makes lanes wait at an address.
    pub fn park(&mut self, address: Address, lanes: Mask) {
        let above = self.floor + self.waiting[self.floor..].partition_point(|entry| entry.0 > address);
        match self.waiting.get_mut(above) {
            Some(entry) if entry.0 == address => entry.1.add(&lanes),
            _ => self.waiting.insert(above, (address, lanes)),
        }
    }

    /// Runs the lanes that wait at the lowest address. With none in this call, it leaves no lane active.
    pub fn resume(&mut self) {
        self.settle_steps();
        let next = if self.waiting.len() > self.floor { self.waiting.pop() } else { None };
        (self.address, self.active) = next.unwrap_or((self.address, self.active.none()));
    }

    /// Gives what [`Self::leave`] needs to come back.
    pub fn enter(&mut self, start: Address) -> (Address, usize) {
        (std::mem::replace(&mut self.address, start), std::mem::replace(&mut self.floor, self.waiting.len()))
    }

    pub fn leave(&mut self, caller: (Address, usize)) {
        (self.address, self.floor) = caller;
    }

    fn settle_steps(&mut self) {
        let recent = std::mem::take(&mut self.steps.recent);
        self.steps.headroom = self.steps.headroom.saturating_sub(recent);
        for (counts, &word) in self.steps.by_lane.chunks_exact_mut(CHUNK).zip(self.active.words()) {
            match word {
                u32::MAX => counts.iter_mut().for_each(|count| *count += recent),
                _ => ones(word).for_each(|lane| counts[lane] += recent),
            }
        }
    }

    /// Whether it is too early to ask for an [`overrun`](Self::overrun).
    #[inline]
    pub fn has_headroom(&self) -> bool {
        self.steps.recent < self.steps.headroom
    }

    /// A lane that has run more instructions than it may.
    pub fn overrun(&mut self) -> Option<usize> {
        self.settle_steps();
        let most = self.steps.by_lane.iter().copied().max().unwrap_or(0);
        self.steps.headroom = self.steps.limit.saturating_sub(most).min(MAX_HEADROOM);
        self.steps.by_lane.iter().position(|&count| count > self.steps.limit)
    }
}
