//! Flat addresses, for the pointers that are stored or cast to integers.
//! Each object that needs one gets a range: those of known size first, and then each entry point's buffers share the rest.
//! A range reaches well beyond its object, since code from Fortran keeps pointers such as `a - (1 + lda)`.
//! Invariant: null is 0, a base is aligned for any type, and no two ranges of one entry point overlap.
//!
//! ```text
//! %n = mem.to_int (@a + %i)   =>   %n = arith.addi %i, <the base of a>
//! %p = mem.from_int %n             the object whose range holds %n, at %n less its base
//! ```

use super::position::{Pointer, Position};
use super::roots::{Addressed, Origin, Root, RootSet, Roots};
use aclspv_analysis::bits::Congruence;
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::{arith, keys, mem};
use aclspv_ir::{Builder, Module, Space, Type, Value};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The least room on each side of an object, and the least alignment of its base.
const PAGE: u64 = 4096;
/// With 32 bits, the room that the objects of known size share among their sides.
const NARROW_MARGINS: u64 = 128 << 20;
/// With 64 bits, the room on each side of such an object: all that a 32-bit index of words can reach.
const WIDE_MARGIN: u64 = 1 << 33;
/// One part in this many of a buffer's range lies before the buffer.
const LEAD_DIVISOR: u64 = 16;
/// With 64 bits, objects lie where no device has memory.
const WIDE_SPACE: Range<u64> = 1 << 62..1 << 63;
const NARROW_SPACE: Range<u64> = PAGE..1 << 32;

#[derive(Debug)]
pub struct Addresses {
    /// The integer that a pointer is in memory.
    pub ty: Type,
    placements: FxHashMap<Root, Placement>,
}

#[derive(Clone, Debug, Default)]
struct Placement {
    /// The address of the object's first byte.
    base: u64,
    /// The addresses that are taken to be pointers derived from it.
    range: Range<u64>,
}

impl Addresses {
    pub fn lay_out(roots: &Roots, module: &Module) -> Result<Addresses> {
        let ty = Type::int(mem::size_of(module, Type::pointer(Space::Generic)) * 8);
        let space = if ty == Type::I64 { WIDE_SPACE } else { NARROW_SPACE };
        let addressed = roots.declared().filter(|&root| roots[root].addressed != Addressed::Never);
        let (sized, buffers): (Vec<Root>, Vec<Root>) = addressed.partition(|&root| roots[root].size().is_some());
        let margin = if ty == Type::I64 { WIDE_MARGIN } else { share(NARROW_MARGINS, 2 * sized.len() as u64) };

        let mut placements = FxHashMap::from_iter([(Root::NULL, Placement { base: 0, range: 0..PAGE })]);
        let mut next = space.start;
        for root in sized {
            let align = roots[root].attrs.int(keys::ALIGN).unwrap_or(1).max(PAGE as i64);
            let base = (next + margin).next_multiple_of(align as u64);
            let end = base.saturating_add(roots[root].size().unwrap_or(0));
            if end > space.start.midpoint(space.end) + NARROW_MARGINS {
                let message = "the objects whose addresses are stored or cast to integers fill half the address space";
                return Err(Diagnostic::error("limit-exceeded", roots[root].loc, message).help("use --size-t 64"));
            }
            let range = next..(end + margin).next_multiple_of(PAGE);
            next = range.end;
            placements.insert(root, Placement { base, range });
        }

        let slots = slots(roots, &buffers);
        let span = share(space.end - next, slots.iter().max().map_or(1, |last| last + 1));
        for (&root, slot) in buffers.iter().zip(slots) {
            let start = next + slot * span;
            placements.insert(root, Placement { base: start + share(span, LEAD_DIVISOR), range: start..start + span });
        }
        Ok(Addresses { ty, placements })
    }

    pub fn base(&self, root: Root) -> u64 {
        self.placements.get(&root).map_or(0, |placement| placement.base)
    }

    /// Tells the host how large the buffers may be that only their ranges tell apart.
    pub fn state_limits(&self, roots: &Roots, ambiguous: &RootSet, module: &mut Module) {
        for &root in ambiguous.objects().iter().filter(|&&root| self.ty == Type::I32 && roots[root].is_buffer()) {
            if let (Origin::Global(name), Some(placement)) = (&roots[root].origin, self.placements.get(&root)) {
                let room = (placement.range.end - placement.base).saturating_sub(PAGE);
                let attrs = &mut module.items[name].attrs;
                attrs.set(keys::MAX_SIZE, attrs.int(keys::MAX_SIZE).map_or(room, |limit| room.min(limit as u64)));
            }
        }
    }

    pub fn encode(&self, b: &mut Builder, pointer: &Pointer) -> Value {
        let base = pointer.by_root(b, self.ty, |root| self.base(root));
        let offset = match pointer.roots.index_type() {
            Type::I32 if self.ty == Type::I64 => pointer.at.wide_bytes(b),
            ty => pointer.at.count(b, 1, ty),
        };
        let offset = arith::resize(b, offset, self.ty, false);
        b.apply(arith::ADDI, &[offset, base])
    }

    /// The pointer at `address`. Whatever is in no other root's range belongs to the first object, or to the device.
    pub fn decode(&self, b: &mut Builder, address: Value, roots: RootSet) -> Pointer {
        let fallback = roots.objects().first().copied().unwrap_or(Root::NULL);
        let (mut tag, mut base) = (b.constant(Type::I32, fallback.0.into()), b.constant(self.ty, self.base(fallback)));
        for &root in roots.all().iter().filter(|&&root| root != fallback) {
            let Placement { base: start, range } = self.placements.get(&root).cloned().unwrap_or_default();
            let distance = b.apply_with(arith::SUBI, address, range.start);
            let is_inside = b.apply_with(arith::ULT, distance, range.end - range.start);
            let (own_tag, own_base) = (b.constant(Type::I32, root.0.into()), b.constant(self.ty, start));
            tag = b.apply(arith::SELECT, &[is_inside, own_tag, tag]);
            base = b.apply(arith::SELECT, &[is_inside, own_base, base]);
        }
        let offset = b.apply(arith::SUBI, &[address, base]);
        let offset = arith::resize(b, offset, roots.index_type(), false);
        Pointer { roots, tag, at: Position::counted(offset, 1, Congruence::ANY) }
    }
}

/// One of `parts` equal parts of `room`, in whole pages and at least one.
fn share(room: u64, parts: u64) -> u64 {
    (room / parts.max(1) / PAGE).max(1) * PAGE
}

/// Numbers the buffers so that those of one entry point differ. Those that several use come first.
fn slots(roots: &Roots, buffers: &[Root]) -> Vec<u64> {
    let common = buffers.iter().filter(|&&root| roots[root].addressed == Addressed::ByMany).count() as u64;
    let mut next = FxHashMap::default();
    let slot = |&root: &Root| {
        let next = match roots[root].addressed {
            Addressed::By(entry) => next.entry(Some(entry)).or_insert(common),
            _ => next.entry(None).or_insert(0),
        };
        *next += 1;
        *next - 1
    };
    buffers.iter().map(slot).collect()
}
