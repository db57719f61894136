//! Copying and clearing, as loads and stores of vectors: in a row if they are few, else in a loop.
//!
//! ```text
//! mem.copy %to, %from size=20   =>   %a = mem.load %from : vector<4xi32>
//!                                    %b = mem.load %from + 16 : i32
//!                                    mem.store %to, %a
//!                                    mem.store %to + 16, %b
//! ```

use super::access::Memory;
use super::position::Pointer;
use crate::legalize::MAX_LANES;
use aclspv_dialects::{arith, scf};
use aclspv_ir::{Builder, Type, Value};

/// Up to this many vectors move without a loop, so that a driver can keep a small object in registers.
const MAX_UNROLLED: u64 = 16;

impl Memory<'_> {
    /// Copies `size` bytes, or with no source clears them.
    pub fn fill(self, b: &mut Builder, to: &Pointer, from: Option<&Pointer>, size: u64, align: u32) {
        let lane = self.lane_for(to, from, align);
        let vector = lane.with_lanes(MAX_LANES);
        let aligned = |pointer: &Pointer| Pointer { at: pointer.at.promised(align), ..pointer.clone() };
        let (to, from) = (aligned(to), from.map(aligned));

        let mut done = 0;
        let vectors = size / u64::from(vector.size());
        if vectors > MAX_UNROLLED {
            self.fill_in_loop(b, &to, from.as_ref(), vector, vectors);
            done = vectors * u64::from(vector.size());
        }
        // All loads come first, so that none waits for a store that might alias it.
        let mut stores = Vec::new();
        while done < size {
            let part = 1 << (size - done).min(vector.size().into()).ilog2();
            let ty = if part >= lane.size() { lane.with_lanes(part / lane.size()) } else { Type::int(part * 8) };
            let moved = |pointer: &Pointer| Pointer { at: pointer.at.plus(done as i64), ..pointer.clone() };
            stores.push((moved(&to), self.source(b, from.as_ref().map(moved), ty)));
            done += u64::from(part);
        }
        stores.into_iter().for_each(|(to, value)| self.store(b, &to, value, 1));
    }

    /// The scalar that needs the least repacking.
    fn lane_for(self, to: &Pointer, from: Option<&Pointer>, align: u32) -> Type {
        let ends = || std::iter::once(to).chain(from);
        let align = ends().map(|end| end.at.promised(align).low_bits.alignment()).min().unwrap_or(align);
        let views = ends().flat_map(|end| end.roots.objects()).filter_map(|&root| self.roots[root].view);
        views.map(Type::scalar).find(|lane| lane.size() <= align).unwrap_or(Type::int(align.min(4) * 8))
    }

    fn source(self, b: &mut Builder, from: Option<Pointer>, ty: Type) -> Value {
        match from {
            Some(from) => self.load(b, &from, ty, 1, 0),
            None => b.constant(ty, 0),
        }
    }

    fn fill_in_loop(self, b: &mut Builder, to: &Pointer, from: Option<&Pointer>, vector: Type, count: u64) {
        let zero = b.constant(Type::I32, 0);
        let (_, block) = scf::repeat(b, &[zero], &[]);
        let b = &mut b.inside(block);
        let iteration = b.body.arguments(block)[0];
        let mut moved = |pointer: &Pointer| {
            let index = arith::resize(b, iteration, pointer.roots.index_type(), false);
            Pointer { at: pointer.at.advanced(b, index, vector.size().into()), ..pointer.clone() }
        };
        let (to, from) = (moved(to), from.map(moved));
        let value = self.source(b, from, vector);
        self.store(b, &to, value, 1);

        let next = b.apply_with(arith::ADDI, iteration, 1);
        let is_done = b.apply_with(arith::EQ, next, count);
        scf::jump_if(b, (is_done, true), scf::EXIT, &[block], &[]);
        b.jump(scf::CONTINUE, &[next], &[block]);
    }
}
