//! Launches whose last work-groups are smaller. A device runs groups of one size at a time, so such a launch is
//! cut into up to eight uniform parts: along each axis, the full groups and then the one that is left.

use crate::{Dispatch, Grid};

/// Where a uniform part lies in a launch that is not uniform.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Within {
    pub whole: Grid,
    pub first_group: [u32; 3],
}

impl Grid {
    /// Whether all its work-groups have one size.
    pub fn is_uniform(&self) -> bool {
        (0..3).all(|axis| self.global[axis].is_multiple_of(self.local[axis]))
    }
}

impl Dispatch {
    /// The uniform launches that together are this one, with the full groups first.
    pub fn uniform_parts(&self) -> impl Iterator<Item = Dispatch> {
        let whole = self.grid;
        // Each bit of `corner` chooses, along one axis, between the full groups and the smaller one after them.
        (0..8).filter_map(move |corner: usize| {
            let (mut grid, mut first_group) = (whole, [0; 3]);
            for (axis, first) in first_group.iter_mut().enumerate() {
                let (full_groups, rest) =
                    (whole.global[axis] / whole.local[axis], whole.global[axis] % whole.local[axis]);
                if corner >> axis & 1 == 0 {
                    grid.global[axis] -= rest;
                } else {
                    (grid.global[axis], grid.local[axis], *first) = (rest, rest, full_groups);
                }
            }
            let within = (!whole.is_uniform()).then_some(Within { whole, first_group });
            (!grid.global.contains(&0)).then(|| Dispatch { grid, within, ..self.clone() })
        })
    }

    /// Its place in the launch that the kernel sees, which is its own unless it is a part.
    pub fn place(&self) -> Within {
        self.within.unwrap_or(Within { whole: self.grid, first_group: [0; 3] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_cover_the_launch_once() {
        let grid = Grid { dimensions: 3, global: [10, 3, 4], local: [4, 8, 2], offset: [0; 3] };
        let dispatch = Dispatch::new("k", grid, Vec::new());
        let parts = dispatch.uniform_parts().map(|part| (part.place().first_group, part.grid.global, part.grid.local));
        assert_eq!(Vec::from_iter(parts), [([0, 0, 0], [8, 3, 4], [4, 3, 2]), ([2, 0, 0], [2, 3, 4], [2, 3, 2])]);
    }
}
