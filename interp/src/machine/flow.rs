//! Which lanes run, which wait, and how many instructions each has run.
//! Invariant: the active lanes are at a lower address than all that wait in the same call.

use super::linear::extended;
use super::mask::{Mask, selectors};
use super::pack::Origins;
use super::rows::Lanes;
use crate::code::Address;
use aclspv_ir::eval::{CHUNK, vectorised};
use std::ops::Range;

/// Even with no limit, a run is asked this often whether it is to go on.
const MAX_HEADROOM: u64 = 1 << 14;

pub struct Flow {
    /// Of the next instruction.
    pub address: Address,
    pub active: Mask,
    /// Within one call, from the highest address down.
    waiting: Vec<(Address, Mask)>,
    /// How many of those belong to the callers, or were left out of a pack.
    floor: usize,
    pub steps: Steps,
}

/// Counts are kept for the active lanes as one, and handed to each when the set changes.
pub struct Steps {
    pub recent: u64,
    /// By chunk and lane. It is empty where there is no limit.
    by_lane: Vec<[u64; CHUNK]>,
    /// `by_lane` has counts that are not 0.
    has_counts: bool,
    /// No lane passes the limit while `recent` stays within this.
    headroom: u64,
    limit: u64,
}

/// What is put aside of the flow while the active lanes are packed.
pub struct Outside {
    floor: usize,
    by_lane: Vec<[u64; CHUNK]>,
    headroom: u64,
}

impl Steps {
    /// Hands the recent count to the lanes that have been active.
    #[inline]
    fn settle<const N: usize>(&mut self, active: [&Mask; N]) {
        if self.by_lane.is_empty() || self.recent == 0 {
            return;
        }
        let (recent, by_lane) = (std::mem::take(&mut self.recent), &mut self.by_lane[..]);
        (self.headroom, self.has_counts) = (self.headroom.saturating_sub(recent), true);
        vectorised(
            #[inline(always)]
            move || {
                let mut spare = [0; CHUNK];
                for mask in active {
                    for (index, word) in mask.chunks() {
                        let (counts, selectors) = (&mut by_lane[index], selectors(word, &mut spare));
                        for lane in 0..CHUNK {
                            counts[lane] += recent & extended::<u64>(selectors[lane]);
                        }
                    }
                }
            },
        );
    }
}

impl Flow {
    /// A `limit` of 0 is none.
    pub fn new(lanes: usize, limit: u64) -> Flow {
        let by_lane = vec![[0; CHUNK]; if limit == 0 { 0 } else { lanes.div_ceil(CHUNK) }];
        let steps = Steps {
            recent: 0,
            by_lane,
            has_counts: false,
            headroom: 0,
            limit: if limit == 0 { u64::MAX } else { limit },
        };
        Flow { address: 0, active: Mask::first(0, lanes), waiting: Vec::new(), floor: 0, steps }
    }

    pub fn restart(&mut self, active: Mask) {
        let headroom = self.steps.limit.min(MAX_HEADROOM);
        (self.active, self.floor, self.steps.recent, self.steps.headroom) = (active, 0, 0, headroom);
        self.waiting.clear();
        if std::mem::take(&mut self.steps.has_counts) {
            self.steps.by_lane.fill([0; CHUNK]);
        }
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
            Some(&(lowest, _)) if lowest <= target => self.jump_past_others(target),
            _ => self.address = target,
        }
    }

    /// For a target at or beyond which other lanes of this call wait.
    fn jump_past_others(&mut self, target: Address) {
        self.steps.settle([&self.active]);
        if let Some((lowest, lanes)) = self.waiting.last()
            && *lowest == target
        {
            self.active.add(lanes);
            self.waiting.pop();
            self.address = target;
        } else {
            self.park(target, &{ self.active });
            self.resume();
        }
    }

    /// Sends the lanes in which `condition` holds to the first address, and the others to the second.
    #[inline]
    pub fn branch(&mut self, condition: &Lanes, [then, otherwise]: [Address; 2]) {
        match condition.same() {
            Some(bits) => self.jump(if bits != 0 { then } else { otherwise }),
            None => self.split(condition, then, otherwise),
        }
    }

    fn split(&mut self, condition: &Lanes, then: Address, otherwise: Address) {
        // Those that go to the lower address stay active.
        let leaving = condition.split_off(&mut self.active, then > otherwise);
        if self.active.is_empty() {
            self.active = leaving;
            return self.jump(then.max(otherwise));
        }
        if !leaving.is_empty() {
            self.steps.settle([&self.active, &leaving]);
            self.park(then.max(otherwise), &leaving);
        }
        self.jump(then.min(otherwise));
    }

    /// Makes lanes wait at an address.
    #[inline]
    pub fn park(&mut self, address: Address, lanes: &Mask) {
        let above = self.floor + self.waiting[self.floor..].partition_point(|entry| entry.0 > address);
        match self.waiting.get_mut(above) {
            Some(entry) if entry.0 == address => entry.1.add(lanes),
            _ => self.waiting.insert(above, (address, *lanes)),
        }
    }

    /// Runs the lanes that wait at the lowest address. With none in this call, it leaves no lane active.
    pub fn resume(&mut self) {
        self.steps.settle([&self.active]);
        match self.waiting[self.floor..].last() {
            Some(next) => {
                (self.address, self.active) = (next.0, next.1);
                self.waiting.pop();
            }
            None => self.active = self.active.none(),
        }
    }

    /// Gives what [`Self::leave`] needs to come back.
    pub fn enter(&mut self, start: Address) -> (Address, usize) {
        (std::mem::replace(&mut self.address, start), std::mem::replace(&mut self.floor, self.waiting.len()))
    }

    pub fn leave(&mut self, caller: (Address, usize)) {
        (self.address, self.floor) = caller;
    }

    /// Makes the active lanes the first ones. Those that wait are out of sight until [`Self::unpack`].
    pub fn pack(&mut self, origins: &Origins) -> Outside {
        self.steps.settle([&self.active]);
        self.active = origins.packed();
        let mut counts = vec![[0; CHUNK]; self.steps.by_lane.len().min(self.active.end() / CHUNK)];
        origins.gather_row(&self.steps.by_lane, &mut counts);
        Outside {
            floor: std::mem::replace(&mut self.floor, self.waiting.len()),
            by_lane: std::mem::replace(&mut self.steps.by_lane, counts),
            headroom: self.steps.headroom,
        }
    }

    /// Puts the packed lanes back among the others, and runs whichever are then at the lowest address.
    pub fn unpack(&mut self, outside: Outside, origins: &Origins) {
        self.steps.settle([&self.active]);
        let counts = std::mem::replace(&mut self.steps.by_lane, outside.by_lane);
        origins.scatter_row(&mut self.steps.by_lane, &counts);
        self.steps.headroom = self.steps.headroom.min(outside.headroom);
        let waiting = self.waiting.split_off(std::mem::replace(&mut self.floor, outside.floor));
        for (address, lanes) in waiting.into_iter().chain([(self.address, self.active)]) {
            self.park(address, &origins.spread(&lanes));
        }
        self.resume();
    }

    /// Whether it is too early to ask for an [`overrun`](Self::overrun).
    #[inline]
    pub fn has_headroom(&self) -> bool {
        self.steps.recent < self.steps.headroom
    }

    /// A lane that has run more instructions than it may.
    pub fn overrun(&mut self) -> Option<usize> {
        self.steps.settle([&self.active]);
        let counts = self.steps.by_lane.as_flattened();
        let most = counts.iter().copied().max().unwrap_or(0);
        (self.steps.recent, self.steps.headroom) = (0, self.steps.limit.saturating_sub(most).min(MAX_HEADROOM));
        counts.iter().position(|&count| count > self.steps.limit)
    }
}
