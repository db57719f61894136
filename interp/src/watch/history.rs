//! What each word of an object remembers, to find races: its last plain write, two reads, and two atomic writes.
//! Invariant: a write that races with any earlier read races with one of those two reads. The same holds for the
//! two atomic writes.

use super::access::{Access, Kind};
use crate::code::Address;
use crate::machine::batch::MIN_SUBGROUP_SIZE;
use crate::machine::mask::MAX_LANES;
use aclspv_ir::eval::{CHUNK, ones};

/// It ticks at each batch, barrier and fence. It is never 0 at an access.
pub type Clock = u32;

/// An access, packed from the low end: its lane, whether it is atomic, its site and its clock. 0 is none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Mark(u64);

impl Mark {
    const ATOMIC: u64 = MAX_LANES as u64;
    const SITE: u32 = MAX_LANES.ilog2() + 1;

    pub fn new(clock: Clock, site: Address, is_atomic: bool) -> Mark {
        let site = site.min(u32::MAX >> Mark::SITE) << Mark::SITE;
        Mark(u64::from(clock) << 32 | u64::from(site) | if is_atomic { Mark::ATOMIC } else { 0 })
    }

    pub fn in_lane(self, lane: usize) -> Mark {
        Mark(self.0 | lane as u64)
    }

    pub fn lane(self) -> usize {
        self.0 as usize % MAX_LANES
    }

    pub fn is_atomic(self) -> bool {
        self.0 & Mark::ATOMIC != 0
    }

    pub fn site(self) -> Address {
        self.0 as u32 >> Mark::SITE
    }

    pub fn clock(self) -> Clock {
        (self.0 >> 32) as Clock
    }
}

/// What the barriers so far have ordered, in one kind of memory.
#[derive(Clone)]
pub struct Order {
    /// Accesses before this time belong to an earlier batch, which no barrier orders.
    /// It is 0 for local memory, which a batch has to itself.
    pub floor: Clock,
    /// All of this batch's accesses before this are ordered before what comes now.
    pub group: Clock,
    /// The same for the accesses of each sub-group.
    pub subgroups: [Clock; MAX_LANES / MIN_SUBGROUP_SIZE as usize],
    /// The logarithm of a sub-group's size.
    pub subgroup_shift: u32,
    /// What comes now is a group copy's, which any invocation may carry out. So no lane's own past is ordered before it.
    pub is_for_group: bool,
}

impl Default for Order {
    fn default() -> Order {
        Order { floor: 0, group: 0, subgroups: [0; _], subgroup_shift: CHUNK.ilog2(), is_for_group: false }
    }
}

impl Order {
    /// Whether the earlier access is ordered before what `lane` does now. The `&` and `|` spare this hot path branches.
    #[inline(always)]
    fn precedes(&self, mark: Mark, lane: usize) -> bool {
        let (clock, subgroup) = (mark.clock(), (lane % MAX_LANES) >> self.subgroup_shift);
        let is_in_subgroup = (mark.lane() >> self.subgroup_shift == subgroup) & (clock < self.subgroups[subgroup]);
        let is_own = (mark.lane() == lane) & !self.is_for_group;
        (clock == 0) | (clock >= self.floor) & ((clock < self.group) | is_own | is_in_subgroup)
    }
}

/// An earlier access that nothing orders before a lane's.
pub struct Conflict {
    pub lane: usize,
    pub earlier: Mark,
    /// What the earlier access did.
    pub kind: Kind,
    pub offset: u32,
}

/// The marks of one object. Each vector is empty until it is needed, and its untouched pages take no memory.
#[derive(Default)]
pub struct History {
    /// A cell is a word until the object is first accessed in smaller pieces, and a byte from then on.
    is_bytewise: bool,
    writes: Vec<u64>,
    reads: Pair,
    updates: Pair,
}

/// Two marks for each cell, of accesses that may happen together: two reads, or two atomic writes.
/// A new access replaces the first if it is ordered after that, and else the second.
#[derive(Default)]
struct Pair([Vec<u64>; 2]);

impl Pair {
    /// `None` while the cell has neither.
    #[inline(always)]
    fn at(&self, cell: usize) -> Option<[u64; 2]> {
        self.0[0].get(cell).filter(|&&first| first != 0).map(|&first| [first, self.0[1][cell]])
    }

    #[inline(always)]
    fn keep(&mut self, cell: usize, mark: Mark, order: &Order) {
        let [first, other] = &mut self.0;
        let kept = if order.precedes(Mark(first[cell]), mark.lane()) { first } else { other };
        kept[cell] = mark.0;
    }
}

impl History {
    /// Remembers an access, and adds the earlier ones that it conflicts with.
    pub fn record(&mut self, access: &Access, mark: Mark, order: &Order, conflicts: &mut Vec<Conflict>) {
        self.prepare(access);
        let shift = if self.is_bytewise { 0 } else { 2 };
        let History { writes, reads, updates, .. } = self;
        let mut meet = |earlier: u64, lane: usize, cell: usize, kinds: [Kind; 2]| {
            let earlier = Mark(earlier);
            if !order.precedes(earlier, lane) & !(earlier.is_atomic() & mark.is_atomic()) {
                let (kind, offset) = (kinds[usize::from(earlier.is_atomic())], (cell << shift) as u32);
                conflicts.push(Conflict { lane, earlier, kind, offset });
            }
        };
        if access.kind.writes() {
            each_cell(
                access,
                shift,
                writes.len(),
                #[inline(always)]
                |lane, cell| {
                    meet(writes[cell], lane, cell, WRITES);
                    if let Some([first, other]) = reads.at(cell) {
                        meet(first, lane, cell, READS);
                        meet(other, lane, cell, READS);
                    }
                    if mark.is_atomic() {
                        return updates.keep(cell, mark.in_lane(lane), order);
                    } else if let Some([first, other]) = updates.at(cell) {
                        meet(first, lane, cell, WRITES);
                        meet(other, lane, cell, WRITES);
                    }
                    writes[cell] = mark.in_lane(lane).0;
                },
            );
        } else {
            each_cell(
                access,
                shift,
                writes.len(),
                #[inline(always)]
                |lane, cell| {
                    meet(writes[cell], lane, cell, WRITES);
                    if let Some([first, other]) = updates.at(cell) {
                        meet(first, lane, cell, WRITES);
                        meet(other, lane, cell, WRITES);
                    }
                    reads.keep(cell, mark.in_lane(lane), order);
                },
            );
        }
    }

    /// Allocates the marks that this access needs, and splits words into bytes at the first access to part of one.
    fn prepare(&mut self, access: &Access) {
        let is_aligned =
            || access.align >= 4 || access.lanes.lanes().all(|lane| access.offset.get::<u32>(lane).is_multiple_of(4));
        let splits = !(self.is_bytewise || access.size.is_multiple_of(4) && is_aligned());
        self.is_bytewise |= splits;
        let cells = access.object.size.div_ceil(4) as usize * if self.is_bytewise { 4 } else { 1 };
        let reads = self.reads.0.iter_mut().map(|marks| (marks, !access.kind.writes()));
        let updates = self.updates.0.iter_mut().map(|marks| (marks, access.kind == Kind::AtomicWrite));
        for (marks, is_needed) in reads.chain(updates).chain([(&mut self.writes, true)]) {
            if marks.is_empty() && is_needed {
                *marks = vec![0; cells];
            } else if splits {
                *marks = marks.iter().flat_map(|&mark| [mark; 4]).collect();
            }
        }
    }
}

/// What a mark stands for, if it is plain and if it is atomic.
const WRITES: [Kind; 2] = [Kind::Write, Kind::AtomicWrite];
const READS: [Kind; 2] = [Kind::Read, Kind::AtomicRead];

/// Calls `visit` with each lane and each of the first `cells` that it touches.
#[inline(always)]
fn each_cell(access: &Access, shift: u32, cells: usize, mut visit: impl FnMut(usize, usize)) {
    // Two lanes stand for all that do the same to one place.
    let mut left = if access.offset.same().is_some() && access.kind != Kind::Write { 2 } else { MAX_LANES };
    let (span, mut spare) = (access.size as usize >> shift, [0u32; CHUNK]);
    for (index, word) in access.lanes.chunks() {
        let offsets = access.offset.chunk(index, &mut spare);
        for lane in ones(word) {
            let first = offsets[lane] as usize >> shift;
            for cell in first..cells.min(first + span) {
                visit(index * CHUNK + lane, cell);
            }
            left -= 1;
            if left == 0 {
                return;
            }
        }
    }
}
