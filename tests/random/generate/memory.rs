//! Places and pointers. Regions are seen as any type, and pointers meet, are stored, and pass through integers.

use super::types::{Kind, Ty};
use super::{Generator, Place};
use crate::shrink::optional;
use std::fmt;

pub const REGION_SIZE: u32 = 64;
const WINDOW_SIZE: u32 = 32;
/// Regions and windows start at a multiple of this.
const ALIGNMENT: u32 = 16;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Private,
    Global,
    Local,
    Constant,
    Generic,
}

impl Space {
    fn holds(self, other: Space) -> bool {
        self == other || self == Space::Generic && other != Space::Constant
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(["private", "global", "local", "constant", "generic"][*self as usize])
    }
}

#[derive(Clone)]
pub struct Region {
    /// An expression for its start.
    pub start: String,
    pub space: Space,
    pub element: Ty,
    /// Otherwise it is seen only as its own type, and lowering can keep that.
    pub is_punned: bool,
}

/// An lvalue that holds a pointer, or with a `length` an array of them.
#[derive(Clone)]
pub struct Pointer {
    pub text: String,
    pub space: Space,
    pub pointee: Ty,
    pub length: Option<u32>,
}

impl Generator {
    /// A space and a type that some region or pointer has.
    pub fn pointer_type(&mut self, must_write: bool) -> Option<(Space, Ty)> {
        let regions = self.scope.regions.iter().map(|region| (region.space, region.element, region.is_punned));
        let pointers = self.scope.pointers.iter().map(|pointer| (pointer.space, pointer.pointee, true));
        let known: Vec<_> = regions.chain(pointers).collect();
        let (space, ty, is_punned) = self.random.pick_where(&known, |it| !must_write || it.0 != Space::Constant)?;
        let is_generic = self.has_generic_pointers && space != Space::Constant && self.random.chance(50);
        let ty = if is_punned && self.random.chance(50) { self.dense_type() } else { ty };
        Some((if is_generic { Space::Generic } else { space }, ty))
    }

    /// The start of a window, if the function can reach one in that space.
    pub fn window(&mut self, space: Space, ty: Ty, depth: u32) -> Option<String> {
        let fits = |region: &Region| space.holds(region.space) && (region.is_punned || region.element == ty);
        let region = self.random.pick_where(&self.scope.regions, fits);
        let pointer = self.random.pick_where(&self.scope.pointers, |pointer| space.holds(pointer.space));
        let start = match (region, pointer) {
            (Some(region), pointer) if pointer.is_none() || self.random.chance(50) => {
                let step = self.index((REGION_SIZE - WINDOW_SIZE) / ALIGNMENT + 1, depth);
                format!("{} + {step} * {}", region.start, ALIGNMENT / region.element.size())
            }
            (_, pointer) => self.pointer_place(&pointer?, depth),
        };
        let start = format!("(({space} {ty} *)({start}))");
        Some(match self.random.below(12) {
            0 | 1 if depth > 0 => {
                format!("({} ? {start} : {})", self.condition(depth - 1), self.window(space, ty, depth - 1)?)
            }
            2 if depth > 0 => format!("(({space} {ty} *)((size_t){start} + 16) - {})", 16 / ty.size()),
            3 if depth > 0 => {
                let (first, other) = (self.condition(depth - 1), self.window(space, ty, depth - 1)?);
                format!("(({space} {ty} *)either_{space}({first} != 0, {start}, {other}))")
            }
            _ => start,
        })
    }

    pub fn pointer_place(&mut self, pointer: &Pointer, depth: u32) -> String {
        match pointer.length {
            Some(length) => format!("{}[{}]", pointer.text, self.index(length, depth)),
            None => pointer.text.clone(),
        }
    }

    fn any_window(&mut self, must_write: bool, depth: u32) -> Option<(String, Space, Ty)> {
        let (space, ty) = self.pointer_type(must_write)?;
        Some((self.window(space, ty, depth)?, space, ty))
    }

    pub fn pointer_comparison(&mut self, depth: u32) -> String {
        let Some((window, space, ty)) = self.any_window(false, depth) else { return "1".into() };
        let other = self.window(space, ty, depth).unwrap_or("0".into());
        match self.random.below(3) {
            0 => format!("(({} ? {window} : 0) != 0)", self.condition(depth)),
            _ => format!("({window} {} {other})", self.random.pick(&["==", "!="])),
        }
    }

    pub fn place(&mut self, must_write: bool, depth: u32) -> Option<Place> {
        let inner = depth.saturating_sub(1);
        let found = match self.random.below(12) {
            0 | 1 => {
                self.random.pick_where(&self.scope.aggregates, |_| true).map(|(name, ty)| self.member(&name, ty, depth))
            }
            2 | 3 => self.region_element(must_write, depth),
            4 | 5 => self.any_window(must_write, inner).map(|(window, _, ty)| Place {
                text: format!("{window}[{}]", self.index(WINDOW_SIZE / ty.size(), depth)),
                ty,
            }),
            6 if depth > 0 => {
                self.packed_overlay(must_write, inner).map(|(object, ty)| self.member(&object, ty, inner))
            }
            7 if self.scope.is_kernel && self.random.chance(40) => {
                let bytes = self.random.pick(&["tight[3 * gid", "near[3 * lid"]);
                Some(Place { text: format!("{bytes} + {}]", self.index(3, depth)), ty: Ty::UCHAR })
            }
            8 if !must_write && depth > 0 => self
                .loose_access(false, inner)
                .map(|(form, index, start, ty)| Place { text: format!("vload{form}({index}, {start})"), ty }),
            _ => None,
        };
        found.or_else(|| self.random.pick_where(&self.scope.variables, |_| true))
    }

    fn region_element(&mut self, must_write: bool, depth: u32) -> Option<Place> {
        let region = self.random.pick_where(&self.scope.regions, |it| !must_write || it.space != Space::Constant)?;
        let index = self.index(REGION_SIZE / region.element.size(), depth);
        Some(Place { text: format!("{}[{index}]", region.start), ty: region.element })
    }

    /// A packed struct at any byte of a window, and its type.
    fn packed_overlay(&mut self, must_write: bool, depth: u32) -> Option<(String, usize)> {
        let packed: Vec<usize> =
            (0..self.aggregates.len()).filter(|&aggregate| self.aggregates[aggregate].is_packed).collect();
        let aggregate = self.random.pick_where(&packed, |_| true)?;
        Some((self.overlay(aggregate, must_write, depth)?, aggregate))
    }

    pub fn overlay(&mut self, aggregate: usize, must_write: bool, depth: u32) -> Option<String> {
        let (space, _) = self.pointer_type(must_write)?;
        let window = self.window(space, Ty::UCHAR, depth)?;
        Some(format!("(*({space} R{aggregate} *)({window} + {}))", self.index(8, depth)))
    }

    /// The lanes, index and pointer of a `vload` or `vstore`, and the vector's type.
    pub fn loose_access(&mut self, must_write: bool, depth: u32) -> Option<(u32, String, String, Ty)> {
        let (space, ty) = self.pointer_type(must_write)?;
        let lane = ty.with_lanes(1);
        let room = WINDOW_SIZE / lane.size();
        let lanes = self.random.pick_where(&[2, 3, 4, 8, 16], |&lanes| lanes <= room)?;
        let (index, skipped) = match self.random.chance(50) {
            true => (self.index(room / lanes, depth), "0".into()),
            false => ("0".into(), self.index(room - lanes + 1, depth)),
        };
        Some((lanes, index, format!("{} + {skipped}", self.window(space, lane, depth)?), lane.with_lanes(lanes)))
    }

    /// Steps a pointer through a window, up or down.
    pub fn walk(&mut self) -> Option<String> {
        let (window, space, ty) = self.any_window(true, 1)?;
        let count = self.index(WINDOW_SIZE / ty.size() + 1, 1);
        let head = self.random.pick(&[
            "*at = start; at < end; at++",
            "*at = start; at != end; at += 1",
            "*at = end; at > start && (--at, 1);",
        ]);
        let element = self.converted(Place { text: "(*at)".into(), ty }, Ty::UINT);
        let store = optional(format!(" *at = {};", self.value(ty, 1)));
        Some(format!(
            "{{ {space} {ty} *start = {window}, *end = start + {count};\n\
             for ({space} {ty} {head}) {{ hash = hash * 31 + {element} + (uint)(at - end);{store} }} }}"
        ))
    }

    /// A short counted loop over a part of a region, as a filter has over its taps.
    pub fn sweep(&mut self) -> Option<String> {
        let region = self.random.pick_where(&self.scope.regions, |region| region.element.size() <= 4)?;
        let length = REGION_SIZE / region.element.size();
        let (from, count) = (self.index(length / 4 + 1, 1), self.index(length - length / 4 + 1, 1));
        let (test, index) = self.random.pick(&[
            ("int at = 0; at < count", "from + at"),
            ("uint at = from; at < from + count", "at"),
            ("int at = -from; at <= count - from - 1", "at + 2 * from"),
        ]);
        let element =
            self.converted(Place { text: format!("{}[{index}]", region.start), ty: region.element }, Ty::UINT);
        let leave = if self.random.chance(30) { " if (hash % 8 == 0) break;" } else { "" };
        Some(format!(
            "{{ int from = {from}, count = {count}; for ({test}; at++) {{ hash = hash * 31 + {element};{leave} }} }}"
        ))
    }

    /// An atomic on the work-item's own memory gives a value. On a shared counter it commutes, and gives none.
    pub fn atomic(&mut self) -> Option<String> {
        let functions = ["add", "xor", "max", "min", "or", "and", "sub", "xchg", "cmpxchg"];
        if self.scope.is_kernel && self.random.chance(50) {
            let (counters, number) = (self.random.pick(&["totals", "counts"]), self.random.below(7) as usize);
            return Some(format!(
                "atomic_{}(&{counters}[{number}], {});",
                functions[number],
                self.integer(Ty::UINT, 1)
            ));
        }
        let ty = Ty::UINT.with_kind(self.random.pick(&[Kind::Signed, Kind::Unsigned]));
        let space = self.random.pick(&[Space::Global, Space::Local]);
        let (cell, function) =
            (format!("{} + {}", self.window(space, ty, 1)?, self.index(8, 1)), self.random.pick(&functions));
        let count = if function == "cmpxchg" { 2 } else { 1 };
        let operands = self.several(count, count, |this| this.integer(ty, 1)).join(", ");
        Some(format!("{{ uint old = atomic_{function}({cell}, {operands}); hash += old; }}"))
    }
}
