//! Cuts an object's bytes into cells, so that each scalar that is loaded or stored is a whole number of them.
//! Invariant: cells are sorted and cover the object, and no copy ends inside a cell that has a type.

use super::accesses::Access;
use super::is_block_move;
use aclspv_plugin::dialects::mem;
use aclspv_plugin::{Body, Module, Type};
use std::ops::Range;

pub struct Cell {
    pub start: u64,
    pub end: u64,
    /// `None` for bytes that are only ever copied.
    pub ty: Option<Type>,
}

impl Cell {
    pub fn range(&self) -> Range<u64> {
        self.start..self.end
    }

    /// The integer of its size.
    pub fn bits(&self) -> Type {
        Type::int((self.end - self.start) as u32 * 8)
    }
}

pub struct Cells(Vec<Cell>);

impl Cells {
    /// `None` where a pointer shares bytes with something else.
    pub fn of(body: &Body, module: &Module, accesses: &[Access], size: u64) -> Option<Cells> {
        let mut scalars = Vec::new();
        for access in accesses.iter().filter(|access| !is_block_move(body, access.op)) {
            let ty = mem::access_type(body, access.op);
            let step = u64::from(mem::size_of(module, ty.scalar()));
            scalars.extend(access.range().step_by(step as usize).map(|start| (start, start + step, ty.scalar())));
        }
        scalars.sort_unstable();
        scalars.dedup();

        let edges = cuts(accesses, scalars.iter().flat_map(|scalar| [scalar.0, scalar.1]), size);
        let mut pieces = Cells(edges.windows(2).map(|pair| Cell { start: pair[0], end: pair[1], ty: None }).collect());
        for &(start, end, ty) in &scalars {
            let first = pieces.index_at(start);
            for piece in pieces.0[first..].iter_mut().take_while(|piece| piece.start < end) {
                let fits = piece.range() == (start..end) && piece.ty.is_none_or(|other| other == ty);
                if !fits && (ty.is_pointer() || piece.ty.is_some_and(Type::is_pointer)) {
                    return None;
                }
                piece.ty = Some(if fits { ty } else { piece.bits() });
            }
        }

        let mut cells = Cells(Vec::new());
        for piece in pieces.0 {
            match (piece.ty, cells.0.last_mut()) {
                (None, Some(Cell { ty: None, end, .. })) => *end = piece.end,
                (Some(_), _) if !(piece.end - piece.start).is_power_of_two() => cells.push_integers(piece.range()),
                _ => cells.0.push(piece),
            }
        }
        Some(cells)
    }

    /// Integer cells for an object that is only copied, no wider than those copies are aligned.
    pub fn words(body: &Body, accesses: &[Access], size: u64) -> Cells {
        let widest = accesses.iter().map(|access| mem::align(body, access.op)).max().unwrap_or(1).min(4);
        let mut cells = Cells(Vec::new());
        for pair in cuts(accesses, (0..size).step_by(widest as usize), size).windows(2) {
            cells.push_integers(pair[0]..pair[1]);
        }
        cells
    }

    fn push_integers(&mut self, mut range: Range<u64>) {
        while !range.is_empty() {
            let size = 1 << (range.end - range.start).ilog2().min(range.start.trailing_zeros());
            self.0.push(Cell { start: range.start, end: range.start + size, ty: Some(Type::int(size as u32 * 8)) });
            range.start += size;
        }
    }

    pub fn all(&self) -> &[Cell] {
        &self.0
    }

    pub fn are_typed(&self) -> bool {
        self.0.iter().any(|cell| cell.ty.is_some())
    }

    pub fn index_at(&self, byte: u64) -> usize {
        self.0.partition_point(|cell| cell.end <= byte)
    }

    /// Those that share a byte with `range`.
    pub fn within(&self, range: Range<u64>) -> impl Iterator<Item = &Cell> {
        self.0[self.index_at(range.start)..].iter().take_while(move |cell| cell.start < range.end)
    }
}

/// In order: `more`, and both ends of the object and of each access.
fn cuts(accesses: &[Access], more: impl Iterator<Item = u64>, size: u64) -> Vec<u64> {
    let ends = accesses.iter().flat_map(|access| [access.start, access.start + access.size]);
    let mut cuts: Vec<u64> = ends.chain(more).chain([0, size]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    cuts
}
