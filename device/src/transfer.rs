//! Copies of a block of bytes between buffers, images and the host's memory.
//! A block is measured as its bytes in a row, its rows in a slice, and its slices.

use crate::{Image, View, refusal};
use aclspv_common::diagnostic::Result;

/// A block in a buffer. With a pitch of 0 its rows or slices are all the same one, which fills an image from one row.
#[derive(Clone, Debug)]
pub struct Strided {
    pub view: View,
    /// The offset of the block's first byte in the view.
    pub start: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
}

/// One end of a transfer.
#[derive(Clone, Debug)]
pub enum Place {
    Linear(Strided),
    /// The texels of an opaque image, from this origin on.
    Texels(Image, [u32; 3]),
}

/// Invariant: the block lies within both ends.
#[derive(Clone, Debug)]
pub struct Transfer {
    from: Place,
    to: Place,
    extent: [u64; 3],
}

impl Strided {
    /// A block with no gaps, at the start of `view`.
    pub fn tight(view: View, [row, rows, _]: [u64; 3]) -> Strided {
        Strided { view, start: 0, row_pitch: row, slice_pitch: row.saturating_mul(rows) }
    }

    /// Where a byte of the block is in the view. It saturates, so that no overflow can pass for being inside.
    pub fn offset_of(&self, [byte, row, slice]: [u64; 3]) -> u64 {
        let steps = [byte, row.saturating_mul(self.row_pitch), slice.saturating_mul(self.slice_pitch)];
        steps.into_iter().fold(self.start, u64::saturating_add)
    }

    /// The block that starts at this byte of this one.
    pub fn moved(&self, by: [u64; 3]) -> Strided {
        Strided { start: self.offset_of(by), ..self.clone() }
    }

    pub fn holds(&self, [row, rows, slices]: [u64; 3]) -> bool {
        [row, rows, slices].contains(&0) || self.offset_of([row, rows - 1, slices - 1]) <= self.view.size()
    }

    pub fn is_tight(&self, [row, rows, slices]: [u64; 3]) -> bool {
        (rows == 1 || self.row_pitch == row) && (slices == 1 || self.slice_pitch == row * rows)
    }
}

impl Place {
    pub fn tight(view: View, extent: [u64; 3]) -> Place {
        Place::Linear(Strided::tight(view, extent))
    }

    fn holds(&self, extent: [u64; 3]) -> bool {
        match self {
            Place::Linear(block) => block.holds(extent),
            Place::Texels(Image { layout, .. }, origin) => {
                let (origin, whole) = (layout.extent(*origin), layout.extent(layout.size));
                let is_inside = |axis: usize| origin[axis].saturating_add(extent[axis]) <= whole[axis];
                extent[0].is_multiple_of(layout.format.texel_size() as u64) && (0..3).all(is_inside)
            }
        }
    }

    fn moved(&self, by: [u64; 3]) -> Place {
        match self {
            Place::Linear(block) => Place::Linear(block.moved(by)),
            Place::Texels(image, origin) => {
                let by = [by[0] / image.layout.format.texel_size() as u64, by[1], by[2]];
                Place::Texels(image.clone(), [0, 1, 2].map(|axis| origin[axis] + by[axis] as u32))
            }
        }
    }
}

impl Transfer {
    pub fn new(from: Place, to: Place, mut extent: [u64; 3]) -> Result<Transfer> {
        if !from.holds(extent) || !to.holds(extent) {
            let [row, rows, slices] = extent;
            return Err(refusal(format!("a block of {row}x{rows}x{slices} bytes does not fit in its buffer or image")));
        }
        // A block with no gaps at either end is copied as one row.
        let is_tight = |place: &Place| matches!(place, Place::Linear(block) if block.is_tight(extent));
        if is_tight(&from) && is_tight(&to) {
            extent = [extent.iter().product(), 1, 1];
        }
        Ok(Transfer { from, to, extent })
    }

    /// A copy of all of one view to another of the same size.
    pub fn between(from: View, to: View) -> Result<Transfer> {
        if from.size() != to.size() {
            return Err(refusal(format!("{} bytes cannot be copied to a buffer of {}", from.size(), to.size())));
        } else if from.overlaps(&to) {
            return Err(refusal("the two ends of a copy overlap"));
        }
        let extent = [from.size(), 1, 1];
        Transfer::new(Place::tight(from, extent), Place::tight(to, extent), extent)
    }

    pub fn ends(&self) -> (&Place, &Place) {
        (&self.from, &self.to)
    }

    pub fn extent(&self) -> [u64; 3] {
        self.extent
    }

    pub fn byte_count(&self) -> u64 {
        self.extent.iter().fold(1, |product, &size| product.saturating_mul(size))
    }

    /// The two halves of the same copy by way of `middle`, which must have room for it.
    pub fn through(&self, middle: View) -> Result<[Transfer; 2]> {
        let middle = Place::tight(middle, self.extent);
        let first = Transfer::new(self.from.clone(), middle.clone(), self.extent)?;
        Ok([first, Transfer::new(middle, self.to.clone(), self.extent)?])
    }

    /// The same copy in pieces of at most `limit` bytes, which must be a multiple of any texel's size.
    pub fn pieces(&self, limit: u64) -> impl Iterator<Item = Transfer> {
        let [row, rows, slices] = self.extent;
        let most = [limit, limit / row.max(1), limit / row.saturating_mul(rows).max(1)].map(|count| count.max(1));
        let starts = move |length: u64, axis: usize| (0..length).step_by(most[axis] as usize);
        let corners = starts(slices, 2)
            .flat_map(move |z| starts(rows, 1).flat_map(move |y| starts(row, 0).map(move |x| [x, y, z])));
        corners.map(move |corner| Transfer {
            from: self.from.moved(corner),
            to: self.to.moved(corner),
            extent: [0, 1, 2].map(|axis| most[axis].min(self.extent[axis] - corner[axis])),
        })
    }

    /// The first byte of each row of the block.
    pub fn rows(&self) -> impl Iterator<Item = [u64; 3]> + use<> {
        let [row, rows, slices] = self.extent;
        let slices = if row == 0 { 0 } else { slices };
        (0..slices).flat_map(move |slice| (0..rows).map(move |row| [0, row, slice]))
    }

    /// Copies with this thread, if the host sees both ends. Gives whether it does.
    #[allow(unsafe_code)]
    pub fn run_on_host(&self) -> bool {
        let (Place::Linear(from), Place::Linear(to)) = self.ends() else { return false };
        let (Some(source), Some(target)) = (from.view.mapped(), to.view.mapped()) else { return false };
        for row in self.rows() {
            let [from, to] = [from, to].map(|block| block.offset_of(row) as usize);
            // SAFETY: the row lies within both views. The copy allows them to overlap.
            unsafe { source.add(from).copy_to(target.add(to), self.extent[0] as usize) }
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_of_any_size_make_up_the_whole_copy() {
        let source = View::holding(&Vec::from_iter(0..=255)).unwrap();
        let from = Place::Linear(Strided { view: source, start: 3, row_pitch: 7, slice_pitch: 40 });
        let expected: Vec<u8> = (0..60).map(|index| 3 + index % 5 + index / 5 % 4 * 7 + index / 20 * 40).collect();
        for limit in 1..70 {
            let target = View::on_host(60).unwrap();
            let whole = Transfer::new(from.clone(), Place::tight(target.clone(), [5, 4, 3]), [5, 4, 3]).unwrap();
            for piece in whole.pieces(limit) {
                assert!(piece.byte_count() <= limit && piece.run_on_host());
            }
            assert_eq!(target.to_vec().unwrap(), expected, "in pieces of {limit}");
        }
    }

    #[test]
    fn a_pitch_that_overflows_is_refused() {
        let view = View::on_host(16).unwrap();
        let wrapping = Place::Linear(Strided { view: view.clone(), start: 0, row_pitch: 1 << 63, slice_pitch: 0 });
        assert!(Transfer::new(wrapping, Place::tight(view, [1, 3, 1]), [1, 3, 1]).is_err());
    }
}
