//! Flat addresses, for the pointers that are stored or cast to integers.
//! Each object that needs one gets a range: those of known size first, and then each entry point's buffers share the rest.
//! Invariant: null is 0, a base is aligned for any type, and no two ranges of one entry point overlap.

use super::congruence::Congruence;
use super::position::{Pointer, Position};
use super::roots::{Addressed, Origin, Root, RootSet, Roots};
use aclspv_common::Diagnostic;
use aclspv_common::diagnostic::Result;
use aclspv_dialects::{arith, mem};
use aclspv_ir::{Builder, Module, Space, Type, Value};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The room on each side of an object, for a pointer that has stepped just past it.
const MARGIN: u64 = 4096;
/// With 64 bits, objects lie where no device has memory.
const WIDE_SPACE: Range<u64> = 1 << 62..1 << 63;
const NARROW_SPACE: Range<u64> = MARGIN..1 << 32;

#[derive(Debug)]
pub struct Addresses {
    /// The integer that a pointer is in memory.
    pub ty: Type,
    /// The base and the room of each object.
    ranges: FxHashMap<Root, (u64, u64)>,
}

impl Addresses {
    pub fn lay_out(roots: &Roots, module: &Module) -> Result<Addresses> {
        let ty = Type::int(mem::size_of(module, Type::pointer(Space::Generic)) * 8);
        let space = if ty == Type::I64 { WIDE_SPACE } else { NARROW_SPACE };
        let mut ranges = FxHashMap::from_iter([(Root::NULL, (0, 0))]);
        let mut next = space.start;
        let mut buffers = Vec::new();
        for root in roots.declared().filter(|&root| roots[root].addressed != Addressed::Never) {
            let Some(size) = roots[root].size() else {
                buffers.push(root);
                continue;
            };
            let align = roots[root].attrs.int("align").unwrap_or(1).max(MARGIN as i64);
            let base = (next + MARGIN).next_multiple_of(align as u64);
            if base.saturating_add(size) > space.start.midpoint(space.end) {
                let message = "the objects whose addresses are stored or cast to integers fill half the address space";
                return Err(Diagnostic::error("limit-exceeded", roots[root].loc, message).help("use --size-t 64"));
            }
            next = (base + size + MARGIN).next_multiple_of(MARGIN);
            ranges.insert(root, (base, size));
        }

        let slots = slots(roots, &buffers);
        let span = (space.end - next) / slots.iter().max().map_or(1, |last| last + 1) / MARGIN * MARGIN;
        for (&root, slot) in buffers.iter().zip(slots) {
            ranges.insert(root, (next + slot * span + MARGIN, span.saturating_sub(2 * MARGIN)));
        }
        Ok(Addresses { ty, ranges })
    }

    pub fn base(&self, root: Root) -> u64 {
        self.ranges.get(&root).map_or(0, |range| range.0)
    }

    /// Tells the host how large the buffers may be that only their ranges tell apart.
    pub fn state_limits(&self, roots: &Roots, ambiguous: &RootSet, module: &mut Module) {
        for &root in ambiguous.objects().iter().filter(|&&root| self.ty == Type::I32 && roots[root].is_buffer()) {
            if let (Origin::Global(name), Some(&(_, room))) = (&roots[root].origin, self.ranges.get(&root)) {
                let attrs = &mut module.items[name].attrs;
                attrs.set("max_size", attrs.int("max_size").map_or(room, |limit| room.min(limit as u64)));
            }
        }
    }

    pub fn encode(&self, b: &mut Builder, pointer: &Pointer) -> Value {
        let base = pointer.by_root(b, self.ty, |root| self.base(root));
        let offset = pointer.at.count(b, 1, pointer.roots.index_type());
        let offset = arith::resize(b, offset, self.ty, false);
        b.apply(arith::ADDI, &[offset, base])
    }

    /// The pointer at `address`. Whatever is in no other root's range belongs to the first object, or to the device.
    pub fn decode(&self, b: &mut Builder, address: Value, roots: RootSet) -> Pointer {
        let fallback = roots.objects().first().copied().unwrap_or(Root::NULL);
        let (mut tag, mut base) = (b.constant(Type::I32, fallback.0.into()), b.constant(self.ty, self.base(fallback)));
        for &root in roots.all().iter().filter(|&&root| root != fallback) {
            let (start, room) = self.ranges.get(&root).copied().unwrap_or_default();
            let first = start.saturating_sub(MARGIN);
            let distance = b.apply_with(arith::SUBI, address, first);
            let is_inside = b.apply_with(arith::ULT, distance, start - first + room + MARGIN);
            let (own_tag, own_base) = (b.constant(Type::I32, root.0.into()), b.constant(self.ty, start));
            tag = b.apply(arith::SELECT, &[is_inside, own_tag, tag]);
            base = b.apply(arith::SELECT, &[is_inside, own_base, base]);
        }
        let offset = b.apply(arith::SUBI, &[address, base]);
        let offset = arith::resize(b, offset, roots.index_type(), false);
        Pointer { roots, tag, at: Position::counted(offset, 1, Congruence::ANY) }
    }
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
