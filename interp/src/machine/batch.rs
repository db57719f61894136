//! How a launch is cut into batches, and which invocation each lane is.
//! A batch is one work-group, or several, each with its own local memory.

use super::mask::{MAX_LANES, Mask};
use aclspv_common::diagnostic::Result;
use aclspv_device::{Dispatch, Grid, Within, refusal};

/// Rows of this many lanes hide the cost of dispatch, and a kernel's worth of them stays in the cache.
const WANTED_LANES: usize = 256;

pub const MIN_SUBGROUP_SIZE: u32 = 4;
/// A ballot has a bit for each lane of a sub-group.
pub const MAX_SUBGROUP_SIZE: u32 = 128;

#[derive(Clone, Copy)]
pub struct Batches {
    pub grid: Grid,
    pub group_size: usize,
    pub groups: u64,
    pub groups_each: usize,
    /// The batches run from the last to the first, and so do the lanes of an atomic.
    pub is_reversed: bool,
    pub subgroup_size: usize,
    /// The launch that `grid` is a part of, or all of.
    pub within: Within,
    pub ids_are_of_part: bool,
}

impl Batches {
    pub fn new(dispatch: &Dispatch, subgroup_size: u32, most_groups: u64) -> Result<Batches> {
        let (grid, group_size) = (dispatch.grid, dispatch.grid.group_size());
        if !subgroup_size.is_power_of_two() || !(MIN_SUBGROUP_SIZE..=MAX_SUBGROUP_SIZE).contains(&subgroup_size) {
            return Err(refusal(format!(
                "the interpreter's sub-groups have a power of two from {MIN_SUBGROUP_SIZE} to {MAX_SUBGROUP_SIZE} \
                 invocations, not {subgroup_size}"
            )));
        }
        if group_size > MAX_LANES as u64 {
            return Err(refusal(format!(
                "a work-group has {group_size} invocations, but the interpreter runs {MAX_LANES}"
            )));
        }
        let invocations = grid.global.iter().try_fold(1u64, |product, &size| product.checked_mul(size.into()));
        let groups = invocations.ok_or_else(|| refusal("the launch has 2^64 invocations or more"))? / group_size;
        let wanted = (WANTED_LANES as u64 / group_size).min(most_groups).clamp(1, groups.max(1));
        let (subgroup_size, within) = (subgroup_size as usize, dispatch.place());
        Ok(Batches {
            grid,
            group_size: group_size as usize,
            groups,
            groups_each: wanted as usize,
            subgroup_size,
            is_reversed: false,
            within,
            ids_are_of_part: false,
        })
    }

    /// With up to `most_groups` in a batch, where that is more than it has.
    pub fn widened(self, most_groups: u64) -> Batches {
        // A power of two is likeliest to divide a line of groups, so that no batch lies across two lines.
        let wanted = most_groups
            .min(self.groups)
            .min((MAX_LANES / self.group_size) as u64)
            .checked_ilog2()
            .map_or(0, |log| 1 << log);
        Batches { groups_each: self.groups_each.max(wanted), ..self }
    }

    /// For code whose arguments are bound. It adds its part's place to its ids, as it must on a device.
    pub fn with_ids_of_the_part(self) -> Batches {
        Batches { ids_are_of_part: true, ..self }
    }

    /// The launch that the code's ids count in.
    pub(super) fn seen(&self) -> Within {
        if self.ids_are_of_part { Within { whole: self.grid, first_group: [0; 3] } } else { self.within }
    }

    pub fn count(&self) -> u64 {
        self.groups.div_ceil(self.groups_each as u64)
    }

    /// The batch that runs after this many others.
    pub fn at_turn(&self, turn: u64) -> u64 {
        if self.is_reversed { self.count() - 1 - turn } else { turn }
    }

    pub fn lanes(&self) -> usize {
        self.groups_each * self.group_size
    }

    /// The lanes that have an invocation.
    pub fn mask(&self, batch: u64) -> Mask {
        Mask::first(self.groups_in(batch) * self.group_size, self.lanes())
    }

    /// Only the last batch may have fewer than `groups_each`.
    pub(super) fn groups_in(&self, batch: u64) -> usize {
        (self.groups - batch * self.groups_each as u64).min(self.groups_each as u64) as usize
    }

    pub(super) fn group_id(&self, batch: u64, lane: usize) -> [u32; 3] {
        unflatten(batch * self.groups_each as u64 + (lane / self.group_size) as u64, self.grid.groups())
    }

    pub(super) fn local_id(&self, lane: usize) -> [u32; 3] {
        unflatten((lane % self.group_size) as u64, self.grid.local)
    }

    /// Without the launch's offset.
    fn global_id(&self, batch: u64, lane: usize) -> [u32; 3] {
        let (group, local) = (self.group_id(batch, lane), self.local_id(lane));
        [0, 1, 2].map(|axis| group[axis].wrapping_mul(self.grid.local[axis]).wrapping_add(local[axis]))
    }

    /// The global id of its first invocation.
    fn start(&self, axis: usize) -> u32 {
        (self.within.first_group[axis] * self.within.whole.local[axis]).wrapping_add(self.grid.offset[axis])
    }

    /// The id that `get_global_id` gives.
    pub fn invocation(&self, batch: u64, lane: usize) -> [u32; 3] {
        let id = self.global_id(batch, lane);
        [0, 1, 2].map(|axis| id[axis].wrapping_add(self.start(axis)))
    }

    /// The batch and the lane of an invocation, if the launch has it.
    pub fn locate(&self, invocation: [u32; 3]) -> Option<(u64, usize)> {
        let (grid, mut group, mut local) = (&self.grid, 0, 0);
        for axis in (0..3).rev() {
            let id = invocation[axis].checked_sub(self.start(axis)).filter(|&id| id < grid.global[axis])?;
            group = group * u64::from(grid.groups()[axis]) + u64::from(id / grid.local[axis]);
            local = local * grid.local[axis] + id % grid.local[axis];
        }
        let each = self.groups_each as u64;
        Some((group / each, (group % each) as usize * self.group_size + local as usize))
    }

    pub(super) fn linear_id(&self, batch: u64, lane: usize) -> u64 {
        let axes = self.global_id(batch, lane).into_iter().zip(self.grid.global);
        axes.rfold(0, |index, (id, size)| index * u64::from(size) + u64::from(id))
    }

    /// How a message names a lane.
    pub fn describe(&self, batch: u64, lane: usize) -> String {
        let ids = self.invocation(batch, lane).map(|id| id.to_string());
        match &ids[..self.grid.dimensions.clamp(1, 3) as usize] {
            [id] => format!("invocation {id}"),
            ids => format!("invocation ({})", ids.join(", ")),
        }
    }
}

fn unflatten(index: u64, [width, height, _]: [u32; 3]) -> [u32; 3] {
    let (row, width, height) = (index / u64::from(width), u64::from(width), u64::from(height));
    [index % width, row % height, row / height].map(|id| id as u32)
}
