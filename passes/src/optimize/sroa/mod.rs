//! Splits private objects by byte range, whatever their type was in the source: structs, arrays, vectors and unions.
//! Each range that a load or store names becomes an object of its own, which `mem2reg` can promote.
//!
//! ```text
//! %s = mem.alloca size=8                  %s0 = mem.alloca size=4
//! mem.store %s, %a                   =>   %s1 = mem.alloca size=4
//! mem.store (mem.offset %s, 4), %b        mem.store %s0, %a
//! use(mem.load %s : i32)                  mem.store %s1, %b
//!                                         use(mem.load %s0 : i32)
//! ```

mod accesses;
mod cells;

use super::mem2reg;
use crate::define::function_pass;
use accesses::{Access, Accesses, Role};
use aclspv_plugin::analyses::address::{self, align_after};
use aclspv_plugin::dialects::{arith, keys, mem, vector};
use aclspv_plugin::{Body, Builder, Context, Module, Op, PassDef, Type, Value, Values};
use cells::{Cell, Cells};
use std::collections::VecDeque;

pub const PASS: PassDef = function_pass(
    "sroa",
    "Splits private objects that are accessed at constant offsets into their scalars.",
    |pass, body, around| {
        let split = split_objects(pass.cx, body, around.module);
        pass.count("objects split", split);
        Ok(())
    },
);

/// An object that is only copied becomes words if it has at most this many bytes.
const MAX_UNTYPED_SIZE: u64 = 256;

struct Splitter<'a> {
    cx: &'a mut Context,
    body: &'a mut Body,
    module: &'a Module,
    pending: VecDeque<Op>,
    /// Objects that are only copied. They wait, since a copy may yet bring them types.
    untyped: Vec<Op>,
    changed: usize,
}

/// Returns how many objects it split or erased.
pub fn split_objects(cx: &mut Context, body: &mut Body, module: &Module) -> usize {
    let pending = body.walk().into_iter().filter(|&op| body.kind(op) == mem::ALLOCA).collect();
    let mut splitter = Splitter { cx, body, module, pending, untyped: Vec::new(), changed: 0 };
    loop {
        if let Some(alloca) = splitter.pending.pop_front() {
            splitter.visit(alloca, false);
        } else if let Some(alloca) = splitter.untyped.pop() {
            splitter.visit(alloca, true);
        } else {
            return splitter.changed;
        }
    }
}

impl Splitter<'_> {
    fn visit(&mut self, alloca: Op, is_last_chance: bool) {
        if self.body.is_erased(alloca) || mem2reg::whole_type(self.body, alloca).is_some() {
            return;
        }
        let Some(accesses) = Accesses::of(self.body, self.module, alloca) else { return };
        // Nothing reads it, or all that is copied out of it is undefined.
        if !accesses.has(Role::Reads) || (!accesses.has(Role::Writes) && accesses.are_all_copies(self.body)) {
            accesses.list.iter().for_each(|access| self.erase_access(access.op));
            return self.erase_object(alloca, &accesses);
        }
        if !accesses.are_at_constant_offsets {
            return;
        }
        let size = mem::size(self.body, alloca);
        let cells = match Cells::of(self.body, self.module, &accesses.list, size) {
            Some(cells) if cells.are_typed() => cells,
            Some(_) if !is_last_chance => return self.untyped.push(alloca),
            Some(_) if size <= MAX_UNTYPED_SIZE => Cells::words(self.body, &accesses.list, size),
            _ => return,
        };

        let mut was_cut = false;
        for access in &accesses.list {
            let is_whole = !self.body.is_erased(access.op) && is_block_move(self.body, access.op);
            if is_whole && cells.within(access.range()).any(|cell| cell.ty.is_some()) {
                self.cut_block_move(access, &cells);
                was_cut = true;
            }
        }
        if was_cut {
            return self.pending.push_front(alloca);
        }
        self.replace_object(alloca, &accesses, &cells);
    }

    /// Turns a copy or a clearing into one for each cell, which is a plain store where the cell has a type.
    fn cut_block_move(&mut self, access: &Access, cells: &Cells) {
        let (op, range) = (access.op, access.range());
        let pointers = Values::from(self.body.operands(op));
        let b = &mut Builder::before(self.cx, self.body, op);
        for cell in cells.within(range.clone()) {
            let (start, end) = (cell.start.max(range.start), cell.end.min(range.end));
            let align = align_after(mem::align(b.body, op), start - range.start);
            let at: Values =
                pointers.iter().map(|&whole| mem::offset_by_bytes(b, whole, (start - range.start) as i64)).collect();
            let Some(ty) = cell.ty else {
                let attrs = b.body.attrs(op).clone().with(keys::SIZE, end - start).with(keys::ALIGN, align);
                b.create(b.body.kind(op), &at, &[], attrs);
                continue;
            };
            let value = match at.get(1) {
                Some(&source) => mem::load(b, source, ty, align),
                None => b.constant(ty, 0),
            };
            mem::store(b, at[0], value, align);
        }
        self.erase_access(op);
    }

    fn replace_object(&mut self, alloca: Op, accesses: &Accesses, cells: &Cells) {
        let name = self.body.name(self.body.result(alloca)).cloned();
        let mut parts = Values::new();
        for cell in cells.all() {
            let align = align_after(mem::align(self.body, alloca), cell.start);
            let part = mem::alloca(&mut Builder::before(self.cx, self.body, alloca), cell.end - cell.start, align);
            if let Some(name) = &name {
                self.body.set_name(part, name.clone());
            }
            if cell.ty.is_none() {
                self.pending.extend(self.body.defining_op(part));
            }
            parts.push(part);
        }
        let object = Parts { cells, parts: &parts, module: self.module };
        for access in &accesses.list {
            object.redirect(&mut Builder::before(self.cx, self.body, access.op), access);
        }
        self.erase_object(alloca, accesses);
    }

    /// Erases an access. If it is a copy, the object at its other end may now split, so that is visited again.
    fn erase_access(&mut self, op: Op) {
        if !self.body.is_erased(op) && self.body.kind(op) == mem::COPY {
            let bases = self.body.operands(op).iter().map(|&pointer| address::base(self.body, pointer));
            for other in bases.filter_map(|base| self.body.defined_by(base, mem::ALLOCA)) {
                if self.pending.back() != Some(&other) {
                    self.pending.push_back(other);
                }
            }
        }
        self.body.erase(op);
    }

    fn erase_object(&mut self, alloca: Op, accesses: &Accesses) {
        accesses.pointers.iter().chain([&alloca]).for_each(|&op| self.body.erase(op));
        self.changed += 1;
    }
}

fn is_block_move(body: &Body, op: Op) -> bool {
    matches!(body.kind(op), mem::COPY | mem::ZERO)
}

/// The new objects, one for each cell.
struct Parts<'a> {
    cells: &'a Cells,
    parts: &'a [Value],
    module: &'a Module,
}

impl Parts<'_> {
    fn redirect(&self, b: &mut Builder, access: &Access) {
        let op = access.op;
        if is_block_move(b.body, op) {
            let index = self.cells.index_at(access.start);
            let pointer =
                mem::offset_by_bytes(b, self.parts[index], (access.start - self.cells.all()[index].start) as i64);
            let align = align_after(mem::align(b.body, op), self.cells.all()[index].start);
            b.body.attrs_mut(op).set(keys::ALIGN, align);
            return b.body.set_operand(op, access.operand, pointer);
        }
        let ty = mem::access_type(b.body, op);
        let lane_size = u64::from(mem::size_of(self.module, ty.scalar()));
        let starts = (0..ty.lanes()).map(|lane| (lane, access.start + u64::from(lane) * lane_size));
        if b.body.kind(op) == mem::LOAD {
            let lanes: Values = starts.map(|(_, start)| self.load(b, start..start + lane_size, ty.scalar())).collect();
            let whole = vector::build(b, &lanes);
            return b.body.replace(op, &[whole]);
        }
        for (lane, start) in starts {
            let scalar = vector::extract(b, mem::Store::at(b.body, op).value, lane);
            self.store(b, start..start + lane_size, scalar);
        }
        b.body.erase(op);
    }

    fn covering(&self, range: std::ops::Range<u64>) -> impl Iterator<Item = (&Cell, Type, Value)> {
        let parts = &self.parts[self.cells.index_at(range.start)..];
        self.cells.within(range).zip(parts).filter_map(|(cell, &part)| Some((cell, cell.ty?, part)))
    }

    fn load(&self, b: &mut Builder, range: std::ops::Range<u64>, ty: Type) -> Value {
        let bits = Type::int((range.end - range.start) as u32 * 8);
        let mut joined = b.constant(bits, 0);
        for (cell, cell_type, part) in self.covering(range.clone()) {
            let piece = mem::load(b, part, cell_type, 1);
            if cell.range() == range {
                return reinterpret(b, piece, ty);
            }
            let piece = reinterpret(b, piece, cell.bits());
            let piece = arith::resize(b, piece, bits, false);
            let piece = b.apply_with(arith::SHLI, piece, (cell.start - range.start) * 8);
            joined = b.apply(arith::ORI, &[joined, piece]);
        }
        reinterpret(b, joined, ty)
    }

    fn store(&self, b: &mut Builder, range: std::ops::Range<u64>, value: Value) {
        for (cell, cell_type, part) in self.covering(range.clone()) {
            let mut piece = value;
            if cell.range() != range {
                piece = reinterpret(b, value, Type::int((range.end - range.start) as u32 * 8));
                piece = b.apply_with(arith::SHRUI, piece, (cell.start - range.start) * 8);
                piece = arith::resize(b, piece, cell.bits(), false);
            }
            let piece = reinterpret(b, piece, cell_type);
            mem::store(b, part, piece, 1);
        }
    }
}

/// Cells give pointers no other type to meet, so this only ever casts numbers.
fn reinterpret(b: &mut Builder, value: Value, to: Type) -> Value {
    if b.ty(value) == to { value } else { b.convert(arith::BITCAST, value, to) }
}
