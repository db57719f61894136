//! Moves values between registers and memory that invocations share, in the fastest way that the offsets allow.

use super::bytes::{Bytes, Element, element_at};
use super::mask::Mask;
use super::rows::{Lanes, Row, Rows};
use aclspv_ir::eval::Word;

/// What the lanes of `mask` access: the bytes that lie `skip` past their offsets.
#[derive(Clone, Copy)]
pub struct Places<'a> {
    pub bytes: &'a Bytes<'a>,
    pub offset: &'a Lanes,
    pub skip: u32,
    pub mask: &'a Mask,
}

impl Places<'_> {
    /// Reads `N` neighbouring elements in each lane. Gives a row for each, and whether all were in bounds.
    #[inline(always)]
    pub fn load<E: Element, const N: usize>(self, rows: &mut Rows) -> ([Row; N], bool) {
        let Places { bytes, offset, skip, mask } = self;
        let mut is_inside = true;
        let values = rows.build_several(|rows, mut out: [_; N]| {
            if let (Lanes::Linear(offsets), [out]) = (offset, &mut out[..])
                && bytes.read_lines::<E>(offsets, skip, mask, out)
            {
                return;
            }
            is_inside = rows.with_row(offset, mask, |offsets| bytes.gather::<E, N>(offsets, skip, mask, out));
        });
        (values, is_inside)
    }

    /// Writes `N` neighbouring elements in each lane. Gives whether all were in bounds.
    #[inline(always)]
    pub fn store<E: Element, const N: usize>(self, rows: &mut Rows, values: [&Lanes; N]) -> bool {
        let Places { bytes, offset, skip, mask } = self;
        if let (Some(offset), Some(last)) = (offset.same(), mask.last()) {
            // The lanes write in their order, so only the last one's values stay.
            let write = |part: usize| {
                bytes.write::<E>(element_at::<E>(offset as u32, skip, part), values[part].get::<E::Word>(last).into())
            };
            return (0..N).filter_map(write).count() == N;
        }
        if let (Lanes::Linear(offsets), [value]) = (offset, &values[..])
            && rows.with_row(value, mask, |values| bytes.write_lines::<E>(offsets, skip, mask, values))
        {
            return true;
        }
        let values = values.map(|value| rows.as_row::<E::Word>(value, mask));
        let columns = values.each_ref().map(|row| E::Word::row(row));
        let is_inside = rows.with_row(offset, mask, |offsets| bytes.scatter::<E, N>(offsets, skip, mask, columns));
        values.into_iter().for_each(|row| rows.release_row(row));
        is_inside
    }
}
