//! The bytes of objects that exist before the program runs.

use super::fold::bytes_of;
use super::{Checked, Checker};
use crate::program::{Data, Expr, Kind, Relocation, Storage, Store, Target};
use crate::types::{BitField, Type};
use smallvec::SmallVec;
use std::ops::Range;

/// How many bytes the static objects of one compile may have, each up to its last that is not zero.
const MAX_DATA_SIZE: usize = 256 << 20;

impl Checker<'_> {
    pub(super) fn data(&mut self, stores: &[Store]) -> Checked<Data> {
        let mut data = Data::default();
        if self.data_size <= MAX_DATA_SIZE {
            let written = self.write_all(stores, 0, &mut data);
            self.data_size += data.bytes.len();
            written?;
        }
        if let Some(last) = stores.last().filter(|_| self.data_size > MAX_DATA_SIZE) {
            let message = format!("initialised data passes the limit of {} MiB in all", MAX_DATA_SIZE >> 20);
            return self.fail("limit-exceeded", last.value.loc, message);
        }
        Ok(data)
    }

    fn write_all(&mut self, stores: &[Store], base: u64, data: &mut Data) -> Checked<()> {
        stores.iter().try_for_each(|store| self.write(&store.value, base + store.offset, store.bits, data))
    }

    fn write(&mut self, value: &Expr, offset: u64, bits: Option<BitField>, data: &mut Data) -> Checked<()> {
        let size = self.program.types.size_of(value.ty);
        if bits.is_none() {
            // This may override a part of a struct that was given whole.
            data.clear(offset, self.program.types.value_size(value.ty));
        }
        match (&value.kind, bits) {
            (Kind::Constant(lanes), Some(field)) => data.put_field(offset, lanes[0], field),
            (Kind::Constant(lanes), None) => data.put_constant(offset, lanes, value.ty),
            (Kind::Load(place), None) if let Kind::Literal(_, stores) = &place.kind => {
                self.write_all(stores, offset, data)?
            }
            (Kind::Load(place), None) if let Some(bytes) = self.constant_bytes(place) => data.put(offset, bytes),
            (Kind::Convert(number), None)
                if value.ty.is_pointer()
                    && let Some(address) = number.as_integer() =>
            {
                data.put(offset, &address.to_le_bytes()[..size as usize]);
            }
            _ => match self.static_address(value)?.filter(|_| value.ty.is_pointer()) {
                Some((target, addend)) => {
                    data.relocations.insert(data.relocations_before(offset), Relocation { offset, target, addend })
                }
                None => {
                    let message = "this initialiser must be a constant, since its variable is static";
                    return self.fail("not-constant", value.loc, message);
                }
            },
        }
        Ok(())
    }

    /// What a read of a number or vector gives, where the place is within read-only data.
    pub(super) fn constant_at(&mut self, place: &Expr) -> Option<Expr> {
        let element = place.ty.element().filter(|_| !place.qualifiers.is_volatile && place.object().is_read_only())?;
        let mut bytes = self.constant_bytes(place)?.to_vec();
        bytes.resize(self.program.types.size_of(place.ty) as usize, 0);
        let lanes = bytes.chunks(element.bytes() as usize).take(place.ty.lanes().into());
        let lanes = lanes.map(|lane| lane.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte)));
        Some(Expr::new(Kind::Constant(lanes.collect()), place.ty, place.loc))
    }

    /// What a place within read-only data holds, unless that has pointers. Zeros at the end may be left out.
    fn constant_bytes(&mut self, place: &Expr) -> Option<&[u8]> {
        let Some((Target::Variable(id), start)) = self.static_address(place).ok()? else { return None };
        let (variable, types) = (&self.program[id], &self.program.types);
        let Storage::Static { data: Some(data), .. } = &variable.storage else { return None };
        let range = usize::try_from(start).ok().map(|start| start..start + types.size_of(place.ty) as usize)?;
        let is_known = variable.ty.is_read_only()
            && !matches!(variable.known_value, Some(Expr { kind: Kind::SpecConstant { .. }, .. }))
            && data.relocations.is_empty()
            && range.end as u64 <= types.size_of(variable.ty.ty);
        is_known.then(|| &data.bytes[data.stored(range)])
    }

    /// Where a pointer points, or where a place is, if that is known before the program runs.
    fn static_address(&mut self, expr: &Expr) -> Checked<Option<(Target, i64)>> {
        let moved = |address: Option<(Target, i64)>, bytes: i64| {
            address.map(|(target, addend)| (target, addend.wrapping_add(bytes)))
        };
        Ok(match &expr.kind {
            Kind::Variable(id) if !matches!(self.program[*id].storage, Storage::Automatic) => {
                Some((Target::Variable(*id), 0))
            }
            Kind::Literal(_, stores) if self.function.id.is_none() => {
                let data = self.data(stores)?;
                Some((Target::Variable(self.anonymous_static(expr.object(), data, false, expr.loc)), 0))
            }
            Kind::Function(id) => Some((Target::Function(*id), 0)),
            Kind::Convert(inner) if inner.ty.is_pointer() => self.static_address(inner)?,
            Kind::Address(inner) | Kind::Dereference(inner) => self.static_address(inner)?,
            Kind::Member { record, offset, bits: None, .. } => moved(self.static_address(record)?, *offset as i64),
            Kind::Offset(operands) if let Some(index) = operands[1].as_integer() => {
                let stride = self.program.types.stride(expr.ty) as i64;
                moved(self.static_address(&operands[0])?, stride.wrapping_mul(index as i64))
            }
            _ => None,
        })
    }
}

impl Data {
    pub fn put_constant(&mut self, offset: u64, lanes: &[u64], ty: Type) {
        self.put(offset, &bytes_of(lanes, ty).collect::<SmallVec<[u8; 16]>>());
    }

    /// Sets a bit-field, and keeps the other bits of its bytes.
    fn put_field(&mut self, offset: u64, value: u64, BitField { shift, width }: BitField) {
        let (start, count) = (offset as usize, usize::from(shift + width).div_ceil(8));
        let (mut bytes, stored) = ([0; 16], &self.bytes[self.stored(start..start + count)]);
        bytes[..stored.len()].copy_from_slice(stored);
        let mask = ((1u128 << width) - 1) << shift;
        let merged = (u128::from_le_bytes(bytes) & !mask) | (u128::from(value) << shift & mask);
        self.put(offset, &merged.to_le_bytes()[..count]);
    }

    /// Zeros at the end are left out, so that a large array that is mostly zero costs nothing.
    fn put(&mut self, offset: u64, bytes: &[u8]) {
        let start = offset as usize;
        if let Some(last) = bytes.iter().rposition(|&byte| byte != 0) {
            self.bytes.resize(self.bytes.len().max(start + last + 1), 0);
        }
        let range = self.stored(start..start + bytes.len());
        self.bytes[range.clone()].copy_from_slice(&bytes[..range.len()]);
    }

    fn clear(&mut self, offset: u64, size: u64) {
        let range = self.stored(offset as usize..(offset + size) as usize);
        self.bytes[range].fill(0);
        self.relocations.drain(self.relocations_before(offset)..self.relocations_before(offset + size));
    }

    fn relocations_before(&self, offset: u64) -> usize {
        self.relocations.partition_point(|relocation| relocation.offset < offset)
    }

    /// The part of a range that is not among the zeros left out.
    fn stored(&self, range: Range<usize>) -> Range<usize> {
        range.start.min(self.bytes.len())..range.end.min(self.bytes.len())
    }
}
