//! Atomic operations. The lanes of a batch take their turns in order, and only global memory needs the CPU's help.

use super::bytes::{Bytes, Element};
use super::mask::Mask;
use super::rows::{Lanes, ZERO};
use super::state::{Part, Pointer, State};
use crate::code::Update;
use aclspv_ir::eval::{CHUNK, Word, float_from_bits, float_to_bits, ones};
use aclspv_ir::{Space, Type};

impl Update {
    #[inline(always)]
    fn apply(self, ty: Type, old: u64, [value, replacement]: [u64; 2]) -> u64 {
        let signed = |bits: &u64| ty.sign_extend(*bits);
        match self {
            Update::Load => old,
            Update::Exchange => value,
            Update::CompareExchange => {
                if old == value {
                    replacement
                } else {
                    old
                }
            }
            Update::Add => old.wrapping_add(value),
            Update::Subtract => old.wrapping_sub(value),
            Update::And => old & value,
            Update::Or => old | value,
            Update::Xor => old ^ value,
            Update::MinSigned => std::cmp::min_by_key(old, value, signed),
            Update::MinUnsigned => old.min(value),
            Update::MaxSigned => std::cmp::max_by_key(old, value, signed),
            Update::MaxUnsigned => old.max(value),
            Update::AddFloat => float_to_bits(ty, float_from_bits(ty, old) + float_from_bits(ty, value)),
            Update::MinFloat => float_to_bits(ty, float_from_bits(ty, old).min(float_from_bits(ty, value))),
            Update::MaxFloat => float_to_bits(ty, float_from_bits(ty, old).max(float_from_bits(ty, value))),
        }
    }
}

pub struct Atomic {
    pub update: Update,
    pub ty: Type,
    pub pointer: Pointer,
    pub operands: [Lanes; 2],
    /// Other threads run too.
    pub is_contended: bool,
}

/// The places in shared memory that an atomic changes.
#[derive(Clone, Copy)]
struct Cells<'a> {
    bytes: &'a Bytes<'a>,
    offset: &'a Lanes,
    is_contended: bool,
}

impl Atomic {
    /// Gives the old values.
    #[inline(never)]
    pub fn run(&self, state: &mut State, mask: &Mask) -> Lanes {
        let (mut old, is_wide) = (ZERO, self.ty.bits() == 64);
        let part = Part { skip: 0, size: self.ty.size() };
        for (number, lanes) in self.pointer.object.partition(mask, true) {
            let moved = state.in_own_copy(number, &self.pointer.offset, part);
            let object = state.objects.get(number);
            if let Some(bytes) = object.storage.bytes() {
                let offset = moved.as_ref().unwrap_or(&self.pointer.offset);
                let cells = Cells { bytes, offset, is_contended: self.is_contended && object.space != Space::Local };
                state.has_strayed |= !match is_wide {
                    true => self.on_shared::<u64>(cells, &lanes, state.rows.own(&mut old)),
                    false => self.on_shared::<u32>(cells, &lanes, state.rows.own(&mut old)),
                };
                continue;
            }
            let before = state.load(&self.pointer, part, &lanes);
            let after = state.rows.tabulate(&lanes, is_wide, false, |lane| {
                let operands = self.operands.each_ref().map(|operand| operand.bits(lane, is_wide));
                self.update.apply(self.ty, before.bits(lane, is_wide), operands) & self.ty.mask()
            });
            state.store_to(number, &self.pointer.offset, part, &after, &lanes, usize::MAX);
            state.rows.blend(&mut old, &before, is_wide, &lanes);
        }
        old
    }

    /// The same, with the last lane first.
    #[cold]
    pub fn run_reversed(&self, state: &mut State, mask: &Mask) -> Lanes {
        let mut old = ZERO;
        for lane in Vec::from_iter(mask.lanes()).into_iter().rev() {
            let only = mask.filter(|other| other == lane);
            let before = self.run(state, &only);
            state.rows.blend(&mut old, &before, self.ty.bits() == 64, &only);
        }
        old
    }

    fn on_shared<E: Element>(&self, cells: Cells, mask: &Mask, old: &mut [[E::Word; CHUNK]]) -> bool {
        // Counting is by far the commonest use, so it has a loop of its own.
        if self.update == Update::Add {
            return self.in_turn::<E>(cells, mask, old, |before, value, _| before.wrapping_add(value));
        }
        self.in_turn::<E>(cells, mask, old, |before, value, lane| {
            self.update.apply(self.ty, before, [value, self.operands[1].get::<E::Word>(lane).into()])
        })
    }

    /// `change` is given the old value, the first operand and the lane.
    fn in_turn<E: Element>(
        &self,
        cells: Cells,
        mask: &Mask,
        old: &mut [[E::Word; CHUNK]],
        change: impl Fn(u64, u64, usize) -> u64,
    ) -> bool {
        let (mut spares, mut is_inside) = (([0u32; CHUNK], [E::Word::default(); CHUNK]), true);
        for (index, word) in mask.chunks() {
            let old = &mut old[index];
            let (offsets, values) =
                (cells.offset.chunk(index, &mut spares.0), self.operands[0].chunk(index, &mut spares.1));
            for lane in ones(word) {
                let change = |before| change(before, values[lane].into(), index * CHUNK + lane);
                let before = cells.bytes.update::<E>(offsets[lane] as usize, cells.is_contended, change);
                old[lane] = Word::truncate(before.unwrap_or(0));
                is_inside &= before.is_some();
            }
        }
        is_inside
    }
}
