//! The sizes of a launch as its caller gave them. What they leave out is filled in when they meet their kernel.

use aclspv_common::diagnostic::Result;
use aclspv_device::{Grid, refusal};

#[derive(Clone, Debug)]
pub struct Sizes {
    pub global: Vec<u32>,
    pub local: Option<Vec<u32>>,
    pub offset: Vec<u32>,
}

impl Sizes {
    pub fn new(global: &[u32]) -> Sizes {
        Sizes { global: global.into(), local: None, offset: Vec::new() }
    }

    /// The sizes in all three dimensions, for a kernel whose work-group size may be `fixed`.
    pub fn grid(&self, fixed: Option<[u32; 3]>) -> Result<Grid> {
        let dimensions = self.global.len();
        if !(1..=3).contains(&dimensions) {
            return Err(refusal(format!("a global size has 1 to 3 dimensions, not {dimensions}")));
        }
        let padded = |sizes: &[u32], fill: u32, what: &str| {
            if sizes.iter().skip(dimensions).any(|&size| size != fill) {
                return Err(refusal(format!("the {what} has more dimensions than the global size")));
            }
            Ok([0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(fill)))
        };
        let global = padded(&self.global, 1, "global size")?;
        let local = match &self.local {
            Some(local) => padded(local, 1, "local size")?,
            None => fixed.unwrap_or_else(|| Grid::choose_local_size(global)),
        };
        Ok(Grid { dimensions: dimensions as u32, global, local, offset: padded(&self.offset, 0, "offset")? })
    }
}
