//! The ids of a batch's lanes, which are linear where they can be.
//! They are made from the ids within a group, which never change.

use super::batch::Batches;
use super::linear::{Block, Linear, PIECE};
use super::mask::Mask;
use super::rows::{Lanes, Rows};
use crate::code::Id;
use aclspv_ir::eval::vectorised;

pub struct Ids {
    batches: Batches,
    layout: Layout,
    local: [Lanes; 3],
    all: Mask,
    batch: u64,
    /// The id of the batch's first group.
    group: [u32; 3],
}

/// How the lanes of a batch form a [`Block`].
#[derive(Clone, Copy)]
enum Layout {
    /// A line of the block is a line of a group along x, and a plane is a group.
    ByGroup(Block),
    /// The groups have one dimension, and are no whole pieces. All their lanes form one line.
    Flat(Block),
    None,
}

impl Ids {
    /// Watchers look at one lane after another, which is faster in a row, so for them `allows_linear` is false.
    pub fn new(batches: Batches, allows_linear: bool, rows: &mut Rows) -> Ids {
        let (all, extents) = (Mask::first(batches.lanes(), batches.lanes()), batches.grid.local);
        let (width, is_flat) = (extents[0] as usize, extents[1] * extents[2] == 1);
        let by_group = Block::new([width, batches.group_size / width, batches.groups_each]).map(Layout::ByGroup);
        let flat = Block::new([batches.lanes().next_multiple_of(PIECE), 1, 1]).filter(|_| is_flat).map(Layout::Flat);
        let layout = by_group.or(flat).filter(|_| allows_linear && batches.lanes() > 1).unwrap_or(Layout::None);
        let along = |axis: usize| {
            let linear = match layout {
                Layout::ByGroup(block) if axis == 0 => Linear::new(0, [1, 0, 0], block),
                Layout::ByGroup(block) if extents[1] == 1 || extents[2] == 1 => Linear::new(0, [0, 1, 0], block),
                _ => None,
            };
            match linear {
                _ if extents[axis] == 1 => Lanes::Same(0),
                Some(linear) => Lanes::Linear(linear),
                None => rows.tabulate(&all, false, false, |lane| batches.local_id(lane)[axis].into()),
            }
        };
        Ids { batches, layout, local: [0, 1, 2].map(along), all, batch: 0, group: [0; 3] }
    }

    pub fn start(&mut self, batch: u64) {
        (self.batch, self.group) = (batch, self.batches.group_id(batch, 0));
    }

    pub fn get(&self, id: Id, rows: &mut Rows) -> Lanes {
        let (batches, grid) = (&self.batches, &self.batches.grid);
        let (whole, subgroup_size) = (batches.seen().whole, batches.subgroup_size);
        let mut each = |id: &dyn Fn(usize) -> u64| rows.tabulate(&self.all, false, false, id);
        match id {
            Id::Global(axis) => self.scaled_group(axis, whole.local[axis], &self.local[axis], rows),
            Id::Group(axis) => self.scaled_group(axis, 1, &Lanes::Same(0), rows),
            Id::Local(axis) => self.local[axis].clone(),
            Id::LocalSize(axis) => Lanes::Same(grid.local[axis].into()),
            Id::EnqueuedSize(axis) => Lanes::Same(whole.local[axis].into()),
            Id::GlobalSize(axis) => Lanes::Same(whole.global[axis].into()),
            Id::GroupCount(axis) => Lanes::Same(whole.groups()[axis].into()),
            Id::Offset(axis) => Lanes::Same(grid.offset[axis].into()),
            Id::Dimensions => Lanes::Same(grid.dimensions.into()),
            Id::Linear => each(&|lane| batches.linear_id(self.batch, lane)),
            Id::InGroup => each(&|lane| (lane % batches.group_size) as u64),
            Id::Subgroup => each(&|lane| (lane % batches.group_size / subgroup_size) as u64),
            Id::InSubgroup => each(&|lane| (lane % batches.group_size % subgroup_size) as u64),
            Id::SubgroupCount => Lanes::Same(batches.group_size.div_ceil(subgroup_size) as u64),
            Id::SubgroupSize => Lanes::Same(subgroup_size as u64),
        }
    }

    /// The group's id along an axis, times `scale`, plus `addend`.
    fn scaled_group(&self, axis: usize, scale: u32, addend: &Lanes, rows: &mut Rows) -> Lanes {
        let (batches, groups) = (&self.batches, self.batches.grid.groups());
        let (mut group, first) = (self.group, batches.seen().first_group[axis]);
        if (batches.groups_each == 1 || groups[axis] == 1)
            && let Some(addend) = addend.same()
        {
            return Lanes::Same(u64::from((first + group[axis]) * scale) + addend);
        }
        if let Some(linear) = self.linear(axis, (first + group[axis]).wrapping_mul(scale), scale, addend) {
            return linear.into_lanes(false);
        }
        let mut ids = addend.clone();
        for lanes in rows.own::<u32>(&mut ids).as_flattened_mut().chunks_mut(batches.group_size) {
            let start = (first + group[axis]).wrapping_mul(scale);
            vectorised(|| lanes.iter_mut().for_each(|id| *id = id.wrapping_add(start)));
            for (id, count) in group.iter_mut().zip(groups) {
                *id = if *id + 1 == count { 0 } else { *id + 1 };
                if *id != 0 {
                    break;
                }
            }
        }
        ids
    }

    /// What [`Self::scaled_group`] gives, if it is linear. `start` is the first group's part of it.
    fn linear(&self, axis: usize, start: u32, scale: u32, addend: &Lanes) -> Option<Linear> {
        let (batches, start) = (&self.batches, i32::try_from(start).ok()?);
        let is_in_one_line =
            u64::from(self.group[0]) + batches.groups_in(self.batch) as u64 <= batches.grid.groups()[0].into();
        let step = if axis == 0 && batches.groups_each > 1 { i32::try_from(scale).ok()? } else { 0 };
        match (self.layout, addend) {
            _ if !is_in_one_line => None,
            (Layout::ByGroup(block), Lanes::Same(0)) => Linear::new(start, [0, 0, step], block),
            (Layout::ByGroup(block), Lanes::Linear(local)) => Linear::new(start, [0, 0, step], block)?.plus(local),
            // Only the global id counts up through all the groups.
            (Layout::Flat(block), _) if axis == 0 && scale as usize == batches.group_size => {
                Linear::new(start, [1, 0, 0], block)
            }
            _ => None,
        }
    }
}
