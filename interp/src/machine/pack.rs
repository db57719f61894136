//! Packs the lanes that are still in a loop into the first chunks, so that an iteration costs as much as they are many.
//!
//! ```text
//! lanes of the batch   . a . . | b . . c | . . d .
//! packed               a b c d
//! ```
//!
//! The registers that the loop shares with the code around it are put aside, and packed copies take their places. When the
//! last lane has left the loop, they come back with its results. A pack that thins out is packed again, so packs nest.
//! Invariant: lanes keep their order, and so do their stores and atomics. Each lane runs the same instructions as unpacked.

use super::Machine;
use super::flow::Outside;
use super::mask::Mask;
use super::rows::{Lanes, Rows, ZERO};
use super::state::State;
use crate::code::{Address, Loop};
use aclspv_ir::eval::{CHUNK, Word};

/// Moving a chunk of a row takes about as long as this many instructions on it.
const MOVE_COST: usize = 3;
/// Packing the masks and the counts of steps costs as much as moving this many rows.
const FIXED_MOVES: usize = 4;
/// Each pack holds a copy of the private memory, so there is none where that has more words than this.
const MAX_WORDS: usize = 512;

/// What is put aside while a loop runs packed.
pub struct Pack<'a> {
    looped: &'a Loop,
    /// How many calls were in progress.
    depth: usize,
    origins: Origins,
    flow: Outside,
    /// One for each register that the loop carries.
    registers: Vec<Lanes>,
    words: Vec<Lanes>,
    groups: Option<Lanes>,
    /// What [`Rows::narrow_to`] gave.
    extent: Mask,
}

/// Where the packed lanes came from.
pub struct Origins {
    pub mask: Mask,
    /// The lanes of `mask`, in their order.
    pub lanes: Vec<u16>,
}

impl<'a> Machine<'a> {
    /// Packs or unpacks lanes, if it is time to. The active ones have just come from the jump at `from`.
    #[inline(never)]
    pub(super) fn repack(&mut self, from: Address) {
        if self.flow.address <= from {
            if let Some(looped) = self.loop_worth_packing(from) {
                self.pack(looped);
            }
            return;
        }
        // The active lanes are the hindmost, so all others have left the loop too.
        while let Some(pack) =
            self.packs.pop_if(|pack| self.flow.address > pack.looped.end && self.callers.len() == pack.depth)
        {
            self.unpack(pack);
        }
    }

    /// The lane of the batch that a lane stands for.
    pub(super) fn unpacked(&self, lane: usize) -> usize {
        self.packs.iter().rfold(lane, |lane, pack| pack.origins.lanes[lane].into())
    }

    /// Nobody knows how long a loop will go on. So it is packed once its empty lanes have wasted as much time as
    /// packing takes, which at worst doubles that waste.
    fn loop_worth_packing(&mut self, end: Address) -> Option<&'a Loop> {
        let (loops, active) = (&self.program.loops, &self.flow.active);
        let occupied = active.occupied().count_ones() as usize;
        if occupied < 2 {
            return None;
        }
        let needed = (active.count() as usize).div_ceil(CHUNK);
        // Each pack is a quarter smaller than the one around it, so there are few.
        if 4 * needed > 3 * occupied {
            return None;
        }
        let index = loops.binary_search_by_key(&(end, self.flow.address), |it| (it.end, it.head)).ok()?;
        let looped = &loops[index];
        let words = if looped.reaches_memory { &self.state.words[..] } else { &[] };
        if words.len() > MAX_WORDS || self.flow.any_waits_in(&(looped.head..end + 1)) {
            return None;
        }
        self.wasted[index] += (occupied - needed) * (end - looped.head) as usize;

        // A word moves in and out again.
        let (mut moves, mut has_linear) = (FIXED_MOVES + 2 * words.len(), false);
        for carried in &looped.carried {
            let value = self.state.get(carried.slot);
            moves += usize::from(value.same().is_none()) + usize::from(carried.is_result);
            has_linear |= matches!(value, Lanes::Linear(_));
        }
        // A linear value becomes a row, which is slower in every iteration.
        if self.wasted[index] < MOVE_COST * moves * needed || has_linear && 4 * needed > occupied {
            return None;
        }
        self.wasted[index] = 0;
        Some(looped)
    }

    fn pack(&mut self, looped: &'a Loop) {
        let origins = Origins::of(self.flow.active);
        let State { registers, words, groups, rows, .. } = &mut self.state;
        let mut exchange = |value: &mut Lanes, is_wide| {
            let packed = origins.gather(rows, value, is_wide);
            std::mem::replace(value, packed)
        };
        let slots = looped.carried.iter().map(|carried| carried.slot);
        let registers = slots.map(|slot| exchange(&mut registers[slot.index as usize], slot.is_wide)).collect();
        let words = if looped.reaches_memory { &mut words[..] } else { &mut [] };
        let words = words.iter_mut().map(|word| exchange(word, false)).collect();
        let groups = groups.as_mut().map(|groups| exchange(groups, false));
        let flow = self.flow.pack(&origins);
        let extent = rows.narrow_to(self.flow.active);
        self.packs.push(Pack { looped, depth: self.callers.len(), origins, flow, registers, words, groups, extent });
    }

    fn unpack(&mut self, pack: Pack) {
        let State { registers, words, groups, rows, .. } = &mut self.state;
        rows.narrow_to(pack.extent);
        let mut restore = |value: &mut Lanes, outer, is_wide, is_result| {
            let packed = std::mem::replace(value, outer);
            if is_result {
                pack.origins.scatter(rows, value, &packed, is_wide);
            }
            rows.release(packed);
        };
        for (carried, outer) in pack.looped.carried.iter().zip(pack.registers) {
            restore(&mut registers[carried.slot.index as usize], outer, carried.slot.is_wide, carried.is_result);
        }
        for (word, outer) in words.iter_mut().zip(pack.words) {
            restore(word, outer, false, true);
        }
        if let (Some(groups), Some(outer)) = (groups, pack.groups) {
            restore(groups, outer, false, false);
        }
        self.flow.unpack(pack.flow, &pack.origins);
    }
}

impl Origins {
    fn of(mask: Mask) -> Origins {
        let mut lanes = Vec::with_capacity(mask.capacity());
        mask.lanes().for_each(|lane| lanes.push(lane as u16));
        Origins { mask, lanes }
    }

    /// The packed lanes, all of them.
    pub fn packed(&self) -> Mask {
        Mask::first(self.lanes.len(), self.mask.capacity())
    }

    /// Where some of the packed lanes came from.
    pub fn spread(&self, packed: &Mask) -> Mask {
        let mut lanes = 0..;
        self.mask.filter(|_| lanes.next().is_some_and(|lane| packed.contains(lane)))
    }

    pub fn gather_row<W: Word>(&self, outer: &[[W; CHUNK]], packed: &mut [[W; CHUNK]]) {
        for (value, &origin) in packed.as_flattened_mut().iter_mut().zip(&self.lanes) {
            *value = outer.as_flattened()[usize::from(origin)];
        }
    }

    pub fn scatter_row<W: Word>(&self, outer: &mut [[W; CHUNK]], packed: &[[W; CHUNK]]) {
        for (&value, &origin) in packed.as_flattened().iter().zip(&self.lanes) {
            outer.as_flattened_mut()[usize::from(origin)] = value;
        }
    }

    fn gather(&self, rows: &mut Rows, outer: &Lanes, is_wide: bool) -> Lanes {
        match outer {
            Lanes::Same(_) => outer.clone(),
            _ if rows.is_stale(outer, is_wide) => ZERO,
            _ if is_wide => self.gather_words::<u64>(rows, outer),
            _ => self.gather_words::<u32>(rows, outer),
        }
    }

    fn gather_words<W: Word>(&self, rows: &mut Rows, outer: &Lanes) -> Lanes {
        let [packed] = rows.build_several::<W, 1>(|rows, [packed]| {
            rows.with_row(outer, &self.mask, |outer| self.gather_row(outer, packed));
        });
        Lanes::Row(packed)
    }

    fn scatter(&self, rows: &mut Rows, outer: &mut Lanes, packed: &Lanes, is_wide: bool) {
        if rows.is_stale(outer, is_wide) {
            rows.set(outer, ZERO);
        }
        // No packed value is linear.
        match packed {
            Lanes::Row(row) if is_wide => self.scatter_row(rows.own(outer), u64::row(row)),
            Lanes::Row(row) => self.scatter_row(rows.own(outer), u32::row(row)),
            _ => rows.blend(outer, packed, is_wide, &self.mask),
        }
    }
}
