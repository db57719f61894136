//! One run of a kernel on what is already on its device.

use crate::{Image, Sampling, View};
use smallvec::SmallVec;

/// What one parameter is given.
#[derive(Clone, Debug)]
pub enum Arg {
    Buffer(View),
    /// The bytes of a by-value argument.
    Value(SmallVec<[u8; 16]>),
    /// The size in bytes of a `__local` pointer argument.
    Local(u32),
    /// A null pointer in place of a buffer.
    Null,
    /// The sampler is for a texture that is bound together with one, as in the graphics stages.
    Image(Image, Sampling),
    /// A `sampler_t`.
    Sampler(Sampling),
}

/// The invocations to run. Dimensions that are not used have size 1 and offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grid {
    pub dimensions: u32,
    pub global: [u32; 3],
    pub local: [u32; 3],
    pub offset: [u32; 3],
}

#[derive(Clone, Debug)]
pub struct Dispatch {
    pub kernel: String,
    pub grid: Grid,
    pub args: Vec<Arg>,
    /// The user's specialisation constants: an id, and the bits of its value.
    pub specs: Vec<(u32, u64)>,
    /// Set if this is one of the [uniform parts](Dispatch::uniform_parts) of a larger launch.
    pub within: Option<crate::Within>,
}

impl Dispatch {
    pub fn new(kernel: impl Into<String>, grid: Grid, args: Vec<Arg>) -> Dispatch {
        Dispatch { kernel: kernel.into(), grid, args, specs: Vec::new(), within: None }
    }
}

impl Grid {
    /// One invocation.
    pub const SINGLE: Grid = Grid { dimensions: 1, global: [1; 3], local: [1; 3], offset: [0; 3] };

    pub fn groups(&self) -> [u32; 3] {
        [0, 1, 2].map(|axis| self.global[axis].div_ceil(self.local[axis]))
    }

    /// The invocations in one work-group.
    pub fn group_size(&self) -> u64 {
        self.local.iter().fold(1, |product, &size| product.saturating_mul(size.into()))
    }

    /// A work-group size that divides `global`. It is the same on every device, and so are the results.
    pub fn choose_local_size(global: [u32; 3]) -> [u32; 3] {
        // Every Vulkan device takes work-groups of this many invocations, and this many in the third dimension.
        const MAX_INVOCATIONS: u32 = 128;
        const MAX_DEPTH: u32 = 64;
        // The width at which a group starts to grow in the other dimensions.
        const TILE_WIDTH: u32 = 16;

        let divisor = |axis: usize, most: u32| (1..=most).rfind(|&size| global[axis].is_multiple_of(size)).unwrap_or(1);
        let room = MAX_INVOCATIONS / divisor(0, TILE_WIDTH);
        let height = divisor(1, room);
        let depth = divisor(2, MAX_DEPTH.min(room / height));
        [divisor(0, MAX_INVOCATIONS / (height * depth)), height, depth]
    }
}

#[cfg(test)]
mod tests {
    use super::Grid;

    #[test]
    fn a_chosen_local_size_is_a_large_divisor() {
        assert_eq!(Grid::choose_local_size([1 << 20, 1, 1]), [128, 1, 1]);
        assert_eq!(Grid::choose_local_size([1000, 1, 1]), [125, 1, 1]);
        assert_eq!(Grid::choose_local_size([800, 600, 1]), [16, 8, 1]);
        assert_eq!(Grid::choose_local_size([1009, 1, 256]), [1, 1, 64]);
    }
}
