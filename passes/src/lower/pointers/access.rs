//! Loads and stores on lowered pointers. An access is cut into pieces: whole elements of a view, lanes, or bits of a lane.
//! Invariant: a piece is aligned to its own size, and a store changes no byte but its own, whatever its neighbours do.
//!
//! ```text
//! %x = mem.load (@words + %i) : i8   =>   %word = mem.load (mem.element @words, %i >> 2 view=i32)
//!                                         %x = arith.trunci (%word >> (%i & 3) * 8) : i8
//! ```

use super::position::{Pointer, Position, scaled};
use super::roots::{Origin, Root, Roots};
use super::views;
use crate::lower::bytes;
use aclspv_common::Profile;
use aclspv_dialects::{arith, keys, mem, vector};
use aclspv_ir::{Attrs, Builder, Space, Type, Value, Values};
use smallvec::{SmallVec, smallvec};

/// The memory that one access sees.
#[derive(Clone, Copy)]
pub struct Memory<'a> {
    pub roots: &'a Roots,
    pub profile: &'a Profile,
    pub is_volatile: bool,
}

/// A part of an access that one load or store can do.
#[derive(Clone, Copy)]
pub struct Piece {
    pub root: Root,
    pub at: Position,
    pub view: Type,
    /// The view, one lane of it, or an integer narrower than a lane.
    pub ty: Type,
}

impl Piece {
    /// What the load or store moves.
    pub fn cell(self) -> Type {
        if self.ty == self.view { self.view } else { self.view.scalar() }
    }

    /// How far up in its lane the piece lies, in bits.
    fn shift(self, b: &mut Builder) -> Value {
        let byte = self.at.within(b, self.cell().size(), 1);
        let bits = scaled(b, byte, 8);
        arith::resize(b, bits, Type::int(self.view.bits()), false)
    }

    /// The piece, out of the cell that holds it.
    pub fn extract(self, b: &mut Builder, cell: Value) -> Value {
        if self.ty == self.cell() {
            return cell;
        }
        let operands = [b.convert(arith::BITCAST, cell, Type::int(self.view.bits())), self.shift(b)];
        let lowered = b.apply(arith::SHRUI, &operands);
        arith::resize(b, lowered, self.ty, false)
    }

    /// A mask of the lane's other bits, and `value` in its place among them.
    fn placed(self, b: &mut Builder, value: Value) -> (Value, Value) {
        let (lane, shift) = (Type::int(self.view.bits()), self.shift(b));
        let [own, bits] = [b.constant(lane, self.ty.mask()), arith::resize(b, value, lane, false)]
            .map(|low| b.apply(arith::SHLI, &[low, shift]));
        (arith::not(b, own), bits)
    }

    /// The cell with `value` for the piece, which is narrower.
    pub fn insert(self, b: &mut Builder, cell: Value, value: Value) -> Value {
        let (others, bits) = self.placed(b, value);
        let before = b.convert(arith::BITCAST, cell, b.ty(bits));
        let kept = b.apply(arith::ANDI, &[before, others]);
        let after = b.apply(arith::ORI, &[kept, bits]);
        b.convert(arith::BITCAST, after, self.cell())
    }
}

impl Memory<'_> {
    /// `padding` is how many bytes after the value may be read with it.
    pub fn load(self, b: &mut Builder, from: &Pointer, ty: Type, align: u32, padding: u32) -> Value {
        from.dispatch(b, from.roots.objects(), &[ty], &mut |b, root| {
            smallvec![self.load_from(b, root, from.at.promised(align), ty, padding)]
        })[0]
    }

    pub fn store(self, b: &mut Builder, to: &Pointer, value: Value, align: u32) {
        to.dispatch(b, &self.writable(to), &[], &mut |b, root| {
            self.store_to(b, root, to.at.promised(align), value);
            Values::new()
        });
    }

    /// The objects that a store through `pointer` can reach.
    pub fn writable(self, pointer: &Pointer) -> SmallVec<[Root; 4]> {
        pointer.roots.objects().iter().copied().filter(|&root| !self.roots[root].space.is_read_only()).collect()
    }

    /// Whether reading four lanes instead of three saves a load.
    pub fn has_vector_views(self, pointer: &Pointer) -> bool {
        pointer.roots.objects().iter().all(|&root| self.roots[root].view.is_none_or(|view| view.lanes() == 4))
    }

    pub fn load_from(self, b: &mut Builder, root: Root, at: Position, ty: Type, padding: u32) -> Value {
        let (mut row, mut done) = (Values::new(), 0);
        while done < ty.size() {
            let piece = self.piece(root, at.plus(done.into()), ty, ty.size() + padding - done);
            let cell = self.load_cell(b, piece);
            if piece.ty == ty && done == 0 {
                return piece.extract(b, cell);
            }
            let value = piece.extract(b, cell);
            row.extend(vector::lanes(b, value));
            done += piece.ty.size();
        }
        bytes::read(b, &row, 0, ty)
    }

    pub fn store_to(self, b: &mut Builder, root: Root, at: Position, value: Value) {
        let ty = b.ty(value);
        let (mut row, mut done) = (None, 0);
        while done < ty.size() {
            let piece = self.piece(root, at.plus(done.into()), ty, ty.size() - done);
            if piece.ty == ty {
                return self.store_piece(b, piece, value);
            }
            let row = row.get_or_insert_with(|| vector::lanes(b, value));
            let part = bytes::read(b, row, done, piece.ty);
            self.store_piece(b, piece, part);
            done += piece.ty.size();
        }
    }

    /// The longest piece at `at`, of a value of type `ty` that has `left` bytes to go.
    pub fn piece(self, root: Root, at: Position, ty: Type, left: u32) -> Piece {
        let align = at.low_bits.alignment();
        let reach = align.min(1 << left.ilog2());
        let view = self.roots[root].view.unwrap_or_else(|| views::for_buffer(ty, reach, self.profile));
        let fits = |ty: &Type| ty.size() <= left && ty.size().next_power_of_two() <= align;
        let ty = [view, view.scalar()].into_iter().find(fits).unwrap_or_else(|| Type::int(reach * 8));
        Piece { root, at, view, ty }
    }

    pub fn address_of(self, b: &mut Builder, root: Root) -> Value {
        match &self.roots[root].origin {
            Origin::Global(name) => mem::address(b, name.clone(), self.roots[root].space),
            Origin::Alloca { op, .. } => b.body.result(*op),
            Origin::Nowhere => b.constant(Type::pointer(self.roots[root].space), 0),
        }
    }

    /// A pointer to the cell that holds the piece.
    pub fn locate(self, b: &mut Builder, piece: Piece) -> Value {
        let Piece { root, at, view, .. } = piece;
        let stride = view.size().next_power_of_two();
        if root == Root::DEVICE {
            let address = at.count(b, 1, Type::I64);
            let is_aligned = at.low_bits.alignment() >= stride;
            let address = b.apply_with(arith::ANDI, address, if is_aligned { !0 } else { !u64::from(stride - 1) });
            return b.convert(mem::FROM_INT, address, Type::pointer(Space::Physical));
        }
        let mut indices: Values = smallvec![at.count(b, stride.into(), Type::I32)];
        if piece.cell() != view {
            indices.push(at.within(b, stride, view.scalar().size()));
        }
        let object = self.address_of(b, root);
        mem::element(b, object, view, &indices)
    }

    fn attrs(self, cell: Type) -> Attrs {
        let attrs = Attrs::of(keys::ALIGN, cell.size().next_power_of_two());
        if self.is_volatile { attrs.with(keys::VOLATILE, ()) } else { attrs }
    }

    fn load_cell(self, b: &mut Builder, piece: Piece) -> Value {
        let object = &self.roots[piece.root];
        if object.space == Space::PushConstant {
            let index = piece.at.count(b, piece.view.size().into(), Type::I32);
            if b.body.as_constant(index).is_none() {
                return self.select_push_constant(b, piece, index);
            }
        }
        let cell = self.locate(b, piece);
        b.value(mem::LOAD, &[cell], piece.cell(), self.attrs(piece.cell()))
    }

    /// Push constants take only an index that all invocations share.
    fn select_push_constant(self, b: &mut Builder, piece: Piece, index: Value) -> Value {
        let size = u64::from(piece.view.size());
        let mut chosen = b.body.undef(piece.cell());
        for candidate in 0..self.roots[piece.root].size().unwrap_or(0).div_ceil(size) {
            let word = self.load_cell(b, Piece { at: Position::default().plus((candidate * size) as i64), ..piece });
            let is_wanted = b.apply_with(arith::EQ, index, candidate);
            chosen = b.apply(arith::SELECT, &[is_wanted, word, chosen]);
        }
        chosen
    }

    fn store_piece(self, b: &mut Builder, piece: Piece, mut value: Value) {
        let (cell, attrs) = (self.locate(b, piece), self.attrs(piece.cell()));
        if piece.ty != piece.cell() {
            if self.roots[piece.root].is_contended() {
                let (others, bits) = piece.placed(b, value);
                b.apply(mem::ATOMIC_AND, &[cell, others]);
                b.apply(mem::ATOMIC_OR, &[cell, bits]);
                return;
            }
            let before = b.value(mem::LOAD, &[cell], piece.cell(), attrs.clone());
            value = piece.insert(b, before, value);
        }
        b.create(mem::STORE, &[cell, value], &[], attrs);
    }
}
